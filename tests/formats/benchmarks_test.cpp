#include <warptune/detail/formats/import.hpp>

#include "../support/sample_results.hpp"

namespace {

std::vector<benchmark> results_in(const std::string& text) {
  const scratch folder;
  return current_results(load_records({folder.write("results.txt", text)}));
}

std::string google_file(const std::string& rows) {
  return R"({"context": {"num_cpus": 2}, "benchmarks": [)" + rows + "]}";
}

}  // namespace

TEST_CASE("Google Benchmark's repetitions are samples, and its aggregates are not") {
  const std::vector<benchmark> results = results_in(google_file(R"(
    {"name": "sort/8", "real_time": 3, "cpu_time": 3, "time_unit": "us", "items_per_second": 1e6},
    {"name": "sort/8", "real_time": 5, "cpu_time": 4, "time_unit": "us", "items_per_second": 2e6},
    {"name": "sort/8_mean", "run_name": "sort/8", "aggregate_name": "mean", "real_time": 4, "time_unit": "us"},
    {"name": "sort/8_cv", "run_name": "sort/8", "aggregate_name": "cv", "real_time": 0.3, "time_unit": "us"},
    {"name": "scan", "error_occurred": true, "error_message": "no memory"})"));
  REQUIRE(results.size() == 2);
  const benchmark& sort = results[results[0].timed() ? 0 : 1];
  CHECK(name_of(sort) == "sort/8");
  CHECK(sort.result.samples_ms == std::vector{0.003, 0.005});
  CHECK(sort.where.source == origin::imported);
  CHECK_THROWS_WITH(results_in(google_file(R"({"name": "a", "real_time": 1, "time_unit": "days"})")),
                    mentions("results.txt") && mentions("days"));
}

TEST_CASE("NVBench's states give their GPU time, noise, axes and device") {
  const auto summary = [](const char* tag, const char* value) {
    return json{{"tag", tag}, {"data", {{{"name", "value"}, {"value", value}}}}};
  };
  json file = json::parse(R"({"devices": [{"id": 0, "name": "L4", "sm_version": 890}], "benchmarks": [{"name": "add",
    "states": [{"device": 0, "axis_values": [{"name": "T", "value": "F32"}, {"name": "n", "value": "64"}]}]}]})");
  file["benchmarks"][0]["states"][0]["summaries"] = {
      summary("nv/cold/time/cpu/mean", "0.5"), summary("nv/cold/time/gpu/mean", "0.002"),
      summary("nv/cold/time/gpu/stdev/relative", "0.01"), summary("nv/cold/sample_size", "400")};
  const std::vector<benchmark> before = results_in(file.dump());
  CHECK(name_of(before.at(0)) == "add/n=64/T=F32");
  CHECK(before[0].result.time_ms == 2);
  CHECK(before[0].where.device.arch == 89);
  CHECK(compared(before, results_in(replaced(file.dump(), "0.002", "0.0022"))) == "fail");
  CHECK(compared(before, results_in(replaced(file.dump(), "0.002", "0.00202"))) == "pass");
}

TEST_CASE("Nsight Compute's details and raw pages give the same launch") {
  const std::string details = R"csv(==PROF== Connected
"ID","Process ID","Kernel Name","CC","Section Name","Metric Name","Metric Unit","Metric Value"
"0","7","void copy<4>(float *)","8.6","a","Duration","usecond","1,250.5"
"0","7","void copy<4>(float *)","8.6","a","Memory Throughput","Gbyte/second","700"
"0","7","void copy<4>(float *)","8.6","a","Memory Throughput","%","81.5"
"0","7","void copy<4>(float *)","8.6","b","Achieved Occupancy","%","62.5"
)csv";
  const std::string raw =
      R"csv("ID","Process ID","Kernel Name","CC","gpu__time_duration.sum","gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed","sm__warps_active.avg.pct_of_peak_sustained_active"
"","","","","ns","%","%"
"0","7","void copy<4>(float *)","8.6","1250500","81.5","62.5"
)csv";
  const benchmark launch = results_in(GENERATE_REF(details, raw)).at(0);
  CHECK(launch.where.kernel == "copy");
  CHECK(launch.where.cache == "profiled");
  CHECK(launch.result.time_ms == Approx(1.2505));
  CHECK(launch.achieved.memory == 81.5);
  CHECK(launch.achieved.occupancy == 62.5);
}
