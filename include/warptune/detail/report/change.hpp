// Decides whether a result has become slower, from a rank test and the smallest change that matters.
#pragma once

#include <warptune/detail/report/metrics.hpp>

namespace warptune::detail {

/// In rising order of concern.
enum class verdict : std::uint8_t { pass, inconclusive, missing, fail };

inline std::string_view name_of(verdict value) {
  constexpr std::string_view names[] = {"pass", "inconclusive", "missing", "fail"};
  return names[static_cast<std::size_t>(value)];
}

struct change_rules {
  static constexpr double default_least = 0.05;
  static constexpr double false_alarm = 0.01;    // for a whole suite
  static constexpr double weakest_level = 0.02;  // samples that cannot even reach this are too few for the test
  static constexpr double untested_margin = 0.25;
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
  level = std::max(level, std::min(4.01 * chances[0], change_rules::weakest_level));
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
  if (all.size() <= change_rules::most_samples) return all;
  std::vector<double> kept(change_rules::most_samples);
  for (std::size_t i = 0; i < kept.size(); ++i) kept[i] = all[(2 * i + 1) * all.size() / (2 * kept.size())];
  return kept;
}

/// The new time over the old, with a lower bound at the level `level` and an upper one at 2.5%. Unbounded if the
/// samples are too few.
inline estimate ratio_estimate(const benchmark& before, const benchmark& after, double level) {
  const double ratio = after.result.time_ms / before.result.time_ms;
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

struct change_verdict {
  verdict state = verdict::pass;
  std::string reason;
};

/// With too few samples for a test, only a wide gap between all of them counts, and a lone sample never does.
inline change_verdict judge_untested(const benchmark& before, const benchmark& after, double least) {
  const auto range = [](const benchmark& each) {
    std::vector<double> all = usable_samples(each);
    if (all.empty()) all = {each.result.time_ms};
    return std::pair(all.front(), all.back());
  };
  if (after.result.time_ms <= (1 + least) * before.result.time_ms) return {};
  const bool lone = before.result.samples_ms.size() == 1 || after.result.samples_ms.size() == 1;
  if (!lone && range(after).first > (1 + std::max(least, change_rules::untested_margin)) * range(before).second)
    return {verdict::fail, "slower by far, though the samples are too few for a rank test"};
  return {verdict::inconclusive, "the samples are too few for a rank test"};
}

/// Both results are timed. `suite` is the number of results that share the chance of a false alarm.
inline change_verdict judge_change(const benchmark& before, const benchmark& after, double least, std::size_t suite) {
  const estimate ratio =
      ratio_estimate(before, after, change_rules::false_alarm / static_cast<double>(std::max<std::size_t>(suite, 1)));
  change_verdict made{verdict::inconclusive, "too noisy to tell"};
  if (!ratio.bounded()) {
    made = judge_untested(before, after, least);
  } else if (ratio.low > 1 && ratio.value > 1 + least && after.result.time_ms > before.result.time_ms) {
    made = {verdict::fail, fmt::format("slower by over {}", percent_text(100 * least))};
  } else if (ratio.high <= 1 + least) {
    made = {};
  } else if (ratio.low > 1) {
    made.reason = fmt::format("slower, but perhaps by under {}", percent_text(100 * least));
  }
  if (made.state == verdict::fail && !after.throttled.empty() && before.throttled.empty())
    return {verdict::inconclusive, "slower, but the clocks were throttled: " + after.throttled};
  return made;
}

}  // namespace warptune::detail
