// A decision tree from sizes to a config, as records hold it and a header spells it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace warptune::detail {

using size_row = std::vector<std::int64_t>;

/// One of a problem's sizes, counted in tiles.
struct size_term {
  std::size_t size = 0;
  std::int64_t tile = 1;

  friend auto operator<=>(const size_term&, const size_term&) = default;
};

/// In the order and the type in which a header multiplies them, so that both agree to the last bit.
inline double product_of(const std::vector<size_term>& terms, const size_row& sizes, double first = 1) {
  for (const size_term& each : terms) {
    const std::int64_t size = sizes[each.size];
    const std::int64_t count = size / each.tile + (size % each.tile != 0 ? 1 : 0);
    first *= static_cast<double>(count);
  }
  return first;
}

/// `left <= limit * right`, where both are products. With a `divisor`, it asks whether that divides the size on the
/// left.
struct size_test {
  std::vector<size_term> left = {};
  std::vector<size_term> right = {};
  double limit = 0;
  std::int64_t divisor = 0;

  bool holds(const size_row& sizes) const {
    if (divisor > 0) return sizes[left.front().size] % divisor == 0;
    return product_of(left, sizes) <= product_of(right, sizes, limit);
  }
};

/// Where its test holds, the next node follows, and elsewhere the node `otherwise`. A leaf has only a config.
struct rule_node {
  size_test test = {};
  std::size_t otherwise = 0;
  std::size_t config = 0;

  bool is_leaf() const { return otherwise == 0; }
};

using size_rule = std::vector<rule_node>;

inline constexpr std::size_t most_rule_depth = 12;

inline std::size_t config_by(const size_rule& rule, const size_row& sizes) {
  std::size_t at = 0;
  while (!rule[at].is_leaf()) at = rule[at].test.holds(sizes) ? at + 1 : rule[at].otherwise;
  return rule[at].config;
}

/// Shares of the best speed, weighted by use. 0 where one is not known.
struct table_quality {
  double untuned = 0;     // the geometric mean at sizes that were held out
  double untuned_p5 = 0;  // their 5th percentile
  double tuned = 0;
  double tuned_with_twice = 0;  // as many configs
};

}  // namespace warptune::detail
