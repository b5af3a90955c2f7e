// The questions that a look-up asks about sizes, answered for a whole box of sizes at once.
#pragma once

#include <warptune/detail/table/nearness.hpp>

namespace warptune::detail {

/// A test of a learned rule, with the answer that it has to give.
struct rule_condition {
  size_test test;
  bool is_met = true;

  bool has_terms_of(const rule_condition& other) const {
    return test.left == other.test.left && test.right == other.test.right;
  }
};

/// The sizes are nearer to the row `nearest` than to `rival` by at least `margin`, in the units of `fixed_log`.
struct nearer_condition {
  size_row nearest;
  size_row rival;
  std::int64_t margin = 0;

  /// The row's lead along one size.
  std::int64_t lead_at(std::size_t place, std::int64_t size) const {
    const std::int64_t log = fixed_log(size);
    return std::abs(log - fixed_log(rival[place])) - std::abs(log - fixed_log(nearest[place]));
  }
};

using size_condition = std::variant<rule_condition, nearer_condition>;

/// `maybe` is also the answer where the box's corners do not settle it. It never is for a box of one point.
enum class box_truth : std::uint8_t { never, maybe, always };

inline box_truth truth_of(bool is_certain, bool is_possible) {
  if (is_certain) return box_truth::always;
  return is_possible ? box_truth::maybe : box_truth::never;
}

inline box_truth truth_in(const size_box& box, const rule_condition& condition) {
  const size_test& test = condition.test;
  bool all_pass = false;
  bool some_pass = false;
  if (test.divisor > 0) {
    const std::size_t size = test.left.front().size;
    some_pass = box.most[size] / test.divisor * test.divisor >= box.least[size];
    all_pass = test.divisor == 1 || (some_pass && box.least[size] == box.most[size]);
  } else {
    all_pass = product_of(test.left, box.most) <= product_of(test.right, box.least, test.limit);
    some_pass = product_of(test.left, box.least) <= product_of(test.right, box.most, test.limit);
  }
  return condition.is_met ? truth_of(all_pass, some_pass) : truth_of(!some_pass, !all_pass);
}

/// Along each size, the lead of one row over another only grows or only shrinks, so the box's sides bound it.
inline box_truth truth_in(const size_box& box, const nearer_condition& condition) {
  std::int64_t least_lead = 0;
  std::int64_t most_lead = 0;
  for (std::size_t i = 0; i < box.least.size(); ++i) {
    if (condition.nearest[i] == condition.rival[i]) continue;
    const auto [least, most] = std::minmax({condition.lead_at(i, box.least[i]), condition.lead_at(i, box.most[i])});
    least_lead += least;
    most_lead += most;
  }
  return truth_of(least_lead >= condition.margin, most_lead >= condition.margin);
}

inline box_truth truth_in(const size_box& box, const size_condition& condition) {
  return std::visit([&](const auto& held) { return truth_in(box, held); }, condition);
}

/// Whether all sizes that meet `known` meet `asked`, as far as the form of the two shows.
inline bool implies(const rule_condition& known, const rule_condition& asked) {
  if (known.is_met != asked.is_met || !known.has_terms_of(asked)) return false;
  const size_test& narrow = known.is_met ? known.test : asked.test;
  const size_test& wide = known.is_met ? asked.test : known.test;
  if (narrow.divisor == 0 && wide.divisor == 0) return narrow.limit <= wide.limit;
  return narrow.divisor > 0 && wide.divisor > 0 && narrow.divisor % wide.divisor == 0;
}

inline bool implies(const nearer_condition& known, const nearer_condition& asked) {
  return known.nearest == asked.nearest && known.rival == asked.rival && known.margin >= asked.margin;
}

inline bool implies(const size_condition& known, const size_condition& asked) {
  if (known.index() != asked.index()) return false;
  return std::visit([&]<class Kind>(const Kind& held) { return implies(held, std::get<Kind>(asked)); }, known);
}

inline size_condition opposite_of(const size_condition& condition) {
  if (const auto* rule = std::get_if<rule_condition>(&condition))
    return rule_condition{.test = rule->test, .is_met = !rule->is_met};
  const auto& nearer = std::get<nearer_condition>(condition);
  return nearer_condition{.nearest = nearer.rival, .rival = nearer.nearest, .margin = 1 - nearer.margin};
}

}  // namespace warptune::detail
