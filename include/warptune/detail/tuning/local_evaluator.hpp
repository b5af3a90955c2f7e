// Measures candidates on this process's device, in the order given, and has them compiled ahead.
#pragma once

#include <deque>

#include <warptune/detail/compile/compiler.hpp>
#include <warptune/detail/measure/device_lock.hpp>
#include <warptune/detail/tuning/evaluator.hpp>
#include <warptune/detail/tuning/problem_state.hpp>

namespace warptune::detail {

inline queue_depth queue_depth_for(device_context& on) {
  constexpr std::size_t learning_batch = 8;
  const std::size_t small_batch = std::min(learning_batch, 2 * on.variants.jobs());
  queue_depth made{2, 1, true};
  if (const variant_compiler* compiler = on.variants.compiler()) {
    // A small batch lets the strategy learn sooner. It is cheap where a compile need not parse the tuner's file.
    made = {std::max(compiler->jobs() * compiler->how().largest_batch(), learning_batch),
            compiler->how().repeats ? small_batch : learning_batch, on.entry.traits->times_beside_compilers};
  } else if (on.entry.traits->builds_in_worker) {
    made = {16 * on.variants.jobs(), small_batch, false};
  }
  if (on.options.search.batch > 0) made.in_a_sweep = made.otherwise = on.options.search.batch;
  return made;
}

/// The order does not depend on compile times, so those cannot change a search.
class local_evaluator : public evaluator {
 public:
  /// With `shared`, it holds the device only while it uses it.
  local_evaluator(device_context& on, device_lock* shared)
      : variants_(&on.variants), shared_(shared), depth_(queue_depth_for(on)) {}

  const queue_depth& depth() const { return depth_; }

  void begin(problem_state& work) override {
    work_ = &work;
    supervisors_.push_back(work.make_supervisor());
  }

  /// Sets the problem up on the device before the first candidate comes.
  virtual void warm_up() {
    const device_turn turn(shared_);
    supervisors_.front()->start();
  }

  std::size_t room(bool sweeping, std::uint64_t /*left*/) override {
    return depth_.room(sweeping ? depth_.in_a_sweep : depth_.otherwise, queue_.size());
  }

  void add(const std::vector<row>& rows) override {
    queue_.insert(queue_.end(), rows.begin(), rows.end());
    variants_->request(rows);
  }

  std::size_t pending() const override { return queue_.size(); }

  std::vector<measured_config> step(const time_to_beat& best) override {
    if (variant_compiler* compiler = variants_->compiler()) {
      compiler->poll();
      if (variants_->is_compiling(queue_.front()) || (!depth_.tops_up && compiler->busy())) {
        compiler->wait_a_moment();
        return {};
      }
    }
    const device_turn turn(shared_);
    const row values = take_next();
    return {{values, measure(values, *supervisors_.front(), best)}};
  }

  std::vector<measured_config> stop() override {
    if (variant_compiler* compiler = variants_->compiler()) compiler->cancel();
    queue_.clear();
    supervisors_.clear();
    return {};
  }

  trial run_trial(problem_state& work, const std::vector<row>& entrants) override {
    const device_turn turn(shared_);
    variants_->compile_all(entrants);
    const std::unique_ptr<supervisor> fresh = work.make_supervisor();
    std::vector<candidate> candidates;
    std::vector<footprint> uses;
    for (const row& each : entrants) {
      const std::optional<outcome> absent = variants_->failure(each);
      const outcome checked =
          absent ? *absent : fresh->evaluate(candidates.emplace_back(variants_->get(each)), {}, false);
      if (checked.state != status::ok || (!uses.empty() && work.under_floor(checked.uses)))
        return {static_cast<int>(uses.size()), checked};
      uses.push_back(checked.uses);
    }
    trial made = fresh->confirm(candidates, work.options().search.seed);
    made.uses = std::move(uses);
    return made;
  }

  std::uint64_t compiled() const override { return variants_->compiled(); }

 protected:
  row take_next() {
    row values = std::move(queue_.front());
    queue_.pop_front();
    return values;
  }

  /// A kernel is first only loaded, which shows whether it is under the floor or the twin of one that is known.
  outcome measure(const row& values, supervisor& place, const time_to_beat& best) {
    if (auto absent = variants_->failure(values)) return std::move(*absent);
    const candidate next = variants_->get(values);
    if (!work_->on().entry.has_occupancy()) return place.evaluate(next, best);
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

  variant_source* variants_;
  device_lock* shared_;
  problem_state* work_ = nullptr;
  std::vector<std::unique_ptr<supervisor>> supervisors_;
  std::deque<row> queue_;

 private:
  queue_depth depth_;
};

}  // namespace warptune::detail
