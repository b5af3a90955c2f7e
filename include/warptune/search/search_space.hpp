// A space as strategies see it: points, neighbours and samples, with no need to list every config.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include <warptune/detail/support/random.hpp>
#include <warptune/error.hpp>

namespace warptune {

/// A config, as the positions of its values packed into one number.
using point = std::uint64_t;

namespace detail {

struct space_rule {
  std::uint32_t reads;  // one bit for each dimension
  std::function<bool(const std::int64_t* values)> allows;
};

inline constexpr std::uint64_t most_raw_points = 1'000'000'000'000'000'000;

}  // namespace detail

/// The configs that meet a space's constraints.
///
/// It is stored as a product of parts. Each part lists the allowed combinations of some dimensions, and a constraint
/// joins the parts that it reads, smallest first. One whose join would be too large stays as a filter on the product.
class search_space {
 public:
  using value_lists = std::vector<std::vector<std::int64_t>>;

  search_space(value_lists values, std::vector<detail::space_rule> rules) : values_(std::move(values)) {
    set_strides();
    for (std::size_t d = 0; d < dimensions(); ++d) {
      part& single = parts_.emplace_back(part{std::uint32_t{1} << d, {}});
      for (std::size_t i = 0; i < count(d); ++i) single.points.push_back(i * strides_[d]);
    }
    while (!rules.empty()) {
      const auto next = std::min_element(rules.begin(), rules.end(), [&](const auto& a, const auto& b) {
        return product(a.reads) < product(b.reads);
      });
      if (product(next->reads) > most_joined) break;
      join(*next);
      rules.erase(next);
    }
    filters_ = std::move(rules);
  }

  /// The space of just these rows, as a recorded space has it.
  search_space(value_lists values, const std::vector<std::vector<std::int64_t>>& rows) : values_(std::move(values)) {
    set_strides();
    part& all = parts_.emplace_back(part{~std::uint32_t{0}, {}});
    for (const auto& each : rows) all.points.push_back(point_of(each).value());
    std::sort(all.points.begin(), all.points.end());
    all.points.erase(std::unique(all.points.begin(), all.points.end()), all.points.end());
  }

  /// The configs of all `branches`, which have the same values and no config in common.
  explicit search_space(std::vector<search_space> branches)
      : values_(branches.front().values_), branches_(std::move(branches)) {
    set_strides();
  }

  /// The space of each of a kernel's alternatives, in their order. It is empty for a kernel that has none.
  const std::vector<search_space>& branches() const { return branches_; }

  std::size_t dimensions() const { return values_.size(); }

  /// How many values a dimension has.
  std::size_t count(std::size_t dimension) const { return values_[dimension].size(); }
  std::size_t position(point at, std::size_t dimension) const { return at / strides_[dimension] % count(dimension); }
  std::int64_t value(point at, std::size_t dimension) const { return values_[dimension][position(at, dimension)]; }

  /// `from` with one dimension changed. The result may break a constraint: ask `contains`.
  point moved(point from, std::size_t dimension, std::size_t to) const {
    return from - position(from, dimension) * strides_[dimension] + to * strides_[dimension];
  }

  std::vector<std::int64_t> values_of(point at) const {
    std::vector<std::int64_t> values(dimensions());
    for (std::size_t d = 0; d < dimensions(); ++d) values[d] = value(at, d);
    return values;
  }

  std::optional<point> point_of(const std::vector<std::int64_t>& values) const {
    point made = 0;
    for (std::size_t d = 0; d < dimensions(); ++d) {
      const auto found = std::find(values_[d].begin(), values_[d].end(), values[d]);
      if (found == values_[d].end()) return std::nullopt;
      made += static_cast<point>(found - values_[d].begin()) * strides_[d];
    }
    return made;
  }

  bool contains(point at) const {
    if (!branches_.empty())
      return std::any_of(branches_.begin(), branches_.end(), [&](const auto& each) { return each.contains(at); });
    const auto lists = [&](const part& each) {
      point own = 0;
      for (std::size_t d = 0; d < dimensions(); ++d)
        own += reads(each.dimensions, d) ? position(at, d) * strides_[d] : 0;
      return std::binary_search(each.points.begin(), each.points.end(), own);
    };
    return at < raw_points_ && std::all_of(parts_.begin(), parts_.end(), lists) && passes_filters(at);
  }

  /// Every config has one slot below this number. Slots may be empty unless `counted()`.
  std::uint64_t slots() const { return branches_.empty() ? product(~std::uint32_t{0}) : sum_of(&search_space::slots); }

  bool counted() const {
    return filters_.empty() && std::all_of(branches_.begin(), branches_.end(), std::mem_fn(&search_space::counted));
  }

  std::optional<point> at(std::uint64_t slot) const {
    for (const search_space& each : branches_) {
      if (slot < each.slots()) return each.at(slot);
      slot -= each.slots();
    }
    point made = 0;
    for (const part& each : parts_) {
      made += each.points[slot % each.points.size()];
      slot /= each.points.size();
    }
    return passes_filters(made) ? std::optional(made) : std::nullopt;
  }

  /// The number of configs: exact if `counted()`, and else estimated from a sample.
  std::uint64_t size() const {
    if (!branches_.empty()) return sum_of(&search_space::size);
    if (counted() || slots() == 0) return slots();
    constexpr std::uint64_t tries = 20'000;
    std::uint64_t hits = 0;
    for (std::uint64_t i = 0; i < tries; ++i) hits += at(detail::random_bits(0, i) % slots()) ? 1U : 0U;
    return slots() / tries * std::max<std::uint64_t>(hits, 1);
  }

 private:
  static constexpr std::uint64_t most_joined = std::uint64_t{1} << 20U;

  struct part {
    std::uint32_t dimensions;
    std::vector<point> points;  // sorted
  };

  static bool reads(std::uint32_t mask, std::size_t dimension) { return ((mask >> dimension) & 1U) != 0; }

  void set_strides() {
    if (dimensions() > 32) throw error("a space has at most 32 parameters");
    for (const auto& each : values_) {
      strides_.push_back(raw_points_);
      if (each.empty() || raw_points_ > detail::most_raw_points / each.size()) {
        throw error("a space needs from 1 to 10^18 points before its constraints");
      }
      raw_points_ *= each.size();
    }
  }

  std::uint64_t sum_of(std::uint64_t (search_space::*amount)() const) const {
    std::uint64_t total = 0;
    for (const search_space& each : branches_) total += (each.*amount)();
    return total;
  }

  std::uint64_t product(std::uint32_t mask) const {
    std::uint64_t total = 1;
    for (const part& each : parts_) total *= (each.dimensions & mask) != 0 ? each.points.size() : 1;
    return total;
  }

  bool passes_filters(point at) const {
    if (filters_.empty()) return true;
    std::int64_t values[32];
    for (std::size_t d = 0; d < dimensions(); ++d) values[d] = value(at, d);
    return std::all_of(filters_.begin(), filters_.end(), [&](const auto& each) { return each.allows(values); });
  }

  void join(const detail::space_rule& rule) {
    const auto first = std::stable_partition(parts_.begin(), parts_.end(),
                                             [&](const part& each) { return (each.dimensions & rule.reads) == 0; });
    part whole{0, {}};
    std::vector<std::int64_t> values = values_of(0);
    const std::function<void(std::vector<part>::iterator, point)> visit = [&](auto next, point sum) {
      if (next == parts_.end()) {
        if (rule.allows(values.data())) whole.points.push_back(sum);
        return;
      }
      whole.dimensions |= next->dimensions;
      for (const point each : next->points) {
        for (std::size_t d = 0; d < dimensions(); ++d) {
          if (reads(next->dimensions & rule.reads, d)) values[d] = value(each, d);
        }
        visit(next + 1, sum + each);
      }
    };
    visit(first, 0);
    std::sort(whole.points.begin(), whole.points.end());
    parts_.erase(first, parts_.end());
    if (whole.dimensions != 0) parts_.push_back(std::move(whole));
  }

  value_lists values_;
  std::vector<point> strides_;
  std::uint64_t raw_points_ = 1;
  std::vector<part> parts_;
  std::vector<detail::space_rule> filters_;
  std::vector<search_space> branches_;
};

}  // namespace warptune
