// The search of one problem: its strategy, what it has asked for, and how its best has improved.
#pragma once

#include <warptune/detail/measure/candidate.hpp>
#include <warptune/detail/search/driver.hpp>
#include <warptune/space/detail/view.hpp>

namespace warptune::detail {

inline std::optional<double> told_time(const outcome& result) { return result.measured_ms; }

class problem_search {
 public:
  /// `index` is the problem's place among the kernel's. The space outlives this.
  problem_search(std::size_t index, const search_space& space, chosen_strategy chosen)
      : index_(index), space_(&space), driver_(space, std::move(chosen)), configs_(space.size()) {}

  std::size_t index() const { return index_; }
  const search_space& space() const { return *space_; }
  search_driver& driver() { return driver_; }
  const search_driver& driver() const { return driver_; }

  std::uint64_t configs() const { return configs_; }
  std::uint64_t total() const { return std::min(driver_.budget(), configs_); }
  std::uint64_t done() const { return best_so_far_.size(); }
  std::uint64_t pending() const { return asked_ - done(); }
  std::uint64_t left() const { return driver_.ended() ? 0 : total() - std::min(total(), asked_); }

  /// Whether a budget, and not the clock or the space, will end it.
  bool rationed() const { return driver_.budget() < configs_; }

  const time_to_beat& best() const { return best_; }
  const row& best_config() const { return best_config_; }
  const row& default_config() const { return default_config_; }
  bool awaits_default() const { return awaits_default_; }

  /// Whether any config but the default one has run, or there is no other to try.
  bool challenged() const { return challengers_ > 0 || (left() == 0 && pending() == (awaits_default_ ? 1 : 0)); }

  /// How much faster the best became in the last third of the results: 0.1 for a tenth.
  double late_gain() const {
    const double before = done() < 3 ? 0 : best_so_far_[done() * 2 / 3 - 1];
    return before > 0 && before < HUGE_VAL ? before / best_so_far_.back() - 1 : 0;
  }

  std::optional<point> point_of(const row& values) const {
    const std::optional<point> at = space_->point_of(values);
    return at && space_->contains(*at) ? at : std::nullopt;
  }

  /// The default config counts whatever the budget, and may lie outside the space.
  void set_default(const row& values) {
    default_config_ = values;
    configs_ += point_of(values) ? 0U : 1U;
  }

  /// Counts a config that the strategy did not ask for.
  void charge(const row& values) {
    driver_.charge(point_of(values));
    ++asked_;
  }

  /// Tells the strategy a time that was not measured but is expected, so that it looks for other configs.
  void presume(const row& values, double time_ms) {
    const std::optional<point> at = point_of(values);
    if (!at || driver_.charged(*at)) return;
    charge(values);
    best_so_far_.push_back(done() > 0 ? best_so_far_.back() : HUGE_VAL);
    driver_.tell(*at, time_ms);
  }

  /// Takes back a config that was asked for. The strategy may ask for it again.
  void withdraw(const row& values) {
    driver_.refund(point_of(values).value());
    --asked_;
  }

  /// Has a config measured before any that the strategy asks for.
  void open_with(const row& values) {
    charge(values);
    awaits_default_ = awaits_default_ || values == default_config_;
    openings_.push_back(values);
  }

  std::vector<row> take_openings() { return std::exchange(openings_, {}); }

  std::vector<row> ask(std::size_t count) {
    std::vector<row> asked;
    for (const point each : driver_.ask(count)) asked.push_back(space_->values_of(each));
    asked_ += asked.size();
    return asked;
  }

  void learn(const row& values, const outcome& result) {
    if (best_.take(result)) best_config_ = values;
    if (values == default_config_) awaits_default_ = false;
    if (values != default_config_ && result.state != status::compile_error && result.state != status::pruned)
      ++challengers_;
    // The model should see the configs, and not the drift between them, or the differences between equal devices.
    if (first_anchor_ms_ == 0) first_anchor_ms_ = result.anchor_ms;
    std::optional<double> time = told_time(result);
    if (time && result.anchor_ms > 0) *time *= first_anchor_ms_ / result.anchor_ms;
    best_so_far_.push_back(std::min(done() > 0 ? best_so_far_.back() : HUGE_VAL, time.value_or(HUGE_VAL)));
    if (const auto at = point_of(values)) driver_.tell(*at, time);
  }

 private:
  std::size_t index_;
  const search_space* space_;
  search_driver driver_;
  std::uint64_t configs_;
  std::uint64_t asked_ = 0;
  std::uint64_t challengers_ = 0;
  row default_config_;
  bool awaits_default_ = false;
  std::vector<row> openings_;
  std::vector<double> best_so_far_;
  time_to_beat best_;
  row best_config_;
  double first_anchor_ms_ = 0;
};

}  // namespace warptune::detail
