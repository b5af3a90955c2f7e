// Where a learned table departs from the user's heuristic, and what it gains by that.
#pragma once

#include <warptune/detail/records/launch_region.hpp>

namespace warptune::detail {

/// The table's speed over the heuristic's, at sizes that were held out. Means are geometric, and weighted by use.
struct departure_gain {
  double share = 0;  // of the sizes at which the table departs
  double where_it_departs = 1;
  double overall = 1;
  double worst = 1;  // at any one size; 1 if it never loses
};

struct departure_rule {
  size_box supported = {};                // around the tuned sizes; outside it the heuristic stays
  size_rule rule = {{}};                  // a leaf is 1 to depart, and 0 to keep the heuristic
  std::vector<size_row> exceptions = {};  // the tuned sizes at which the times there say the opposite
  departure_gain gain = {};

  bool departs_at(const size_row& sizes) const {
    const bool ruled = supported.holds(sizes) && config_by(rule, sizes) == 1;
    return ruled != (std::ranges::count(exceptions, sizes) > 0);
  }

  bool rule_ever_departs() const {
    return std::ranges::any_of(rule, [](const rule_node& each) { return each.is_leaf() && each.config == 1; });
  }
};

/// A time says little of sizes that are over twice or under half its own.
inline constexpr double supported_factor = 2;

}  // namespace warptune::detail
