// What a rule is learned from: how much each config loses at each size. Most cells may be unknown.
#pragma once

#include <cmath>
#include <numeric>
#include <optional>
#include <span>

#include <warptune/detail/records/problem_key.hpp>

namespace warptune::detail {

/// A loss is the logarithm of a time over the best time at that size. No config counts as more than 10 times slower.
inline constexpr double most_loss = 2.302585092994046;

struct timing {
  std::size_t config = 0;
  double time_ms = 0;     // 0 if the config fails here, or is not valid
  std::int64_t grid = 0;  // 0 if it is not known
};

struct timed_size {
  size_row sizes;
  double weight = 1;
  std::vector<timing> timings = {};           // in order of config; at least one has a time
  std::optional<std::size_t> incumbent = {};  // the config that the user's heuristic gives here

  double best_ms() const {
    double best = HUGE_VAL;
    for (const timing& each : timings) best = each.time_ms > 0 ? std::min(best, each.time_ms) : best;
    return best;
  }

  const timing* find(std::size_t config) const {
    const auto found = std::ranges::lower_bound(timings, config, {}, &timing::config);
    return found != timings.end() && found->config == config ? &*found : nullptr;
  }
};

struct timed_config {
  std::vector<double> values;
  int blocks_per_sm = 0;  // 0 if it is not known
};

struct timings {
  std::vector<timed_size> sizes;  // in order
  std::vector<timed_config> configs;
  int sms = 0;  // 0 if it is not known
};

/// The timings of another member of the family, with the configs numbered as this member's are.
struct sibling_timings {
  fields keys;
  std::vector<timed_size> sizes;
};

/// All that a member can learn from the others.
struct family_timings {
  fields keys = {};  // its own
  std::vector<sibling_timings> siblings = {};

  /// A member that has many sizes of its own gains little from others.
  bool teaches(std::size_t own_sizes) const { return !siblings.empty() && own_sizes <= 64; }
};

inline double loss_of(const timing& cell, double best_ms) {
  return cell.time_ms > 0 ? std::min(most_loss, std::log(cell.time_ms / best_ms)) : HUGE_VAL;
}

inline std::vector<log_row> log_sizes(const std::vector<timed_size>& all) {
  std::vector<log_row> logs;
  logs.reserve(all.size());
  for (const timed_size& each : all) logs.push_back(log_sizes(each.sizes));
  return logs;
}

/// The places of the `count` rows that are nearest to `from`, nearest first.
inline std::vector<std::size_t> nearest_to(const log_row& from, const std::vector<log_row>& all, std::size_t count) {
  std::vector<std::pair<double, std::size_t>> ranked;
  ranked.reserve(all.size());
  for (std::size_t i = 0; i < all.size(); ++i) ranked.emplace_back(distance_between(from, all[i]), i);
  std::vector<std::size_t> places(std::min(count, all.size()));
  std::ranges::partial_sort(ranked, ranked.begin() + static_cast<std::ptrdiff_t>(places.size()));
  for (std::size_t i = 0; i < places.size(); ++i) places[i] = ranked[i].second;
  return places;
}

/// Rows of equal length.
class matrix {
 public:
  matrix() = default;
  matrix(std::size_t rows, std::size_t columns, double value = 0)
      : rows_(rows), columns_(columns), cells_(rows * columns, value) {}

  std::size_t rows() const { return rows_; }
  std::size_t columns() const { return columns_; }
  std::span<double> operator[](std::size_t at) { return {cells_.data() + at * columns_, columns_}; }
  std::span<const double> operator[](std::size_t at) const { return {cells_.data() + at * columns_, columns_}; }

 private:
  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
  std::vector<double> cells_;
};

template <class Values>
std::size_t place_of_least(const Values& values) {
  return static_cast<std::size_t>(std::ranges::min_element(values) - std::ranges::begin(values));
}

template <class Values>
std::size_t place_of_most(const Values& values) {
  return static_cast<std::size_t>(std::ranges::max_element(values) - std::ranges::begin(values));
}

}  // namespace warptune::detail
