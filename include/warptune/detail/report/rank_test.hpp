// The ratio of two results' times, with bounds for the noise within each run.
#pragma once

#include <warptune/detail/report/metrics.hpp>

namespace warptune::detail {

struct rank_rules {
  static constexpr double weakest_level = 0.02;  // samples that cannot even reach this are too few for the test
  static constexpr std::size_t most_samples = 300;
};

/// How many standard deviations a normal variable passes with the chance `tail`.
inline double normal_quantile(double tail) {
  double low = 0;
  double high = 10;
  for (int step = 0; step < 30; ++step)
    (std::erfc((low + high) / std::sqrt(8.0)) / 2 > tail ? low : high) = (low + high) / 2;
  return low;
}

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

/// The positive samples. Of very many, evenly spaced ranks stand for all.
inline std::vector<double> usable_samples(const benchmark& result) {
  std::vector<double> all = result.result.samples_ms;
  std::erase_if(all, [](double each) { return each <= 0; });
  std::sort(all.begin(), all.end());
  if (all.size() <= rank_rules::most_samples) return all;
  std::vector<double> kept(rank_rules::most_samples);
  for (std::size_t i = 0; i < kept.size(); ++i) kept[i] = all[(2 * i + 1) * all.size() / (2 * kept.size())];
  return kept;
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
    std::vector<double> pairs;
    pairs.reserve(old_times.size() * new_times.size());
    for (const double old_time : old_times) {
      for (const double new_time : new_times) pairs.push_back(new_time / old_time);
    }
    const auto ranked = [&](std::size_t rank) {
      std::nth_element(pairs.begin(), pairs.begin() + static_cast<std::ptrdiff_t>(rank), pairs.end());
      return pairs[rank];
    };
    const std::size_t loose = critical_rank(old_times.size(), new_times.size(), 0.025).value_or(0);
    return {ranked(pairs.size() / 2), ranked(*strict), ranked(pairs.size() - 1 - loose)};
  }
  const latency a = latency_of(before);
  const latency b = latency_of(after);
  if (a.samples < 5 || b.samples < 5) return {ratio};
  const double spread = std::sqrt(a.noise * a.noise / static_cast<double>(a.samples) +
                                  b.noise * b.noise / static_cast<double>(b.samples));
  return {ratio, ratio * std::exp(-normal_quantile(level) * spread), ratio * std::exp(1.96 * spread)};
}

}  // namespace warptune::detail
