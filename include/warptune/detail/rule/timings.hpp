// What a rule is learned from: each config's time at each size. Most of them may be unknown.
//
// In this folder, "a size" is usually a whole `size_row`, such as one (m, n, k). Sizes and configs are numbered by
// their places in `timings`.
#pragma once

#include <cmath>
#include <functional>
#include <numeric>
#include <optional>
#include <span>

#include <warptune/detail/records/problem_key.hpp>
#include <warptune/detail/support/assert.hpp>

namespace warptune::detail {

/// A loss is the logarithm of a time over the best time at that size. No config counts as more than 10 times slower.
inline constexpr double most_loss = 2.302585092994046;

struct timing {
  std::size_t config = 0;
  std::optional<double> time_ms = {};  // empty if the config fails here, or is not valid
  std::int64_t grid = 0;               // the launch's number of blocks; 0 if it is not known
};

struct timed_size {
  size_row sizes;
  double weight = 1;
  std::vector<timing> timings = {};           // in order of config
  std::optional<std::size_t> incumbent = {};  // the config that the user's heuristic gives here

  /// Infinite if no config has a time here.
  double best_ms() const {
    double best = HUGE_VAL;
    for (const timing& each : timings) best = std::min(best, each.time_ms.value_or(HUGE_VAL));
    return best;
  }

  /// Null if the config was not tried here.
  const timing* find(std::size_t config) const {
    const auto found = std::ranges::lower_bound(timings, config, {}, &timing::config);
    if (found == timings.end() || found->config != config) return nullptr;
    return &*found;
  }

  /// Empty if the config was not tried here, or has failed.
  std::optional<double> time_of(std::size_t config) const {
    const timing* found = find(config);
    if (found == nullptr) return std::nullopt;
    return found->time_ms;
  }
};

struct timed_config {
  /// The values of its parameters, as numbers.
  std::vector<double> values;
  int blocks_per_sm = 0;  // 0 if it is not known
};

struct timings {
  std::vector<timed_size> sizes;  // sorted for the learner, and in their `spread_order` during a table's search
  std::vector<timed_config> configs;
  int sms = 0;  // the device's number of SMs; 0 if it is not known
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

  /// Whether the siblings are worth learning from. A member with many sizes of its own gains little from them.
  bool helps(std::size_t own_sizes) const { return !siblings.empty() && own_sizes <= 64; }
};

/// Infinite for a failure.
inline double loss_of(std::optional<double> time_ms, double best_ms) {
  if (!time_ms) return HUGE_VAL;
  return std::min(most_loss, std::log(*time_ms / best_ms));
}

/// Asserts what the learner relies on.
inline void assert_well_formed(const timings& given) {
  WARPTUNE_ASSERT(!given.sizes.empty() && !given.configs.empty(), "timings have at least one size and one config");
  for (const timed_size& each : given.sizes) {
    const auto disorder = std::ranges::adjacent_find(each.timings, std::greater_equal{}, &timing::config);
    WARPTUNE_ASSERT(disorder == each.timings.end(), "a size's timings are in order of config, with one for each");
    WARPTUNE_ASSERT(each.timings.empty() || each.timings.back().config < given.configs.size(),
                    "every timing is of a known config");
  }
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
