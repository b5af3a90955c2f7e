// Measures one problem's candidates on this process's device, in the order given, and has them compiled ahead.
#pragma once

#include <warptune/detail/measure/device_lock.hpp>
#include <warptune/detail/tuning/evaluator.hpp>
#include <warptune/detail/tuning/problem_state.hpp>

namespace warptune::detail {

/// A GPU measures while compilers run. The CPU measures only when none does, and so does OpenCL, whose device may be
/// it.
inline queue_depth queue_depth_for(const kernel_entry& entry, variant_source& variants, const run_options& options) {
  constexpr std::size_t learning_batch = 8;
  queue_depth made{2, 1, true};
  if (const variant_compiler* compiler = variants.compiler()) {
    made = {compiler->jobs() * compiler->how().largest_batch(), learning_batch, entry.kind != call_kind::host_function};
    made.in_a_sweep = std::max(made.in_a_sweep, learning_batch);
    // A small batch lets the strategy learn sooner. It is cheap where a compile need not parse the tuner's file.
    if (compiler->how().repeats) made.otherwise = std::min(learning_batch, 2 * compiler->jobs());
  } else if (entry.kind == call_kind::opencl_kernel) {
    made = {16 * variants.jobs(), std::min(learning_batch, 2 * variants.jobs()), false};
  }
  if (options.batch > 0) made.in_a_sweep = made.otherwise = options.batch;
  return made;
}

/// The order does not depend on compile times, so those cannot change a search.
class local_evaluator : public evaluator {
 public:
  /// With `shared`, it holds the device only while it uses it.
  explicit local_evaluator(problem_state& work, device_lock* shared = nullptr)
      : work_(&work),
        shared_(shared),
        compiler_(work.variants().compiler()),
        depth_(queue_depth_for(work.entry(), work.variants(), work.options())) {
    do {
      supervisors_.push_back(work.make_supervisor());
    } while (supervisors_.size() < supervisor_count());
  }
  ~local_evaluator() override { cancel(); }

  std::size_t room(bool sweeping, std::uint64_t /*left*/) override {
    return depth_.room(sweeping ? depth_.in_a_sweep : depth_.otherwise, queue_.size());
  }

  void add(const std::vector<row>& rows) override {
    for (const row& each : rows) queue_.push_back({each, nullptr, {}});
    work_->variants().request(rows);
  }

  std::size_t pending() const override { return queue_.size(); }

  std::vector<measured_config> step(const time_to_beat& best) override {
    if (compiler_ != nullptr) {
      compiler_->poll();
      if (work_->variants().is_compiling(queue_.front().values) || (!depth_.tops_up && compiler_->busy())) {
        compiler_->wait_a_moment();
        return {};
      }
    }
    if (builds_in_workers() && (queue_.back().place == nullptr || !rehearsing_.empty())) {
      if (!rehearsal_turn_) rehearsal_turn_.emplace(shared_);
      rehearse();
      return {};
    }
    rehearsal_turn_.reset();
    const device_turn turn(shared_);
    const queued next = std::move(queue_.front());
    queue_.pop_front();
    // Any other failure may be a neighbour's doing, so it has to show again with the device to itself.
    if (next.rehearsal.state == status::pruned || next.rehearsal.state == status::compile_error)
      return {{next.values, next.rehearsal}};
    return {{next.values, measure(next.values, next.place != nullptr ? *next.place : *supervisors_.front(), best)}};
  }

  std::vector<measured_config> stop() override {
    cancel();
    return {};
  }

  /// Sets the problem up on the device before the first candidate comes.
  void start() {
    const device_turn turn(shared_);
    if (!builds_in_workers()) supervisors_.front()->start();
  }

 private:
  struct queued {
    row values;
    supervisor* place;  // the one that has built it
    outcome rehearsal;
  };

  bool builds_in_workers() const { return work_->entry().kind == call_kind::opencl_kernel; }

  /// An OpenCL driver compiles inside the process that launches, partly at the first launch, and its binaries do not
  /// carry that work along. So several workers build side by side, and then take turns to time what they built. Each
  /// holds the problem's buffers, which limits their number.
  std::size_t supervisor_count() const {
    double bytes = 1;
    for (const buffer_spec& each : work_->described().buffers)
      bytes += static_cast<double>(each.count) * static_cast<double>(each.item_bytes);
    return builds_in_workers()
               ? std::min(work_->variants().jobs(), static_cast<std::size_t>(std::min(4.0, 0x1p28 / bytes)))
               : 1;
  }

  /// Gives each idle worker the next config to build and try once, and collects those that are done.
  void rehearse() {
    for (const std::unique_ptr<supervisor>& each : supervisors_) {
      if (const auto busy = rehearsing_.find(each.get()); busy != rehearsing_.end()) {
        std::optional<outcome> result;
        try {
          result = each->rehearsed();
        } catch (const error&) {
          if (supervisors_.size() == 1) throw;
          return do_without(each.get());
        }
        if (!result) continue;
        busy->second->rehearsal = std::move(*result);
        rehearsing_.erase(busy);
      }
      const auto unplaced = std::ranges::find(queue_, nullptr, &queued::place);
      if (unplaced == queue_.end() && each->running()) continue;
      // A worker with nothing to build starts now all the same, and not while another one times.
      queued& next = unplaced != queue_.end() ? *unplaced : spare_;
      next.place = each.get();
      rehearsing_[next.place] = &next;
      each->rehearse(work_->variants().get(next.values));
    }
    ::usleep(2000);
  }

  /// A worker that cannot start may only have found the device full, or open to one process alone.
  void do_without(supervisor* failed) {
    rehearsing_.erase(failed);
    std::erase_if(supervisors_, [&](const auto& each) { return each.get() == failed; });
    for (queued& each : queue_) each.place = each.place == failed ? supervisors_.front().get() : each.place;
  }

  /// A CUDA kernel is first only loaded, which shows whether it is under the floor or the twin of one that is known.
  outcome measure(const row& values, supervisor& place, const time_to_beat& best) {
    if (auto absent = work_->variants().failure(values, work_->where().device.arch)) return std::move(*absent);
    const candidate next = work_->variants().get(values);
    if (work_->entry().kind != call_kind::cuda_kernel) return place.evaluate(next, best);
    outcome probed = place.probe(next);
    if (probed.state != status::ok || work_->under_floor(probed.uses)) return probed;
    for (const auto& [other, result] : work_->known()) {
      if (probed.identity == 0 || result.identity != probed.identity) continue;
      outcome copy = result;
      if (copy.reason.empty())
        copy.reason = "the same code and shape as " + fields_text(work_->kernel().to_fields(other));
      return copy;
    }
    outcome result = place.evaluate(next, best);
    result.identity = probed.identity;
    return result;
  }

  void cancel() {
    if (compiler_ != nullptr) compiler_->cancel();
  }

  problem_state* work_;
  device_lock* shared_;
  variant_compiler* compiler_;
  queue_depth depth_;
  std::optional<device_turn> rehearsal_turn_;
  std::vector<std::unique_ptr<supervisor>> supervisors_;
  std::deque<queued> queue_;
  queued spare_{work_->kernel().space().default_config, nullptr, {}};
  std::map<supervisor*, queued*> rehearsing_;
};

}  // namespace warptune::detail
