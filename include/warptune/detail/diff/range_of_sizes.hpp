// A set of sizes as a box and the conditions that a box cannot express, with the ways to cut it.
#pragma once

#include <cassert>
#include <numeric>

#include <warptune/detail/diff/size_condition.hpp>

namespace warptune::detail {

struct range_of_sizes {
  size_box box;
  std::vector<size_condition> conditions = {};

  static range_of_sizes only(const size_row& sizes) { return {.box = {sizes, sizes}}; }

  bool holds(const size_row& sizes) const {
    if (!box.holds(sizes)) return false;
    const size_box point{sizes, sizes};
    return std::ranges::all_of(conditions,
                               [&](const size_condition& each) { return truth_in(point, each) == box_truth::always; });
  }

  bool is_known_to_meet(const size_condition& asked) const {
    return truth_in(box, asked) == box_truth::always ||
           std::ranges::any_of(conditions, [&](const size_condition& each) { return implies(each, asked); });
  }
};

inline std::optional<size_box> overlap_of(size_box box, const size_box& other) {
  for (std::size_t i = 0; i < box.least.size(); ++i) {
    box.least[i] = std::max(box.least[i], other.least[i]);
    box.most[i] = std::min(box.most[i], other.most[i]);
    if (box.least[i] > box.most[i]) return std::nullopt;
  }
  return box;
}

/// The parts of `box` outside `hole`, which do not overlap.
inline std::vector<size_box> boxes_around(size_box box, const size_box& hole) {
  if (!overlap_of(box, hole)) return {box};
  std::vector<size_box> parts;
  for (std::size_t i = 0; i < box.least.size(); ++i) {
    if (box.least[i] < hole.least[i]) {
      parts.emplace_back(box).most[i] = hole.least[i] - 1;
      box.least[i] = hole.least[i];
    }
    if (box.most[i] > hole.most[i]) {
      parts.emplace_back(box).least[i] = hole.most[i] + 1;
      box.most[i] = hole.most[i];
    }
  }
  return parts;
}

/// Moves each side of the box inward, past the sizes at which the condition never holds.
inline size_box trimmed_to(size_box box, const size_condition& condition) {
  assert(truth_in(box, condition) != box_truth::never);
  const auto move_side = [&](size_row size_box::* side, size_row size_box::* opposite, std::size_t i) {
    size_box margin = box;
    const auto is_void_up_to = [&](std::int64_t size) {
      (margin.*opposite)[i] = size;
      return truth_in(margin, condition) == box_truth::never;
    };
    std::int64_t outer = (box.*side)[i];
    std::int64_t inner = (box.*opposite)[i];
    if (!is_void_up_to(outer)) return;
    while (std::abs(inner - outer) > 1) {
      const std::int64_t middle = std::midpoint(outer, inner);
      (is_void_up_to(middle) ? outer : inner) = middle;
    }
    (box.*side)[i] = inner;
  };
  for (std::size_t i = 0; i < box.least.size(); ++i) {
    move_side(&size_box::least, &size_box::most, i);
    move_side(&size_box::most, &size_box::least, i);
  }
  return box;
}

/// The part of the range inside `box`. Nothing if that is plainly empty; one that is given may be empty too.
inline std::optional<range_of_sizes> part_in(range_of_sizes range, const size_box& box) {
  const std::optional<size_box> both = overlap_of(range.box, box);
  if (!both) return std::nullopt;
  range.box = *both;
  for (const size_condition& each : range.conditions) {
    if (truth_in(range.box, each) == box_truth::never) return std::nullopt;
    // `m*n<=64` reads better without the `m<=64 n<=64` that follow from it.
    const size_box smaller = trimmed_to(range.box, each);
    if (std::holds_alternative<nearer_condition>(each) || truth_in(smaller, each) == box_truth::always)
      range.box = smaller;
  }
  std::erase_if(range.conditions,
                [&](const size_condition& each) { return truth_in(range.box, each) == box_truth::always; });
  return range;
}

/// As `part_in`, for the sizes that meet the condition.
inline std::optional<range_of_sizes> part_where(range_of_sizes range, const size_condition& condition) {
  if (range.is_known_to_meet(condition)) return range;
  if (range.is_known_to_meet(opposite_of(condition))) return std::nullopt;
  std::erase_if(range.conditions, [&](const size_condition& each) { return implies(condition, each); });
  range.conditions.push_back(condition);
  const size_box box = range.box;
  return part_in(std::move(range), box);
}

/// Takes `hole` out of the `open` boxes, and gives the parts of the range that they lose.
inline std::vector<range_of_sizes> take_out(std::vector<size_box>& open, const range_of_sizes& range,
                                            const size_box& hole) {
  std::vector<range_of_sizes> taken;
  std::vector<size_box> left;
  for (const size_box& each : open) {
    const std::optional<size_box> both = overlap_of(each, hole);
    if (auto part = both ? part_in(range, *both) : std::nullopt) taken.push_back(std::move(*part));
    std::ranges::move(boxes_around(each, hole), std::back_inserter(left));
  }
  open = std::move(left);
  return taken;
}

struct ruled_range {
  range_of_sizes range;
  std::size_t leaf = 0;  // what the rule gives there
};

/// Cuts the range by the tests of the rule, from its node `at` on.
inline std::vector<ruled_range> leaves_of(const size_rule& rule, const range_of_sizes& range, std::size_t at = 0) {
  const rule_node& node = rule[at];
  if (node.is_leaf()) return {{.range = range, .leaf = node.config}};
  std::vector<ruled_range> all;
  for (const bool is_met : {true, false}) {
    if (const auto part = part_where(range, rule_condition{.test = node.test, .is_met = is_met}))
      std::ranges::move(leaves_of(rule, *part, is_met ? at + 1 : node.otherwise), std::back_inserter(all));
  }
  return all;
}

inline bool may_overlap(const range_of_sizes& a, const range_of_sizes& b) {
  for (std::size_t i = 0; i < a.box.least.size(); ++i) {
    if (a.box.least[i] > b.box.most[i] || b.box.least[i] > a.box.most[i]) return false;
  }
  std::optional<range_of_sizes> both = part_in(a, b.box);
  for (const size_condition& each : b.conditions) {
    if (both) both = part_where(std::move(*both), each);
  }
  return both.has_value();
}

/// A range that holds both.
inline range_of_sizes span_of(const range_of_sizes& a, const range_of_sizes& b) {
  range_of_sizes both{.box = hull_of(std::array{a.box, b.box})};
  const auto keep_shared = [&](const range_of_sizes& own, const range_of_sizes& other) {
    for (const size_condition& each : own.conditions) {
      if (other.is_known_to_meet(each) && !both.is_known_to_meet(each)) both.conditions.push_back(each);
    }
  };
  keep_shared(a, b);
  keep_shared(b, a);
  return both;
}

}  // namespace warptune::detail
