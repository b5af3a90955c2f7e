#include <warptune/detail/measure/confirmation.hpp>
#include <warptune/detail/tuning/finalists.hpp>

#include "../support/scratch.hpp"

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
}

TEST_CASE("a fast config that met noise is still a finalist") {
  std::map<row, outcome> known;
  for (std::int64_t i = 0; i < 20; ++i) known[{i}].measured_ms = 10;
  known[{20}] = failed(status::unstable, "noise");
  known[{20}].measured_ms = 1;
  known[{21}] = failed(status::unstable, "the timer reads zero");
  const std::vector<row> finalists = finalists_of(known);
  CHECK(finalists.front() == row{20});
  CHECK(std::ranges::count(finalists, row{21}) == 0);
}
