#include <warptune/detail/report/exports.hpp>

#include "../support/sample_results.hpp"

TEST_CASE("a result's figures follow from its samples, work and peaks") {
  benchmark result = sample_result(1, 1);
  result.result.samples_ms.clear();
  for (int i = 100; i > 0; --i) result.result.samples_ms.push_back(i);
  result.result.measured_ms = 50;
  const json figures = result_json(result);
  CHECK(figures["p95_ms"] == 95);
  CHECK(figures["p99_ms"] == 99);
  CHECK(figures["items_per_second"] == 2e4);
  CHECK(figures["flops_per_second"] == 8e7);
  CHECK(figures["bandwidth_percent"] == 1);
  CHECK(figures["flops_per_byte"] == 4);
  CHECK(figures["occupancy_percent"].is_null());
}

TEST_CASE("a result is bound by memory, compute, occupancy or the launch") {
  benchmark result = sample_result(1, 1);
  CHECK(diagnose(result).bound == "memory");
  CHECK(diagnose(result).gain_ms == Approx(0.5));
  result.result.uses.occupancy_percent = 25;
  CHECK(diagnose(result).bound == "occupancy");
  result.peaks.launch_ms = 0.9;
  CHECK(diagnose(result).bound == "launch");
  CHECK(diagnose(result).gain_ms == Approx(0.1));
  result.work.flops = 8e8;
  CHECK(diagnose(result).bound == "compute");
}

TEST_CASE("hotspots are weighted by calls, and leave baselines out") {
  std::vector<benchmark> results = {sample_result(1, 4), sample_result(10, 0.5), sample_result(3, 100)};
  results[2].is_baseline = true;
  set_calls(results, {"copy/n=10=24"});
  const std::vector<hotspot> spots = hotspots_of(results);
  REQUIRE(spots.size() == 2);
  CHECK(spots[0].result == &results[1]);
  CHECK(spots[0].share_percent == Approx(75));
  CHECK(hotspots_of(results, true)[0].gain_percent == Approx(100 * 3.5 / 16));
  CHECK_THROWS_WITH(set_calls(results, {"cpy=2"}), mentions("matches no result"));
}

TEST_CASE("each export has its service's units") {
  const std::vector<benchmark> results = {sample_result(8, 0.25)};
  CHECK_THAT(
      write_prometheus(results),
      mentions("warptune_latency_median_seconds{kernel=\"copy\",problem=\"n=8\",subject=\"tuned\",device=\"A100\","
               "cache=\"cold\",source=\"measured\"} 0.00025\n"));
  CHECK(write_bencher(results)["copy/n=8/tuned on A100, cold"]["latency"]["value"] == 250'000);
  CHECK(write_action_benchmark(results)[0]["value"] == 250);
  CHECK(write_google_benchmark(results)["benchmarks"][0]["real_time"] == 250'000);
}

TEST_CASE("names stay text in Markdown, CSV, metrics and the terminal") {
  std::vector<benchmark> results = {sample_result(8, 1)};
  results[0].where.kernel = "=</script>|\"a\\\n\x1b";
  CHECK_THAT(results_text(results, table_format::markdown), mentions("| =&lt;/script&gt;\\|\"a\\\\  /n=8/tuned |"));
  CHECK_THAT(results_text(results, table_format::csv), mentions("\n\"'=</script>|\"\"a"));
  CHECK_THAT(results_text(results, table_format::table), !mentions("\x1b"));
  CHECK_THAT(write_prometheus(results), mentions(R"(kernel="=</script>|\"a\\\n)"));
}
