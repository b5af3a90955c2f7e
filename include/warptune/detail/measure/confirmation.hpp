// The second measurement, which keeps a lucky candidate from winning.
#pragma once

#include <warptune/detail/measure/sampling.hpp>
#include <warptune/detail/support/random.hpp>

namespace warptune::detail {

/// For each entrant, its time in each round.
using round_times = std::vector<std::vector<double>>;

struct confirmation_rules {
  static constexpr std::size_t least_rounds = 12;  // enough for the sign test below with 40 challengers
  static constexpr std::size_t most_rounds = 120;
  static constexpr double budget_ms = 2000;
  static constexpr double tight = 0.005;
  static constexpr double false_win_chance = 0.01;
};

struct round_limits {
  std::size_t least = confirmation_rules::least_rounds;
  std::size_t most = confirmation_rules::most_rounds;
  double budget_ms = confirmation_rules::budget_ms;
  bool until_settled = true;  // ends as soon as the speed-ups are known well
  bool probed = false;        // the speed of the machine is noted beside each sample
  bool whole_device = false;  // a candidate needs the whole device timed
};

/// Times every entrant once in each round, in a new random order, so that drift falls on all alike.
inline round_times interleave(std::size_t entrants, const std::function<sample(std::size_t)>& next, std::uint64_t seed,
                              const round_limits& limits = {}) {
  round_times times(entrants);
  std::vector<std::size_t> order(entrants);
  std::iota(order.begin(), order.end(), 0);
  random_source random(seed);
  double spent_ms = 0;
  for (std::size_t round = 1; round <= limits.most; ++round) {
    random.shuffle(order);
    for (const std::size_t entrant : order) {
      const sample taken = next(entrant);
      times[entrant].push_back(taken.time_ms);
      spent_ms += taken.cost_ms;
    }
    // The interval that has to settle is the strict one of pick_winner, which in few rounds one outlier can spoil.
    const double tail = confirmation_rules::false_win_chance / static_cast<double>(entrants);
    const auto settled = [&](const auto& each) {
      return paired_speedup(times[0], each, tail).relative_error() <= confirmation_rules::tight;
    };
    if (round >= limits.least &&
        (spent_ms >= limits.budget_ms || (limits.until_settled && std::all_of(times.begin(), times.end(), settled)))) {
      break;
    }
  }
  return times;
}

/// The winner among the first `configs` entrants. A challenger must beat `incumbent` by at least `least_gain`, and by
/// more than chance would give any of the challengers.
inline std::size_t pick_winner(const round_times& times, std::size_t configs, std::size_t incumbent,
                               double least_gain) {
  const double tail = confirmation_rules::false_win_chance / static_cast<double>(std::max<std::size_t>(configs, 2) - 1);
  std::size_t winner = incumbent;
  double best = 1 + least_gain;
  for (std::size_t challenger = 0; challenger < configs; ++challenger) {
    const estimate gain = paired_speedup(times[incumbent], times[challenger], tail);
    if (gain.low > 1 && gain.value > best) {
      winner = challenger;
      best = gain.value;
    }
  }
  return winner;
}

}  // namespace warptune::detail
