#include <warptune/detail/measure/confirmation.hpp>
#include <warptune/detail/tuning/finalists.hpp>

#include "../support/scratch.hpp"

namespace {

outcome sampled(const std::function<double(int)>& time, double best_ms = 0) {
  int taken = 0;
  return take_samples(
      [&] {
        const double next = time(taken++);
        return sample{next, next};
      },
      best_ms);
}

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
    const std::size_t winner = pick_winner(interleave(10, next, seed), 10, 0, 0.02);
    wins += (speedup > 1 ? winner == 9 : winner != 0) ? 1 : 0;
  }
  return wins;
}

}  // namespace

TEST_CASE("the interval of a median holds the true one at least 95% of the time") {
  random_source random(5);
  int held = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::vector<double> values(6 + random.below(40));
    for (double& each : values) each = -std::log(random.unit());
    const estimate found = median_estimate(values);
    held += found.low <= std::log(2) && std::log(2) <= found.high ? 1 : 0;
  }
  CHECK(held >= 1900);
  CHECK(held < 1990);
}

TEST_CASE("a single sample or a time of zero gives no confidence") {
  CHECK_FALSE(median_estimate({1.0}).bounded());
  CHECK_FALSE(paired_speedup({1, 1}, {0, 0}).bounded());
  CHECK(pick_winner({{9.0}, {1.0}}, 2, 0, 0.02) == 0);
  CHECK(pick_winner({std::vector<double>(20, 1), std::vector<double>(20, 0)}, 2, 0, 0.02) == 0);
  const outcome zero = sampled([](int) { return 0.0; });
  CHECK(zero.state == status::unstable);
  CHECK(zero.reason == "the timer reads zero");
}

TEST_CASE("sampling stops as soon as the estimate is tight") {
  CHECK(sampled([](int) { return 1.0; }).samples_ms.size() == 6);
  const outcome noisy =
      sampled([](int i) { return 1 + 0.1 * unit_interval(random_bits(1, static_cast<std::uint64_t>(i))); });
  CHECK(noisy.state == status::ok);
  CHECK(noisy.samples_ms.size() > 15);
}

TEST_CASE("a candidate that is 100 times slower is abandoned after a sample or two") {
  CHECK(sampled([](int) { return 100.0; }, 1).samples_ms.size() == 2);
  const outcome slow = sampled([](int) { return 1000.0; }, 10);
  CHECK(slow.samples_ms.size() == 1);
  CHECK(slow.state == status::abandoned);
  CHECK(sampled([](int i) { return i == 0 ? 20.0 : 1.0; }, 1).state == status::ok);
}

TEST_CASE("samples that are all noise end in time, as unstable") {
  const outcome wild = sampled([](int i) { return i % 2 == 0 ? 1.0 : 5.0; });
  CHECK(wild.state == status::unstable);
  CHECK(wild.samples_ms.size() <= sampling_rules::most_samples);
  CHECK(sampled([](int i) { return i == 2 ? 500.0 : 50.0; }).state == status::ok);
}

TEST_CASE("one interrupted sample does not cost a steady challenger its win") {
  int taken = 0;
  const auto next = [&](std::size_t subject) { return sample{subject != 7 ? 1.1 : ++taken == 3 ? 5.0 : 1.0, 1}; };
  CHECK(pick_winner(interleave(8, next, 1), 8, 0, 0.02) == 7);
}

TEST_CASE("under noise and drift, equals do not win and a real gain does") {
  CHECK(challenger_wins(1) <= 2);
  CHECK(challenger_wins(1.1) >= 198);
}

TEST_CASE("a long launch that loses needs two looks, of which the checked launch may be one") {
  const auto samples = [](double time_ms, double checked_ms) {
    return take_samples([&] { return sample{time_ms, time_ms}; }, time_ms / 1.7, checked_ms).samples_ms.size();
  };
  CHECK(samples(20, 20) == 1);
  CHECK(samples(20, 12) == 2);
  CHECK(samples(0.02, 20) == 6);
}

TEST_CASE("a fast config that met noise is still a finalist") {
  std::map<row, outcome> known;
  for (std::int64_t i = 0; i < 20; ++i) known[{i}].time_ms = 10;
  known[{20}] = failed(status::unstable, "noise");
  known[{20}].time_ms = 1;
  known[{21}] = failed(status::unstable, "the timer reads zero");
  const std::vector<row> finalists = finalists_of(known);
  CHECK(finalists.front() == row{20});
  CHECK(std::ranges::count(finalists, row{21}) == 0);
}
