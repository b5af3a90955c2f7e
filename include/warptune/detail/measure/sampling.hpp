// Decides how many samples a candidate gets.
#pragma once

#include <functional>
#include <numeric>

#include <warptune/detail/records/outcome.hpp>
#include <warptune/detail/records/statistics.hpp>
#include <warptune/detail/support/format.hpp>

namespace warptune::detail {

/// The time of one launch, and the device time that it took to learn it.
struct sample {
  double time_ms = 0;
  double cost_ms = 0;
};

struct sampling_rules {
  static constexpr std::size_t least_samples = 6;  // the fewest that give a 95% interval
  static constexpr std::size_t most_samples = 100;
  static constexpr double budget_ms = 40;  // the finalists get far more when they are confirmed
  static constexpr double long_ms = 1;
  static constexpr double tight = 0.01;
  static constexpr double unstable = 0.25;
};

/// Whether even the fastest of `count` samples shows a clear loser. Fewer samples need a wider margin.
inline bool clearly_loses(double fastest_ms, std::size_t count, double best_ms) {
  if (best_ms <= 0) return false;
  return (count >= 2 && fastest_ms > 4 * best_ms) || (count >= 3 && fastest_ms > 2 * best_ms) ||
         fastest_ms > 30 * best_ms + 100;
}

/// Long samples even out their own noise, and are what a search spends its time on, so a narrower margin will do. The
/// launch that was checked, which took at most `checked_ms`, counts as one more.
inline bool loses_at_length(double fastest_ms, std::size_t count, double checked_ms, double best_ms) {
  const auto beyond = [&](double margin, std::size_t looks) {
    return fastest_ms > margin * best_ms && count + (checked_ms > margin * best_ms ? 1 : 0) >= looks;
  };
  return best_ms > 0 && fastest_ms >= sampling_rules::long_ms && (beyond(1.6, 2) || beyond(1.3, 4));
}

/// Whether one launch, by its processor time, needs no second look.
inline bool loses_by_far(double busy_ms, double best_ms) { return best_ms > 0 && busy_ms > 3 * best_ms + 2; }

inline outcome abandoned(std::vector<double> samples_ms, double best_ms) {
  outcome result;
  result.state = status::abandoned;
  result.time_ms = median(samples_ms);
  result.samples_ms = std::move(samples_ms);
  result.reason = fmt::format("{:.1f} times as slow as the best so far", result.time_ms / best_ms);
  return result;
}

/// Samples until the median is tight, the candidate clearly loses to `best_ms` (0 for none), or the budget is spent.
inline outcome take_samples(const std::function<sample()>& next, double best_ms, double checked_ms = 0) {
  outcome result;
  std::vector<double>& times = result.samples_ms;
  estimate time;
  for (double spent_ms = 0; times.size() < sampling_rules::most_samples;) {
    const sample taken = next();
    times.push_back(taken.time_ms);
    spent_ms += taken.cost_ms;
    time = median_estimate(times);
    result.time_ms = time.value;
    const double fastest = *std::min_element(times.begin(), times.end());
    if (clearly_loses(fastest, times.size(), best_ms) || loses_at_length(fastest, times.size(), checked_ms, best_ms)) {
      return abandoned(times, best_ms);
    }
    if (times.size() < sampling_rules::least_samples) continue;
    const bool out_of_the_race = best_ms > 0 && fastest > 1.25 * best_ms;
    if (time.relative_error() <= (out_of_the_race ? sampling_rules::unstable : sampling_rules::tight)) break;
    // One outlier among a slow kernel's few samples must not condemn it, so a wide interval earns more of them.
    const bool doubtful = time.relative_error() > sampling_rules::unstable && times.size() < 15;
    if (spent_ms >= sampling_rules::budget_ms && !doubtful) break;
  }
  if (time.relative_error() > sampling_rules::unstable) {
    result.state = status::unstable;
    result.reason = time.bounded() ? fmt::format("the median of {} samples lies anywhere from {} to {}", times.size(),
                                                 time_text(time.low), time_text(time.high))
                                   : "the timer reads zero";
  }
  return result;
}

}  // namespace warptune::detail
