#include <warptune/detail/measure/confirmation.hpp>

#include "../support/scratch.hpp"

namespace confirming {

/// How many of 200 noisy confirmations the last of nine challengers wins, or, if it is no faster, any challenger.
int challenger_wins(double speedup) {
  int wins = 0;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    random_source random(seed);
    double drift = 30;
    const auto next = [&](std::size_t subject) {
      drift *= 0.999;
      const double time =
          drift * (1 + 0.1 * random.unit()) * (random.unit() < 0.05 ? 3 : 1) / (subject == 9 ? speedup : 1);
      return sample{time, time / 5};
    };
    const std::size_t winner = pick_winner(interleave(10, 10, next, seed), 10, 0, 0.02);
    wins += (speedup > 1 ? winner == 9 : winner != 0) ? 1 : 0;
  }
  return wins;
}

round_times steady(const std::vector<double>& times_ms, std::size_t configs, const round_limits& limits = {}) {
  const auto next = [&](std::size_t subject) { return sample{times_ms[subject], times_ms[subject]}; };
  return interleave(times_ms.size(), configs, next, 1, limits);
}

std::vector<std::size_t> rounds_of(const round_times& times) {
  std::vector<std::size_t> rounds(times.size());
  std::ranges::transform(times, rounds.begin(), &std::vector<double>::size);
  return rounds;
}

TEST_CASE("one interrupted sample does not cost a steady challenger its win") {
  int taken = 0;
  const auto next = [&](std::size_t subject) { return sample{subject != 7 ? 1.1 : ++taken == 3 ? 5.0 : 1.0, 1}; };
  CHECK(pick_winner(interleave(8, 8, next, 1), 8, 0, 0.02) == 7);
}

TEST_CASE("under noise and drift, equals do not win and a real gain does") {
  CHECK(challenger_wins(1) <= 2);
  CHECK(challenger_wins(1.1) >= 198);
}

TEST_CASE("finalists that fall behind are dropped, but never the default config, the incumbent or a baseline") {
  const round_times times = steady({30, 20, 11, 10, 12, 40}, 5);
  CHECK(rounds_of(times) == std::vector<std::size_t>{10, 10, 3, 10, 3, 10});
  CHECK(pick_winner(times, 5, 1, 0.02) == 3);
}

TEST_CASE("many challengers get the rounds that the sign test needs, however long those take") {
  std::vector<double> times_ms(40, 500);
  times_ms.back() = 400;
  CHECK(pick_winner(steady(times_ms, 40), 40, 0, 0.02) == 39);
}

TEST_CASE("cheap rounds and benchmarks drop nobody") {
  CHECK(rounds_of(steady({0.3, 0.2, 0.11, 0.1}, 4)) == std::vector<std::size_t>(4, 10));
  CHECK(rounds_of(steady({30, 20, 11, 10}, 4, {.most = 12, .until_settled = false})) ==
        std::vector<std::size_t>(4, 12));
}

TEST_CASE("a dropped finalist cannot win, and its time follows the drift that it missed") {
  const std::vector<double> slowing = {10, 10, 10, 20, 20, 20, 20, 20, 20, 20, 20, 20, 20, 20, 20};
  CHECK(time_over_all_rounds({11, 11, 11}, slowing) == Approx(22));
  CHECK(pick_winner({slowing, std::vector<double>(14, 1)}, 2, 0, 0.02) == 0);
}

}  // namespace confirming
