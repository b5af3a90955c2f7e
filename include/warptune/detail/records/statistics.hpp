// Medians and their intervals. Times have heavy tails, so a distribution is assumed only where a file has
// kept no more than a mean and a deviation.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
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
  // The chance that exactly `outside` values lie below the median. It starts at 2^-count, so only its logarithm fits.
  double log_term = -static_cast<double>(count) * std::numbers::ln2;
  double chance = std::ldexp(1.0, -static_cast<int>(count));
  for (std::size_t outside = 0; outside < count / 2 && chance <= tail; ++outside) {
    result.low = values[outside];
    result.high = values[count - 1 - outside];
    log_term += std::log(static_cast<double>(count - outside) / static_cast<double>(outside + 1));
    chance += std::exp(log_term);
  }
  return result;
}

/// Where `chance_above`, which falls from 0.5 at 0, has come down to `tail`.
template <class Chance>
double quantile_of(Chance chance_above, double tail) {
  double low = 0;
  double high = 1;
  while (chance_above(high) > tail && high < 1e9) high *= 2;
  for (int step = 0; step < 30; ++step) {
    const double middle = (low + high) / 2;
    if (chance_above(middle) > tail) {
      low = middle;
    } else {
      high = middle;
    }
  }
  return low;
}

/// How many standard deviations a normal variable passes with the chance `tail`.
inline double normal_quantile(double tail) {
  return quantile_of([](double z) { return std::erfc(z / std::numbers::sqrt2) / 2; }, tail);
}

/// The chance that Student's t passes `t`, by the finite series for whole degrees of freedom.
inline double student_tail(double t, std::int64_t degrees) {
  const double angle = std::atan(t / std::sqrt(static_cast<double>(degrees)));
  const double cosine = std::cos(angle);
  const bool is_odd = degrees % 2 == 1;
  double term = is_odd ? cosine : 1;
  double sum = 0;
  for (std::int64_t power = degrees % 2; power + 2 <= degrees; power += 2) {
    sum += term;
    term *= cosine * cosine * static_cast<double>(power + 1) / static_cast<double>(power + 2);
  }
  double within = std::sin(angle) * sum;
  if (is_odd) within = (within + angle) * 2 / std::numbers::pi;
  return (1 - within) / 2;
}

/// How many standard errors the mean of `samples` passes with the chance `tail`, if their deviation is their own.
inline double student_quantile(double tail, std::int64_t samples) {
  const std::int64_t degrees = samples - 1;
  if (degrees <= 200) return quantile_of([=](double t) { return student_tail(t, degrees); }, tail);
  const double z = normal_quantile(tail);
  return z + (z * z * z + z) / (4 * static_cast<double>(degrees));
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
