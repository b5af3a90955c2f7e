// The ratio of two results' times, with bounds for the noise within each run.
#pragma once

#include <numeric>

#include <warptune/detail/report/metrics.hpp>

namespace warptune::detail {

struct rank_rules {
  static constexpr double weakest_level = 0.02;  // samples that cannot even reach this are too few for the test
};

/// The chance of each value of Mann and Whitney's U for samples of `m` and `n`: the coefficients of a q-binomial.
inline std::vector<double> rank_chances(std::size_t m, std::size_t n) {
  std::vector<double> chances(m * n + 1);
  chances[0] = 1;
  for (std::size_t i = 1; i <= m; ++i) {
    for (std::size_t u = chances.size(); u-- > n + i;) chances[u] -= chances[u - n - i];
    for (std::size_t u = i; u < chances.size(); ++u) chances[u] += chances[u - i];
    for (double& each : chances) each *= static_cast<double>(i) / static_cast<double>(n + i);
  }
  return chances;
}

/// The largest U whose chance is at most `level`, or nothing if the samples are too few. Where they cannot reach that
/// level but nearly so, the three most extreme orders count.
inline std::optional<std::size_t> critical_rank(std::size_t m, std::size_t n, double level) {
  const auto pairs = static_cast<double>(m * n);
  if (m * n > 400 && std::min(m, n) > 8)
    return static_cast<std::size_t>(
        std::max(0.0, pairs / 2 - normal_quantile(level) * std::sqrt(pairs * static_cast<double>(m + n + 1) / 12)));
  const std::vector<double> chances = rank_chances(std::min(m, n), std::max(m, n));
  level = std::max(level, std::min(4.01 * chances[0], rank_rules::weakest_level));
  std::optional<std::size_t> found;
  double sum = 0;
  for (std::size_t u = 0; u < chances.size() && (sum += chances[u]) <= level; ++u) found = u;
  return found;
}

/// The positive samples, in order.
inline std::vector<double> usable_samples(const benchmark& result) {
  std::vector<double> all = result.result.samples_ms;
  std::erase_if(all, [](double each) { return each <= 0; });
  std::sort(all.begin(), all.end());
  return all;
}

/// The ratio that has `rank` others below it, of those of each new time to each old one. Both lists are in order. It
/// bisects the ratios' range, since two runs of 100,000 samples have too many to list.
inline double ranked_ratio(const std::vector<double>& old_times, const std::vector<double>& new_times,
                           std::size_t rank) {
  double low = new_times.front() / old_times.back();
  double high = new_times.back() / old_times.front();
  while (low < high) {
    const double middle = std::min(std::midpoint(low, high), std::nextafter(high, low));
    std::size_t up_to_middle = 0;
    double nearest_below = low;
    double nearest_above = high;
    std::size_t next = 0;
    for (const double old_time : old_times) {
      while (next < new_times.size() && new_times[next] / old_time <= middle) ++next;
      up_to_middle += next;
      if (next > 0) nearest_below = std::max(nearest_below, new_times[next - 1] / old_time);
      if (next < new_times.size()) nearest_above = std::min(nearest_above, new_times[next] / old_time);
    }
    if (up_to_middle > rank) {
      high = nearest_below;
    } else {
      low = nearest_above;
    }
  }
  return low;
}

/// The new time over the old, with a lower bound at the level `level` and an upper one at 2.5%. Unbounded if the
/// samples are too few.
inline estimate ratio_estimate(const benchmark& before, const benchmark& after, double level) {
  const double ratio = after.result.time_ms() / before.result.time_ms();
  const std::vector<double> old_times = usable_samples(before);
  const std::vector<double> new_times = usable_samples(after);
  if (old_times.size() > 1 && new_times.size() > 1) {
    const auto strict = critical_rank(old_times.size(), new_times.size(), level);
    if (!strict) return {ratio};
    // The rank test rejects exactly the shifts outside these order statistics of the pairs' ratios.
    const std::size_t pairs = old_times.size() * new_times.size();
    const auto ranked = [&](std::size_t rank) { return ranked_ratio(old_times, new_times, rank); };
    const std::size_t loose = critical_rank(old_times.size(), new_times.size(), 0.025).value_or(0);
    return {ranked(pairs / 2), ranked(*strict), ranked(pairs - 1 - loose)};
  }
  const latency a = latency_of(before);
  const latency b = latency_of(after);
  if (a.samples < 5 || b.samples < 5) return {ratio};
  const double spread = std::sqrt(a.noise * a.noise / static_cast<double>(a.samples) +
                                  b.noise * b.noise / static_cast<double>(b.samples));
  const std::int64_t fewer = std::min(a.samples, b.samples);
  return {.value = ratio,
          .low = ratio * std::exp(-student_quantile(level, fewer) * spread),
          .high = ratio * std::exp(student_quantile(0.025, fewer) * spread)};
}

}  // namespace warptune::detail
