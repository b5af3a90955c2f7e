// Holds a strategy to its budget and to the space. Live tuning and replays both search through this.
#pragma once

#include <unordered_set>

#include <warptune/detail/search/choose.hpp>
#include <warptune/detail/support/assert.hpp>

namespace warptune::detail {

class search_driver {
 public:
  search_driver(const search_space& space, chosen_strategy chosen) : space_(&space), chosen_(std::move(chosen)) {}

  std::uint64_t budget() const { return chosen_.budget; }
  std::uint64_t left() const { return chosen_.budget - std::min(chosen_.budget, spent_); }
  bool learns() const { return chosen_.learns; }
  bool ended() const { return ended_ || left() == 0; }
  bool charged(point config) const { return charged_.contains(config); }

  /// Null unless the strategy is cost-aware, and can score configs by now.
  cost_aware_strategy* cost_aware() const {
    if (chosen_.cost_aware == nullptr || !chosen_.cost_aware->can_score()) return nullptr;
    return chosen_.cost_aware;
  }

  /// Whether it will score configs once it has results, and has no priors to start from.
  bool awaits_model() const { return chosen_.cost_aware != nullptr && !chosen_.cost_aware->has_priors(); }

  void keep_in_sample(point config) const {
    if (chosen_.cost_aware != nullptr) chosen_.cost_aware->keep_in_sample(config);
  }

  /// Charges the budget for a config that the strategy did not ask for. One outside the space has no point.
  void charge(std::optional<point> config) {
    const bool is_new = !config || charged_.insert(*config).second;
    if (is_new) ++spent_;
    if (config && chosen_.cost_aware != nullptr) chosen_.cost_aware->mark_pending(*config);
  }

  /// Takes back the charge for a config that will not be measured.
  void refund(point config) {
    WARPTUNE_ASSERT(chosen_.cost_aware != nullptr, "only a cost-aware strategy takes a config back");
    spent_ -= charged_.erase(config);
    chosen_.cost_aware->unmark_pending(config);
  }

  /// Sets the budget to so many more configs than have been charged.
  void allow(std::uint64_t more) { chosen_.budget = spent_ + more; }

  /// Up to `count` new configs, and fewer when the budget or the strategy ends. A config that the strategy repeats, or
  /// that lies outside the space, is passed over and costs nothing.
  std::vector<point> ask(std::size_t count) {
    constexpr int most_passed_over = 1'000'000;  // in a row, after which the strategy counts as ended
    std::vector<point> asked;
    int passed_over = 0;
    while (asked.size() < count && !ended()) {
      const std::optional<point> next = chosen_.search->ask();
      if (!next) {
        ended_ = true;
      } else if (charged_.contains(*next) || !space_->contains(*next)) {
        ++passed_over;
        ended_ = passed_over > most_passed_over;
      } else {
        passed_over = 0;
        charge(next);
        asked.push_back(*next);
      }
    }
    return asked;
  }

  void tell(point config, std::optional<double> time_ms) { chosen_.search->tell(config, time_ms); }

 private:
  const search_space* space_;
  chosen_strategy chosen_;
  std::unordered_set<point> charged_;
  std::uint64_t spent_ = 0;
  bool ended_ = false;
};

}  // namespace warptune::detail
