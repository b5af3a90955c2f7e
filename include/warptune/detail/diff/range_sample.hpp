// Finds sizes inside a range, or shows that it has none.
#pragma once

#include <deque>

#include <warptune/detail/diff/range_of_sizes.hpp>

namespace warptune::detail {

struct range_sample {
  std::optional<size_row> sizes = {};
  bool is_undecided = false;  // none were found, and the range was not shown to be empty
};

/// The box's least corner, moved up to multiples of the divisors that the range asks for.
inline size_row first_guess_in(const range_of_sizes& range) {
  size_row sizes = range.box.least;
  for (const size_condition& each : range.conditions) {
    const auto* rule = std::get_if<rule_condition>(&each);
    if (rule == nullptr || rule->test.divisor == 0 || !rule->is_met) continue;
    const std::size_t i = rule->test.left.front().size;
    const std::int64_t lacking = (rule->test.divisor - sizes[i] % rule->test.divisor) % rule->test.divisor;
    if (lacking <= range.box.most[i] - sizes[i]) sizes[i] += lacking;
  }
  return sizes;
}

/// Whether the condition may hold at one end of this side of the box, and not at the other.
inline bool varies_along(const size_condition& condition, const size_box& box, std::size_t side) {
  if (const auto* nearer = std::get_if<nearer_condition>(&condition))
    return nearer->lead_at(side, box.least[side]) != nearer->lead_at(side, box.most[side]);
  const size_test& test = std::get<rule_condition>(condition).test;
  return std::ranges::count(test.left, side, &size_term::size) +
             std::ranges::count(test.right, side, &size_term::size) >
         0;
}

/// Of the sides that matter to a condition, halves the one with the largest ratio. The box is more than a point.
inline std::array<size_box, 2> halves_of(const range_of_sizes& range) {
  const size_box& box = range.box;
  const auto excess = [&](std::size_t side) {
    return static_cast<double>(box.most[side] - box.least[side]) / (static_cast<double>(box.least[side]) + 1);
  };
  const auto rank = [&](std::size_t side) {
    const auto varies = [&](const size_condition& each) { return varies_along(each, box, side); };
    return std::pair(excess(side) > 0 && std::ranges::any_of(range.conditions, varies), excess(side));
  };
  std::size_t widest = 0;
  for (std::size_t side = 1; side < box.least.size(); ++side) {
    if (rank(side) > rank(widest)) widest = side;
  }
  const std::int64_t least = box.least[widest];
  const std::int64_t most = box.most[widest];
  assert(least < most);
  std::int64_t middle = std::midpoint(least, most);
  if (excess(widest) > 1)
    middle = static_cast<std::int64_t>(std::sqrt(static_cast<double>(least) * static_cast<double>(most)));
  std::array<size_box, 2> halves = {box, box};
  halves[0].most[widest] = middle;
  halves[1].least[widest] = middle + 1;
  return halves;
}

/// The search goes breadth first, so that a thin edge cannot keep it from a wide part.
inline range_sample sample_of(const range_of_sizes& range, const std::set<size_row>& avoided) {
  constexpr int most_boxes = 4'000;
  std::deque<range_of_sizes> open = {range};
  for (int tried = 0; tried < most_boxes && !open.empty(); ++tried) {
    const range_of_sizes part = std::move(open.front());
    open.pop_front();
    const size_row guess = first_guess_in(part);
    if (part.holds(guess) && !avoided.contains(guess)) return {.sizes = guess};
    if (part.box.least == part.box.most) continue;
    for (const size_box& half : halves_of(part)) {
      if (std::optional<range_of_sizes> inside = part_in(part, half)) open.push_back(std::move(*inside));
    }
  }
  return {.is_undecided = !open.empty()};
}

}  // namespace warptune::detail
