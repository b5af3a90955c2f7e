#include "../support/sample_results.hpp"

namespace {

/// Five processes of 24 samples. Other work makes the first `disturbed` of every ten take 1.5 times as long, and the
/// probe twice as long.
benchmark probed_result(double time_ms, int disturbed, std::mt19937& random, double probe_ms = 0.04) {
  benchmark made = noisy_result(1, time_ms, 0.005, 120, random);
  made.processes.assign(5, 24);
  for (int i = 0; i < 120; ++i) {
    const bool slow = i % 10 < disturbed;
    made.result.samples_ms[made.probe_ms.size()] *= slow ? 1.5 : 1;
    made.probe_ms.push_back(probe_ms * (slow ? 2 : 1));
  }
  made.result.measured_ms = median(made.result.samples_ms);
  return made;
}

/// Three processes, each at its own speed.
benchmark in_processes(const std::array<double, 3>& times, const char* subject = "tuned") {
  benchmark made = sample_result(1, 1);
  made.subject = subject;
  made.processes.assign(3, 10);
  for (std::size_t i = 0; i < 30; ++i) made.result.samples_ms[i] *= times[i / 10];
  made.result.measured_ms = median(made.result.samples_ms);
  return made;
}

benchmark at_commit(benchmark made, int day, const std::string& kernel = "copy") {
  made.where.kernel = kernel_id(kernel);
  made.commit = fmt::format("c{}", day);
  made.run = made.where.at = fmt::format("2026-01-{:02}T00:00:00.000000Z", day);
  return made;
}

}  // namespace

TEST_CASE("a busy machine is judged by the samples that the probe saw undisturbed") {
  std::mt19937 random(3);
  const benchmark quiet = probed_result(1, 0, random);
  CHECK(judge_change(quiet, probed_result(1, 8, random), 0.05, 1).state == verdict::pass);
  const change_verdict slower = judge_change(probed_result(1, 8, random), probed_result(1.1, 2, random), 0.05, 1);
  CHECK(slower.state == verdict::fail);
  CHECK(slower.after_ms / slower.before_ms == Approx(1.1).epsilon(0.01));
  CHECK_THAT(slower.reason, mentions("24 and 96 samples"));
}

TEST_CASE("a machine that has drifted gives no verdict either way, unless the change is far larger") {
  std::mt19937 random(4);
  const benchmark quiet = probed_result(1, 0, random);
  const auto against = [&](const benchmark& after) { return judge_change(quiet, after, 0.05, 1); };
  CHECK(against(probed_result(1, 10, random)).state == verdict::inconclusive);
  CHECK_THAT(against(probed_result(1.5, 0, random, 0.048)).reason, mentions("the machine has drifted"));
  CHECK(against(probed_result(1, 0, random, 0.03)).state == verdict::inconclusive);
  CHECK(against(probed_result(0.75, 0, random, 0.03)).state == verdict::pass);
  CHECK(against(probed_result(3, 0, random, 0.048)).state == verdict::fail);
}

TEST_CASE("processes that differ widen the doubt, and the default config beside a result narrows it") {
  const std::array<double, 3> was = {0.95, 1, 1.05};
  const std::array<double, 3> is = {1.14, 1.04, 1.09};
  CHECK(compared({in_processes(was)}, {in_processes(is)}) == "inconclusive");
  CHECK(compared({in_processes(was), in_processes(was, "default")}, {in_processes(is), in_processes(is, "default")}) ==
        "inconclusive inconclusive");
  CHECK(compared({in_processes(was), in_processes(was, "default")},
                 {in_processes(is), in_processes({1.05, 0.955, 1}, "default")})
            .starts_with("fail"));
}

TEST_CASE("a change that slows every config alike fails on a steady machine") {
  const auto run = [](double time) {
    return std::vector{in_processes({time, time, time}), in_processes({time, time, time}, "default")};
  };
  CHECK(compared(run(1), run(1.1)) == "fail fail");
}

TEST_CASE("a step that is usual in a result's history is no failure, and one earlier change is not usual") {
  const auto after_history = [](std::initializer_list<double> times) {
    std::vector<benchmark> history;
    for (const double each : times)
      history.push_back(at_commit(sample_result(1, each), static_cast<int>(history.size()) + 1));
    return compared(latest_of(history), {sample_result(1, 1.1)});
  };
  CHECK(after_history({1, 1.1, 1, 1.09, 1.11, 1}) == "inconclusive");
  CHECK(after_history({4, 3, 2.2, 1.5, 1}) == "fail");
  CHECK(after_history({2, 2.01, 2, 1, 1.01, 1}) == "fail");
}

TEST_CASE("a verdict's figure never contradicts its reason") {
  std::mt19937 random(5);
  std::map<verdict, int> seen;
  for (int i = 0; i < 400; ++i) {
    const std::vector<benchmark> before = {noisy_result(1, 1, 0.01 * (1 + i % 9), 40, random)};
    const std::vector<benchmark> after = {noisy_result(1, 1 + 0.0003 * i, 0.01 * (1 + i % 7), 40, random)};
    const finding found = compare_results(before, after, {}).front();
    ++seen[found.state];
    REQUIRE((found.state == verdict::inconclusive || (found.ratio() > 1.05) == (found.state == verdict::fail)));
    REQUIRE((found.ratio() > 1 || !joined(found.reasons, "").starts_with("slower")));
  }
  CHECK(seen.size() == 3);
}

TEST_CASE("a kernel is missing only if the history's last commit still had it") {
  const std::vector<benchmark> after = {at_commit(sample_result(1, 1), 4)};
  for (const int last_seen : {1, 3}) {
    std::vector<benchmark> before =
        latest_of({at_commit(sample_result(1, 1), last_seen, "old"), at_commit(sample_result(1, 1), 3)});
    drop_retired(before, after);
    CHECK(compared(before, after) == (last_seen == 1 ? "pass" : "missing pass"));
  }
}

TEST_CASE("a benchmark's probe, processes and statistic are stored") {
  std::mt19937 random(6);
  benchmark made = probed_result(1, 3, random);
  made.is_mean = true;
  const benchmark read = decode_benchmark(encode(made));
  CHECK(read.probe_ms == made.probe_ms);
  CHECK(read.processes == made.processes);
  CHECK(read.is_mean);
}
