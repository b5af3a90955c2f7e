// Searches one problem: asks a strategy, reuses or measures each candidate, and records it at once.
#pragma once

#include <warptune/search/choose.hpp>
#include <warptune/tuner/interrupt.hpp>
#include <warptune/tuner/job.hpp>
#include <warptune/tuner/progress.hpp>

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
        rig_(work.make_rig()),
        space_(work.code().configs_for(rig_->problem())),
        chosen_(choose_strategy(work.options().run.strategy, space_, work.options().run.seed)),
        shown_(work.title(), work.options().run.quiet) {
    const tune_options& options = work.options().run;
    budget_ = options.budget > 0 ? options.budget : seconds > 0 ? UINT64_MAX : chosen_.default_budget;
    const auto usual = space_.point_of(work.code().space().baseline);
    state_.total = std::min(budget_, space_.size() + (usual && space_.contains(*usual) ? 0 : 1));
    state_.time_limit_seconds = seconds;
  }

  search_counts run() {
    visit(work_->code().space().baseline);
    while (!over()) {
      const std::optional<point> next = chosen_.search->ask();
      if (!next) break;
      visit(space_.values_of(*next));
    }
    state_.total = state_.done;
    if (state_.measured > 0) shown_.show(state_, true);
    return {state_.measured, state_.done - state_.measured};
  }

 private:
  bool over() const {
    const bool late = state_.time_limit_seconds > 0 && shown_.seconds() >= state_.time_limit_seconds;
    return state_.done >= budget_ || late || interrupt_watch::interrupted();
  }

  outcome measure(const row& values) {
    const candidate next = work_->code().built_in(values);
    const int arch = work_->where().device.arch;
    if (next.code.function == nullptr || (arch != 0 && !work_->code().space().builds_for(values.data(), arch))) {
      return failed(status::pruned, "only_on() leaves it out for this device, or for the build's last architecture");
    }
    return rig_->evaluate(next, best_);
  }

  void visit(const row& values) {
    if (!visited_.insert(values).second) return;
    if (!work_->known().contains(values)) {
      work_->record(values, measure(values));
      ++state_.measured;
    }
    ++state_.done;
    const outcome& result = work_->known().at(values);
    if (result.state == status::ok && (best_.time_ms == 0 || result.time_ms < best_.time_ms)) {
      best_ = {result.time_ms, result.anchor_ms};
      state_.best = fmt::format("{} ({})", time_text(best_.time_ms), fields_text(work_->code().to_fields(values)));
    }
    if (const auto at = space_.point_of(values); at && space_.contains(*at)) {
      chosen_.search->tell(*at, result.time_ms > 0 ? std::optional(result.time_ms) : std::nullopt);
    }
    shown_.show(state_);
  }

  job* work_;
  std::unique_ptr<rig> rig_;
  search_space space_;
  chosen_strategy chosen_;
  progress shown_;
  progress_state state_;
  std::uint64_t budget_ = 0;
  std::set<row> visited_;
  time_to_beat best_;
};

}  // namespace warptune::detail
