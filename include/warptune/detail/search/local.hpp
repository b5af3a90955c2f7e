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
      if (spent_.contains(centre)) continue;
      const std::vector<point> near = neighbours(centre);
      if (!near.empty()) return near[random().below(near.size())];
      spent_.insert(centre);
    }
    return std::nullopt;
  }

  std::unordered_set<point> spent_;
};

}  // namespace warptune::detail
