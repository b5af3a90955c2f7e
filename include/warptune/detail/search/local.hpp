// Local search: after a few random configs, the neighbours of the fastest config that still has untried ones.
#pragma once

#include <warptune/detail/search/explorer.hpp>

namespace warptune::detail {

class local_search : public explorer {
 public:
  using explorer::explorer;

 private:
  std::optional<point> propose() override {
    if (tries() < 10 || random().below(10) == 0) return std::nullopt;  // random configs find other valleys
    for (const auto& [time, centre] : ranked()) {
      if (exhausted_.contains(centre)) continue;
      const std::vector<point> near = neighbours(centre);
      if (!near.empty()) return near[random().below(near.size())];
      exhausted_.insert(centre);
    }
    return std::nullopt;
  }

  std::unordered_set<point> exhausted_;  // configs whose neighbours have all been tried
};

}  // namespace warptune::detail
