// The second measurement, which keeps a lucky candidate from winning.
#pragma once

#include <functional>
#include <numeric>

#include <warptune/detail/measure/sampling.hpp>
#include <warptune/detail/records/statistics.hpp>
#include <warptune/detail/support/random.hpp>

namespace warptune::detail {

/// For each entrant, its time in each round. One that was dropped has only the first rounds.
using round_times = std::vector<std::vector<double>>;

struct confirmation_rules {
  static constexpr std::size_t least_rounds = 10;
  static constexpr std::size_t most_rounds = 120;
  static constexpr double budget_ms = 2000;
  static constexpr double tight = 0.005;
  static constexpr double false_win_chance = 0.01;
  static constexpr double usual_least_gain = 0.02;
  static constexpr double cheap_round_ms = 2;  // dropping a finalist from such rounds would save nothing
};

struct round_limits {
  std::size_t least = confirmation_rules::least_rounds;
  std::size_t most = confirmation_rules::most_rounds;
  double budget_ms = confirmation_rules::budget_ms;
  bool until_settled = true;  // drops finalists that fall behind, and ends as soon as the speed-ups are known well
  bool probed = false;        // the speed of the machine is noted beside each sample
  bool whole_device = false;  // a candidate needs the whole device timed
  /// The first so many entrants are never dropped: the default config, any heuristic's, and the one to beat.
  std::size_t kept = 2;
};

/// Whether a finalist is slower than another in every round so far, by more than either varies, or else by a sign test.
inline bool has_fallen_behind(const std::vector<double>& own, const std::vector<double>& other) {
  if (own.size() >= 3 && std::ranges::min(own) > std::ranges::max(other)) return true;
  return paired_speedup(own, other, 0.01).low > 1;
}

/// Removes from `running` the challengers that have fallen behind the fastest of the first `configs` entrants.
inline void drop_fallen_behind(std::vector<std::size_t>& running, const round_times& times, std::size_t kept,
                               std::size_t configs) {
  // The default config may be one that cannot win.
  const auto rank = [&](std::size_t each) { return each > 0 && each < configs ? median(times[each]) : infinity; };
  const std::size_t leader = std::ranges::min(running, {}, rank);
  std::erase_if(running, [&](std::size_t each) {
    return each >= kept && each < configs && has_fallen_behind(times[each], times[leader]);
  });
}

/// Times every entrant once in each round, in a new random order, so that drift falls on all alike. The first `configs`
/// entrants are finalists, and the others baselines.
inline round_times interleave(std::size_t entrants, std::size_t configs, const std::function<sample(std::size_t)>& next,
                              std::uint64_t seed, const round_limits& limits = {}) {
  round_times times(entrants);
  std::vector<std::size_t> running(entrants);
  std::iota(running.begin(), running.end(), 0);
  random_source random(seed);
  // The interval that has to settle is the strict one of pick_winner, which in few rounds one outlier can spoil.
  const double tail = confirmation_rules::false_win_chance / static_cast<double>(entrants);
  const auto settled = [&](std::size_t each) {
    return paired_speedup(times[0], times[each], tail).relative_error() <= confirmation_rules::tight;
  };
  // In fewer rounds than these, even a challenger that won them all would not pass the sign test.
  const auto decisive = static_cast<std::size_t>(std::ceil(-std::log2(tail)));
  const std::size_t least = limits.until_settled ? std::max(limits.least, decisive) : limits.least;
  std::vector<double> spent_ms(entrants);
  for (std::size_t round = 1; round <= limits.most; ++round) {
    random.shuffle(running);
    for (const std::size_t entrant : running) {
      const sample taken = next(entrant);
      times[entrant].push_back(taken.time_ms);
      spent_ms[entrant] += taken.cost_ms;
    }
    double mean_spent_ms = 0;
    for (const std::size_t entrant : running) mean_spent_ms += spent_ms[entrant] / static_cast<double>(running.size());
    // As if all still ran: what dropping saves does not go into more rounds of the others.
    const double whole_ms = mean_spent_ms * static_cast<double>(entrants);
    const bool costly = whole_ms > confirmation_rules::cheap_round_ms * static_cast<double>(round);
    if (limits.until_settled && costly) drop_fallen_behind(running, times, limits.kept, configs);
    if (round < least) continue;
    if (whole_ms >= limits.budget_ms || (limits.until_settled && std::ranges::all_of(running, settled))) break;
  }
  return times;
}

/// An entrant's time over all rounds. That of a dropped one follows from its ratio to `whole`, which ran in all of
/// them, since the device may have drifted after it left.
inline double time_over_all_rounds(const std::vector<double>& own, const std::vector<double>& whole) {
  return own.size() == whole.size() ? median(own) : median(whole) * paired_speedup(own, whole).value;
}

/// The winner among the first `configs` entrants. A challenger must beat `incumbent` by at least `least_gain`, and by
/// more than chance would give any of the challengers. Those that were dropped count among them, and cannot win, so
/// dropping leaves the chance of a false win as it is.
inline std::size_t pick_winner(const round_times& times, std::size_t configs, std::size_t incumbent,
                               double least_gain) {
  const double tail = confirmation_rules::false_win_chance / static_cast<double>(std::max<std::size_t>(configs, 2) - 1);
  std::size_t winner = incumbent;
  double best = 1 + least_gain;
  for (std::size_t challenger = 0; challenger < configs; ++challenger) {
    if (times[challenger].size() < times[incumbent].size()) continue;
    const estimate gain = paired_speedup(times[incumbent], times[challenger], tail);
    if (gain.low > 1 && gain.value > best) {
      winner = challenger;
      best = gain.value;
    }
  }
  return winner;
}

}  // namespace warptune::detail
