#include "../support/sample_results.hpp"

TEST_CASE("a gate fails slower and missing results, passes faster ones, and cannot judge noisy ones") {
  std::mt19937 random(1);
  const benchmark noisy = noisy_result(3, 1, 0.5, 12, random);
  CHECK(compared({sample_result(1, 1), sample_result(2, 1), noisy, sample_result(4, 1)},
                 {sample_result(1, 1.1), sample_result(2, 0.1), noisy, sample_result(5, 9)}) ==
        "fail pass inconclusive missing pass");
}

TEST_CASE("a sure slow-down under the smallest change that matters passes") {
  CHECK(compared({sample_result(1, 1)}, {sample_result(1, 1.03)}) == "pass");
  CHECK(compared({sample_result(1, 1)}, {sample_result(1, 1.03)}, {.least_change = 0.01}) == "fail");
}

TEST_CASE("the rank test's chances are those of counting all orders") {
  const std::vector<int> counts = {1, 1, 2, 3, 3, 3, 3, 2, 1, 1};
  const std::vector<double> chances = rank_chances(3, 3);
  REQUIRE(chances.size() == counts.size());
  for (std::size_t u = 0; u < counts.size(); ++u) CHECK(20 * chances[u] == Approx(counts[u]));
  CHECK(critical_rank(10, 10, 0.025) == 23);
  CHECK(critical_rank(8, 12, 0.01) == 17);
  CHECK_FALSE(critical_rank(2, 3, 0.01));
}

TEST_CASE("at 2% noise unchanged suites pass, 10% slow-downs fail, and no improvement ever does") {
  std::mt19937 random(7);
  int false_alarms = 0;
  int caught = 0;
  for (int suite = 0; suite < 12; ++suite) {
    for (int i = 0; i < 50; ++i) {
      const auto fails = [&](double time, double noise) {
        const benchmark before = noisy_result(i, 1, noise, 12, random);
        const benchmark after = noisy_result(i, time, noise, 12, random);
        const bool failed = judge_change(before, after, 0.05, 50).state == verdict::fail;
        REQUIRE_FALSE((failed && after.result.time_ms() <= before.result.time_ms()));
        return failed ? 1 : 0;
      };
      false_alarms += fails(1, 0.02) + fails(0.9, 0.2);
      caught += fails(1.1, 0.02);
    }
  }
  CHECK(false_alarms == 0);
  CHECK(caught >= 594);
}

TEST_CASE("a time of the whole device is not held against one of the stream") {
  benchmark before = sample_result(1, 1);
  benchmark after = sample_result(1, 2);
  after.result.timing.whole_device = true;
  CHECK(compared({before}, {after}) == "inconclusive");
  before.result.timing.whole_device = true;
  CHECK(compared({before}, {after}) == "fail");
}

TEST_CASE("a lone sample or newly throttled clocks give no failure") {
  benchmark lone = sample_result(1, 3);
  lone.result.samples_ms = {3};
  CHECK(compared({sample_result(1, 1)}, {lone}) == "inconclusive");
  benchmark hot = sample_result(1, 2);
  hot.throttled = "temperature";
  CHECK(compared({sample_result(1, 1)}, {hot}) == "inconclusive");
}

TEST_CASE("other devices, modes and simulated times are never compared in silence") {
  const std::vector<benchmark> before = {sample_result(1, 1)};
  std::vector<benchmark> after(3, sample_result(1, 2));
  after[0].where.device.name = "H100";
  after[1].where.how.cache = "warm";
  after[2].where.source = origin::simulated;
  for (const benchmark& each : after) {
    CHECK(compared(before, {each}) == "missing pass");
    CHECK(compared(before, {each}, {.across_devices = true}) == (&each == after.data() ? "fail" : "missing pass"));
  }
  CHECK_THAT(findings_text(compare_results(before, after, {}), table_format::table),
             mentions("it was measured on A100, cold"));
}

TEST_CASE("a result that stops working fails, and one that never worked is passed over") {
  benchmark broken = sample_result(1, 1);
  broken.result = failed(status::wrong_result, "item 3");
  CHECK(compared({sample_result(1, 1)}, {broken}) == "fail");
  CHECK(compared({broken}, {broken}).empty());
  benchmark skipped = broken;
  skipped.result.state = status::pruned;
  CHECK(compared({skipped}, {broken}) == "fail");
  CHECK(compared({broken}, {sample_result(1, 1)}) == "pass");
}

TEST_CASE("a result that a later run in the same file left out is missing") {
  std::vector<benchmark> before = {sample_result(1, 1), sample_result(2, 1)};
  for (benchmark& each : before) each.commit = "abc";
  std::vector<benchmark> after = before;
  after[0].where.at = after[0].run = "2026-01-02T00:00:00.000000Z";
  drop_inherited(after, before);
  CHECK(compared(before, after) == "pass missing");
}

TEST_CASE("times from the two flushes never meet in a verdict, and the later flush ends the other's series") {
  benchmark read = sample_result(1, 0.7);
  read.where.how.flush = "read";
  read.where.at = "2026-02-01T00:00:00.000000Z";
  const std::vector<benchmark> before = {sample_result(1, 1)};
  const std::vector<benchmark> after = {read};
  const std::vector<finding> found = compare_results(before, after, {});
  CHECK(verdicts(found) == "inconclusive");
  CHECK(found.front().before == nullptr);
  CHECK(compared(after, before) == "inconclusive");
  CHECK(compared(after, after) == "pass");
  CHECK(histories_of({sample_result(1, 1), read}).size() == 2);
  const std::vector<benchmark> latest = latest_of({sample_result(1, 1), read});
  CHECK((latest.size() == 1 && latest.front().where.how.flush == "read"));
}
