// Searches one problem: asks a strategy, has candidates compiled ahead, measures each, and records it at once.
#pragma once

#include <warptune/search/driver.hpp>
#include <warptune/tuner/interrupt.hpp>
#include <warptune/tuner/progress.hpp>
#include <warptune/tuner/search_inputs.hpp>

namespace warptune::detail {

struct search_counts {
  std::uint64_t measured = 0;
  std::uint64_t reused = 0;
};

class search_loop {
 public:
  /// `seconds` of 0 is no limit.
  search_loop(job& work, double seconds)
      : work_(&work),
        shown_(work.title(), work.options().run.quiet),
        rig_(work.make_rig()),
        space_(searched_space(work, rig_->problem())),
        driver_(space_, choose(seconds)),
        compiler_(work.variants().compiler()) {
    state_.total = std::min(driver_.budget(), space_.size() + (point_of(work.code().space().baseline) ? 0 : 1));
    state_.time_limit_seconds = seconds;
  }

  /// What is on record counts first, so a finished search stays finished whatever has been learnt since.
  search_counts run() {
    std::vector<row> known = {work_->code().space().baseline};
    for (const auto& [values, result] : work_->known()) {
      if (values != known.front() && point_of(values)) known.push_back(values);
    }
    for (std::size_t i = 0; i < known.size() && driver_.left() > 0; ++i) {
      driver_.charge(point_of(known[i]));
      visit(known[i]);
    }
    while (!over() && step()) shown_.show(state_);
    if (compiler_ != nullptr) compiler_->cancel();
    state_.total = state_.done;
    if (state_.measured > 0) shown_.show(state_, true);
    return {state_.measured, reused_};
  }

 private:
  static constexpr std::size_t learning_batch = 8;

  chosen_strategy choose(double seconds) const {
    const tune_options& options = work_->options().run;
    const search_request request{options.strategy, options.budget, seconds > 0,
                                 work_->code().on_demand() ? 128 : most_built_in_variants, options.strategies};
    return choose_strategy(request, space_, options.seed, [&] { return context_for(*work_, rig_->problem(), space_); });
  }

  std::optional<point> point_of(const row& values) const {
    const std::optional<point> at = space_.point_of(values);
    return at && space_.contains(*at) ? at : std::nullopt;
  }

  bool over() const {
    return (state_.time_limit_seconds > 0 && shown_.seconds() >= state_.time_limit_seconds) ||
           interrupt_watch::interrupted();
  }

  /// How many configs may be asked for and not yet measured.
  std::size_t ahead() const {
    if (work_->options().batch > 0) return work_->options().batch;
    if (compiler_ == nullptr) return 1;
    // A batch that the clock cuts off is lost, so a timed search keeps them short.
    return driver_.learns() || state_.time_limit_seconds > 0 ? learning_batch
                                                             : compiler_->jobs() * compiler_->how().largest_batch();
  }

  /// A GPU measures while compilers run, so the queue is topped up when it is half empty. The CPU measures only when
  /// none runs. Candidates are measured in the order of asking, so that compile times cannot change a search.
  bool step() {
    const bool overlaps = compiler_ != nullptr && rig_->problem().kind != call_kind::host_function;
    if (queue_.size() <= (overlaps ? ahead() / 2 : 0)) {
      std::vector<row> asked;
      for (const point each : driver_.ask(ahead() - queue_.size())) asked.push_back(space_.values_of(each));
      queue_.insert(queue_.end(), asked.begin(), asked.end());
      work_->variants().request(asked);
    }
    if (queue_.empty()) return false;
    if (compiler_ != nullptr) {
      compiler_->poll();
      const bool pending =
          work_->variants().needs_compiling(queue_.front()) && compiler_->result(queue_.front()) == nullptr;
      if (pending || (!overlaps && compiler_->busy())) {
        compiler_->wait_a_moment();
        return true;
      }
    }
    visit(queue_.front());
    queue_.pop_front();
    return true;
  }

  /// A kernel is first only loaded, which shows whether it is under the floor or the twin of one that is known.
  outcome measure(const row& values) {
    if (auto absent = work_->variants().failure(values, work_->where().device.arch)) return std::move(*absent);
    const candidate next = work_->variants().get(values);
    if (!rig_->problem().shape_for) return rig_->evaluate(next, best_);
    outcome probed = rig_->probe(next);
    if (probed.state != status::ok || work_->under_floor(probed.uses)) return probed;
    for (const auto& [other, result] : work_->known()) {
      if (probed.identity == 0 || result.identity != probed.identity) continue;
      outcome copy = result;
      if (copy.reason.empty())
        copy.reason = "the same code and shape as " + fields_text(work_->code().to_fields(other));
      return copy;
    }
    outcome result = rig_->evaluate(next, best_);
    result.identity = probed.identity;
    return result;
  }

  void visit(const row& values) {
    if (work_->known().contains(values)) {
      ++reused_;
    } else if (work_->record(values, measure(values))) {
      ++state_.measured;
    }
    ++state_.done;
    const outcome& result = work_->known().at(values);
    if (result.state == status::ok && (best_.time_ms == 0 || result.time_ms < best_.time_ms)) {
      best_ = {result.time_ms, result.anchor_ms};
      state_.best = fmt::format("{} ({})", time_text(best_.time_ms), fields_text(work_->code().to_fields(values)));
    }
    // The model should see the configs, and not the device's drift between them.
    if (first_anchor_ms_ == 0) first_anchor_ms_ = result.anchor_ms;
    std::optional<double> time = told_time(result);
    if (time && result.anchor_ms > 0) *time *= first_anchor_ms_ / result.anchor_ms;
    if (const auto at = point_of(values)) driver_.tell(*at, time);
  }

  job* work_;
  progress shown_;
  std::unique_ptr<rig> rig_;
  search_space space_;
  search_driver driver_;
  variant_compiler* compiler_;
  std::deque<row> queue_;
  progress_state state_;
  std::uint64_t reused_ = 0;
  time_to_beat best_;
  double first_anchor_ms_ = 0;
};

}  // namespace warptune::detail
