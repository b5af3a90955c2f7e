// The search of one problem: its strategy, what it has asked for, and how its best has improved.
#pragma once

#include <warptune/detail/measure/candidate.hpp>
#include <warptune/detail/search/driver.hpp>
#include <warptune/detail/support/assert.hpp>
#include <warptune/space/detail/view.hpp>

namespace warptune::detail {

/// A config is first charged to the budget, and then has its result. In between, it is pending.
class problem_search {
 public:
  /// `index` is the problem's place among the kernel's. The space outlives this.
  problem_search(std::size_t index, const search_space& space, chosen_strategy chosen)
      : index_(index), space_(&space), driver_(space, std::move(chosen)), configs_(space.size()) {}

  std::size_t index() const { return index_; }
  const search_space& space() const { return *space_; }
  search_driver& driver() { return driver_; }
  const search_driver& driver() const { return driver_; }

  /// How many configs there are, and how many of them the search will try.
  std::uint64_t configs() const { return configs_; }
  std::uint64_t total() const { return std::min(driver_.budget(), configs_); }

  /// How many configs have a result, how many wait for one, and how many may still be asked for.
  std::uint64_t done() const { return best_so_far_.size(); }
  std::uint64_t pending() const { return charged_ - done(); }
  std::uint64_t left() const {
    if (driver_.ended()) return 0;
    return total() - std::min(total(), charged_);
  }

  /// Whether a budget, and not the clock or the space, will end it.
  bool is_budgeted() const { return driver_.budget() < configs_; }

  const time_to_beat& best() const { return best_; }
  const row& best_config() const { return best_config_; }
  const row& default_config() const { return default_config_; }
  bool awaits_default() const { return awaits_default_; }

  /// Whether a challenger has run, or none is left to try. A challenger is any config but the default one. One that was
  /// pruned or did not compile has not run.
  bool challenged() const {
    if (challengers_ > 0) return true;
    const auto pending_defaults = static_cast<std::uint64_t>(awaits_default_);
    return left() == 0 && pending() == pending_defaults;
  }

  /// How much faster the best became in the last third of the results: 0.1 for a tenth.
  double late_gain() const {
    if (done() < 3) return 0;
    const double before_ms = best_so_far_[done() * 2 / 3 - 1];
    if (before_ms == HUGE_VAL) return 0;
    return before_ms / best_so_far_.back() - 1;
  }

  /// Nothing for a config that this search may not try.
  std::optional<point> point_of(const row& values) const {
    const std::optional<point> at = space_->point_of(values);
    if (!at || !space_->contains(*at)) return std::nullopt;
    return at;
  }

  /// Names the default config. It may lie outside the space, and then counts as one more of the `configs`.
  void set_default(const row& values) {
    default_config_ = values;
    if (!point_of(values)) ++configs_;
  }

  /// Charges the budget for a config that did not come from `ask`.
  void charge(const row& values) {
    driver_.charge(point_of(values));
    ++charged_;
  }

  /// Tells the strategy a time that is predicted and not measured, so that it looks for other configs.
  void tell_predicted(const row& values, double time_ms) {
    const std::optional<point> at = point_of(values);
    if (!at || driver_.charged(*at)) return;
    charge(values);
    count_result(std::nullopt);
    driver_.tell(*at, time_ms);
  }

  /// Takes back a pending config. The strategy may ask for it again.
  void withdraw(const row& values) {
    WARPTUNE_ASSERT(pending() > 0, "only a pending config is withdrawn");
    driver_.refund(point_of(values).value());
    --charged_;
  }

  /// Adds an initial config, which is measured before any that the strategy asks for.
  void add_initial(const row& values) {
    charge(values);
    if (values == default_config_) awaits_default_ = true;
    initial_configs_.push_back(values);
  }

  std::vector<row> take_initial_configs() { return std::exchange(initial_configs_, {}); }

  /// The strategy's next config. Nothing once the budget or the strategy has ended.
  std::optional<row> ask() {
    const std::vector<point> asked = driver_.ask(1);
    if (asked.empty()) return std::nullopt;
    ++charged_;
    return space_->values_of(asked.front());
  }

  /// Takes in the result of a pending config.
  void learn(const row& values, const outcome& result) {
    WARPTUNE_ASSERT(pending() > 0, "a config is charged to the budget before it has a result");
    if (best_.take(result)) best_config_ = values;
    const bool has_run = result.state != status::compile_error && result.state != status::pruned;
    if (values == default_config_) {
      awaits_default_ = false;
    } else if (has_run) {
      ++challengers_;
    }
    if (first_anchor_ms_ == 0) first_anchor_ms_ = result.anchor_ms;
    const std::optional<double> time_ms = time_without_drift(result);
    count_result(time_ms);
    if (const std::optional<point> at = point_of(values)) driver_.tell(*at, time_ms);
  }

 private:
  /// Scales a time to the device's speed at the start of the search. A result's anchor, which is the default config's
  /// time at about the same moment, shows that speed. So the model sees how configs differ, and not how a device
  /// drifts, or how equal devices differ.
  std::optional<double> time_without_drift(const outcome& result) const {
    if (!result.timed() || result.anchor_ms <= 0) return result.measured_ms;
    return result.time_ms() * (first_anchor_ms_ / result.anchor_ms);
  }

  void count_result(std::optional<double> time_ms) {
    double best_ms = time_ms.value_or(HUGE_VAL);
    if (!best_so_far_.empty()) best_ms = std::min(best_ms, best_so_far_.back());
    best_so_far_.push_back(best_ms);
  }

  std::size_t index_;
  const search_space* space_;
  search_driver driver_;
  std::uint64_t configs_;
  std::uint64_t charged_ = 0;
  std::uint64_t challengers_ = 0;
  row default_config_;
  bool awaits_default_ = false;
  std::vector<row> initial_configs_;  // that the pipeline has not taken yet
  std::vector<double> best_so_far_;   // the best time after each result; infinite before the first time
  time_to_beat best_;
  row best_config_;
  double first_anchor_ms_ = 0;
};

}  // namespace warptune::detail
