// Holds a strategy to its budget and to the space. Live tuning and replays both search through this.
#pragma once

#include <unordered_set>

#include <warptune/detail/search/choose.hpp>

namespace warptune::detail {

class search_driver {
 public:
  search_driver(const search_space& space, chosen_strategy chosen) : space_(&space), chosen_(std::move(chosen)) {}

  std::uint64_t budget() const { return chosen_.budget; }
  std::uint64_t left() const { return chosen_.budget - std::min(chosen_.budget, spent_); }
  bool learns() const { return chosen_.learns; }
  bool ended() const { return ended_ || left() == 0; }
  bool charged(point config) const { return charged_.contains(config); }

  /// Null unless the strategy can compare configs by now.
  priced_strategy* priced() const {
    return chosen_.priced != nullptr && chosen_.priced->informed() ? chosen_.priced : nullptr;
  }

  /// Whether it will compare configs once it has results, and has no priors to start from.
  bool awaits_model() const { return chosen_.priced != nullptr && !chosen_.priced->has_priors(); }

  void consider(point config) const {
    if (chosen_.priced != nullptr) chosen_.priced->consider(config);
  }

  /// Charges the budget for a config that the strategy did not ask for. Nothing stands for one outside the space.
  void charge(std::optional<point> config) {
    if (!config || charged_.insert(*config).second) ++spent_;
    if (config && chosen_.priced != nullptr) chosen_.priced->expect(*config);
  }

  /// Takes back the charge for a config that will not be measured. Only for a strategy that is `priced`.
  void refund(point config) {
    spent_ -= charged_.erase(config);
    chosen_.priced->forget(config);
  }

  /// Replaces the budget: so many more than have been charged.
  void allow(std::uint64_t more) { chosen_.budget = spent_ + more; }

  /// Up to `count` new configs; fewer when the budget or the strategy ends. Repeats and strays cost nothing.
  std::vector<point> ask(std::size_t count) {
    std::vector<point> asked;
    for (int idle = 0; asked.size() < count && left() > 0 && !ended_;) {
      const std::optional<point> next = chosen_.search->ask();
      const bool fresh = next && !charged_.contains(*next) && space_->contains(*next);
      idle = fresh ? 0 : idle + 1;
      ended_ = !next || idle > 1'000'000;
      if (!fresh) continue;
      charge(next);
      asked.push_back(*next);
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
