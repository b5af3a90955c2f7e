#include <warptune/detail/report/rank_test.hpp>

#include "../support/scratch.hpp"

TEST_CASE("the interval of a median has the binomial's ranks up to the limit of samples") {
  const auto [count, rank] = GENERATE(table<std::size_t, double>({{6, 1}, {100, 40}, {1075, 505}, {100'000, 49'690}}));
  std::vector<double> values(count);
  std::iota(values.begin(), values.end(), 1.0);
  const estimate found = median_estimate(values);
  CHECK(found.low == rank);
  CHECK(found.high == static_cast<double>(count + 1) - rank);
}

TEST_CASE("a mean of few samples has Student's interval") {
  const auto [samples, quantile] =
      GENERATE(table<std::int64_t, double>({{2, 12.706}, {3, 4.303}, {6, 2.571}, {31, 2.042}, {1001, 1.962}}));
  benchmark result;
  result.result.measured_ms = 1;
  result.summarized = samples;
  result.noise = 0.01 * std::sqrt(static_cast<double>(samples));
  CHECK(100 * (latency_of(result).median_ms.high - 1) == Approx(quantile).margin(0.001));
}

TEST_CASE("a ranked ratio is that which sorting all pairs would give") {
  random_source random(3);
  const auto draw = [&] {
    std::vector<double> times(2 + random.below(12));
    for (double& each : times) each = 1 + static_cast<double>(random.below(20)) / 7;
    std::ranges::sort(times);
    return times;
  };
  for (int round = 0; round < 20; ++round) {
    const std::vector<double> before = draw();
    const std::vector<double> after = draw();
    std::vector<double> ratios;
    std::vector<double> ranked;
    for (const double old_time : before) {
      for (const double new_time : after) {
        ranked.push_back(ranked_ratio(before, after, ratios.size()));
        ratios.push_back(new_time / old_time);
      }
    }
    std::ranges::sort(ratios);
    CHECK(ranked == ratios);
  }
}

TEST_CASE("the rank test uses all of 100,000 samples") {
  benchmark before;
  benchmark after;
  for (int i = 0; i < 100'000; ++i) {
    before.result.samples_ms.push_back(std::exp(i * 1e-5));
    after.result.samples_ms.push_back(1.01 * std::exp(i * 1e-5));
  }
  before.result.measured_ms = median(before.result.samples_ms);
  after.result.measured_ms = median(after.result.samples_ms);
  // The logarithms are uniform over a range of 1, so the shift has the standard error 1 / sqrt(6 * 100,000).
  const estimate ratio = ratio_estimate(before, after, 0.025);
  CHECK(std::log(ratio.low / 1.01) == Approx(-0.00253).margin(0.00003));
  CHECK(std::log(ratio.high / 1.01) == Approx(0.00253).margin(0.00003));
}
