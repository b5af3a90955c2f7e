// Medians and their intervals. Times have heavy tails, so nothing here assumes a distribution.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace warptune::detail {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

struct estimate {
  double value = 1;
  double low = 0;
  double high = infinity;

  bool bounded() const { return low > 0 && std::isfinite(high); }
  double relative_error() const { return bounded() ? (high - low) / 2 / value : infinity; }
};

/// How the times of the machine's probe are read.
struct drift_rules {
  static constexpr double calm = 1.08;     // a probe this much over the fastest has met other work, or a lower clock
  static constexpr double drifted = 1.12;  // between two runs
  static constexpr std::size_t least_calm = 6;
};

inline double median(std::vector<double> values) {
  if (values.empty()) return 0;
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

/// The median of positive values, between order statistics that each miss it with a chance of at most `tail`.
/// Too few values give no bounds at all.
inline estimate median_estimate(std::vector<double> values, double tail = 0.025) {
  std::sort(values.begin(), values.end());
  const std::size_t count = values.size();
  estimate result{median(values)};
  double term = std::pow(0.5, static_cast<double>(count));
  double chance = term;
  for (std::size_t outside = 0; outside < count / 2 && chance <= tail; ++outside) {
    result.low = values[outside];
    result.high = values[count - 1 - outside];
    term *= static_cast<double>(count - outside) / static_cast<double>(outside + 1);
    chance += term;
  }
  return result;
}

/// How many times faster `after` is than `before`, from samples taken in pairs. Pairs with a zero say nothing.
inline estimate paired_speedup(const std::vector<double>& before, const std::vector<double>& after,
                               double tail = 0.025) {
  std::vector<double> ratios;
  for (std::size_t i = 0; i < std::min(before.size(), after.size()); ++i) {
    if (before[i] > 0 && after[i] > 0) ratios.push_back(before[i] / after[i]);
  }
  return ratios.empty() ? estimate{} : median_estimate(std::move(ratios), tail);
}

}  // namespace warptune::detail
