// A problem as keys, which match exactly, and sizes, and the distance between two problems.
#pragma once

#include <cmath>

#include <warptune/detail/records/fields.hpp>
#include <warptune/detail/records/size_rule.hpp>

namespace warptune::detail {

using log_row = std::vector<double>;

/// A size of 0 is often a flag that is off, so it lies far from 1.
inline log_row log_sizes(const size_row& sizes) {
  constexpr double log_of_zero = -8;
  log_row logs;
  logs.reserve(sizes.size());
  for (const std::int64_t each : sizes) logs.push_back(each > 0 ? std::log2(static_cast<double>(each)) : log_of_zero);
  return logs;
}

/// In octaves.
inline double distance_between(const log_row& a, const log_row& b) {
  double squares = 0;
  for (std::size_t i = 0; i < a.size(); ++i) squares += (a[i] - b[i]) * (a[i] - b[i]);
  return std::sqrt(squares);
}

struct problem_key {
  fields keys;
  fields sizes;
};

/// In octaves. A key that differs counts as one octave, and so does a key or a size that `other` lacks.
inline double distance_between(const problem_key& own, const problem_key& other) {
  size_row own_sizes;
  size_row other_sizes;
  double mismatches = 0;
  for (const field& each : own.keys) {
    const scalar* value = find_field(other.keys, each.name);
    if (value == nullptr || scalar_key(*value) != scalar_key(each.value)) ++mismatches;
  }
  for (const field& each : own.sizes) {
    if (const scalar* value = find_field(other.sizes, each.name)) {
      own_sizes.push_back(std::get<std::int64_t>(each.value));
      other_sizes.push_back(std::get<std::int64_t>(*value));
    } else {
      ++mismatches;
    }
  }
  return std::hypot(distance_between(log_sizes(own_sizes), log_sizes(other_sizes)), std::sqrt(mismatches));
}

}  // namespace warptune::detail
