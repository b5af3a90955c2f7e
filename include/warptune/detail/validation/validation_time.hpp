// How much time a validation gets for what it need not always check.
#pragma once

#include <algorithm>
#include <cstddef>

namespace warptune::detail {

/// For the sizes of one of `configs`, if finding them took `run_seconds`.
inline double validation_seconds(double run_seconds, std::size_t configs) {
  constexpr double share_of_run = 0.04;
  constexpr double least_for_all = 1.5;
  constexpr double least_each = 0.5;
  return std::max(least_each, std::max(least_for_all, share_of_run * run_seconds) / static_cast<double>(configs));
}

/// For its launches in a row. A launch that takes a millisecond with its check gets them all, however little time the
/// sizes have.
inline double repeat_seconds(double size_seconds) { return std::max(0.4, size_seconds / 2); }

}  // namespace warptune::detail
