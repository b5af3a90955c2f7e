#include <warptune/detail/engine/timed_replay.hpp>

#include "../support/scratch.hpp"

namespace replaying {

/// A recorded space of one parameter.
class recording {
 public:
  explicit recording(const std::vector<launch_times>& configs) {
    for (const launch_times& launches : configs) {
      measurement& made = results_.emplace_back();
      made.config = {{"id", static_cast<std::int64_t>(results_.size())}};
      made.result.measured_ms = median(launches);
      made.result.samples_ms = launches;
      run_.push_back(&made);
    }
    space_.emplace(run_);
  }

  timed_replay swept(std::size_t devices = 1) const {
    timed_replay replay(*space_, {.jobs = 4, .fixed_seconds = 1, .each_seconds = 0.01, .devices = devices});
    for (std::uint64_t seed = 1; seed <= 3; ++seed) replay.add_run({.strategy = "exhaustive"}, {}, seed);
    return replay;
  }

 private:
  std::deque<measurement> results_;
  run_results run_;
  std::optional<recorded_space> space_;
};

std::vector<launch_times> steady_configs(double fastest_ms) {
  std::vector<launch_times> configs;
  configs.reserve(60);
  for (int i = 0; i < 60; ++i) configs.emplace_back(12, fastest_ms * (1 + 0.05 * i));
  return configs;
}

TEST_CASE("a config that leads by lucky launches has not arrived") {
  std::vector<launch_times> configs = steady_configs(10);
  configs.push_back({5, 5, 5, 5, 5, 20, 20, 20, 20, 20, 20, 20});
  const recording lucky(configs);
  const timed_replay replay = lucky.swept();
  CHECK(replay.best_ms() == 10);
  CHECK(replay.mean_at(HUGE_VAL) == Approx(0.5));
}

TEST_CASE("the header comes after the workers' starts, confirming and validating") {
  const recording space(steady_configs(100));
  const timed_replay replay = space.swept();
  const double near_best = replay.seconds_to(0.99).value();
  CHECK(replay.header_after(near_best).fraction > 0.99);
  const double starts = 6 * 1e-3 * worker_costs::start_ms;
  const double confirming = confirmation_rules::least_rounds * (0.1 + 0.25);
  CHECK(replay.header_after(near_best).seconds > near_best + starts + confirming + 1.5);
  CHECK(space.swept(8).seconds_to(0.99).value() < near_best / 2);
}

}  // namespace replaying
