// Searches one problem: asks a strategy for configs, gives them to an evaluator, and records each result at once.
#pragma once

#include <warptune/detail/process/interrupt.hpp>
#include <warptune/detail/search/driver.hpp>
#include <warptune/detail/tuning/evaluator.hpp>
#include <warptune/detail/tuning/problem_report.hpp>
#include <warptune/detail/tuning/progress.hpp>
#include <warptune/detail/tuning/search_inputs.hpp>

namespace warptune::detail {

class search_loop {
 public:
  /// `seconds` of 0 is no limit.
  search_loop(problem_state& work, evaluator& measuring, const std::string& title, double seconds)
      : work_(&work),
        evaluator_(&measuring),
        shown_(title, work.options().quiet),
        space_(searched_space(work, work.options().shard)),
        driver_(space_, choose(seconds)) {
    state_.total = std::min(driver_.budget(), space_.size() + (point_of(default_config()) || !owns_default() ? 0 : 1));
    state_.time_limit_seconds = seconds;
  }

  /// What is on record counts first, so a finished search stays finished whatever has been learnt since. The
  /// header's `fallbacks` follow, so that they are checked however little of the space is searched.
  search_counts run(const std::vector<row>& fallbacks) {
    evaluator_->begin(*work_);
    if (owns_default()) take_known(default_config());
    while (driver_.learns() && evaluator_->pending() > 0) take(evaluator_->step(best_));
    std::vector<row> known;
    for (const auto& [values, result] : work_->known()) {
      if (values != default_config() && point_of(values)) known.push_back(values);
    }
    for (std::size_t i = 0; i < known.size() && driver_.left() > 0; ++i) take_known(known[i]);
    for (const row& each : fallbacks) {
      if (point_of(each) && !work_->known().contains(each) && driver_.left() > 0 && !over()) take_known(each);
    }
    while ((!over() || (owns_default() && !work_->known().contains(default_config()))) && step()) shown_.show(state_);
    take(evaluator_->stop());
    state_.total = state_.done;
    if (state_.measured > 0) shown_.show(state_, true);
    return {state_.measured, reused_};
  }

 private:
  const row& default_config() const { return work_->kernel().space().default_config; }
  bool owns_default() const { return work_->options().shard.index == 1; }

  /// A shard takes the strategy that the whole search would, and its share of the budget.
  chosen_strategy choose(double seconds) const {
    const search_options& options = work_->options().search;
    const shard_spec shard = work_->options().shard;
    const search_request request{options.strategy,
                                 options.budget,
                                 seconds > 0,
                                 work_->kernel().on_demand() ? 128 : most_built_in_variants,
                                 options.own_strategies,
                                 shard.count > 1 ? searched_space(*work_, {}).size() : 0};
    chosen_strategy chosen =
        choose_strategy(request, space_, options.seed, [&] { return context_for(*work_, space_); });
    const bool covers_all = !chosen.learns && chosen.budget >= request.whole_size;
    if (shard.count > 1 && !covers_all) chosen.budget = shard.share_of(chosen.budget);
    return chosen;
  }

  std::optional<point> point_of(const row& values) const {
    const std::optional<point> at = space_.point_of(values);
    return at && space_.contains(*at) ? at : std::nullopt;
  }

  bool over() const {
    return (state_.time_limit_seconds > 0 && shown_.seconds() >= state_.time_limit_seconds) ||
           interrupt_watch::interrupted() || work_->options().confirm_only;
  }

  void take_known(const row& values) {
    driver_.charge(point_of(values));
    if (!work_->known().contains(values)) return evaluator_->add({values});
    ++reused_;
    learn_from(values);
  }

  bool step() {
    const bool sweeping = !driver_.learns() && state_.time_limit_seconds == 0;
    const std::uint64_t left = state_.total - std::min(state_.total, state_.done + evaluator_->pending());
    std::vector<row> asked;
    for (const point each : driver_.ask(over() ? 0 : evaluator_->room(sweeping, left)))
      asked.push_back(space_.values_of(each));
    evaluator_->add(asked);
    if (evaluator_->pending() == 0) return false;
    take(evaluator_->step(best_));
    return true;
  }

  void take(const std::vector<measured_config>& results) {
    for (const measured_config& each : results) {
      if (work_->record(each.values, each.result)) ++state_.measured;
      learn_from(each.values);
    }
  }

  void learn_from(const row& values) {
    ++state_.done;
    const outcome& result = work_->known().at(values);
    if (best_.take(result))
      state_.best = fmt::format("{} ({})", time_text(best_.time_ms), fields_text(work_->kernel().to_fields(values)));
    // The model should see the configs, and not the drift between them, or the differences between equal devices.
    if (first_anchor_ms_ == 0) first_anchor_ms_ = result.anchor_ms;
    std::optional<double> time = told_time(result);
    if (time && result.anchor_ms > 0) *time *= first_anchor_ms_ / result.anchor_ms;
    if (const auto at = point_of(values)) driver_.tell(*at, time);
  }

  problem_state* work_;
  evaluator* evaluator_;
  progress shown_;
  search_space space_;
  search_driver driver_;
  progress_state state_;
  std::uint64_t reused_ = 0;
  time_to_beat best_;
  double first_anchor_ms_ = 0;
};

}  // namespace warptune::detail
