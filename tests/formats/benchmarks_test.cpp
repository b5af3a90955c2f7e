#include <warptune/detail/formats/import.hpp>
#include <warptune/detail/support/csv.hpp>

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
  CHECK(before[0].result.time_ms() == 2);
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
  CHECK(launch.where.how.cache == "profiled");
  CHECK(launch.result.time_ms() == Approx(1.2505));
  CHECK(launch.achieved.memory == 81.5);
  CHECK(launch.achieved.occupancy == 62.5);
}

TEST_CASE("benchmarks that share a name stay apart, and a figure says which statistic it is") {
  const auto row = [](const char* more, int time) {
    return fmt::format(R"({{"name": "a", {}, "real_time": {}, "time_unit": "ms"}})", more, time);
  };
  for (const char* second : {R"("family_index": 1)", R"("repetition_index": 0)"}) {
    const std::vector<benchmark> both =
        results_in(google_file(row(R"("repetition_index": 0)", 1) + "," + row(second, 9)));
    REQUIRE(both.size() == 2);
    CHECK(fmt::format("{} {} {} {}", name_of(both[0]), both[0].result.time_ms(), name_of(both[1]),
                      both[1].result.time_ms()) == "a 1 a/#2 9");
  }
  const std::string mean = row(R"("aggregate_name": "mean")", 5);
  CHECK(results_in(google_file(mean)).at(0).is_mean);
  const benchmark median = results_in(google_file(mean + "," + row(R"("aggregate_name": "median")", 4))).at(0);
  CHECK((median.result.time_ms() == 4 && !median.is_mean));
}

TEST_CASE("a benchmark that threw has failed, and only one that was meant to be skipped is") {
  const auto nvbench = [](const char* reason) {
    return results_in(
               fmt::format(
                   R"({{"devices": [], "benchmarks": [{{"name": "a", "states": [{{"is_skipped": true, "skip_reason": "{}"}}]}}]}})",
                   reason))
        .at(0)
        .result.state;
  };
  CHECK(nvbench("Unexpected error: cudaErrorLaunchFailure") == status::launch_error);
  CHECK(nvbench("Unexpected error: Warmup time did not meet skip_time limit") == status::pruned);
  CHECK(nvbench("too large") == status::pruned);
  CHECK(results_in(google_file(R"({"name": "a", "error_occurred": true, "skipped": false})")).at(0).result.state ==
        status::launch_error);
}

TEST_CASE("a profile keeps kernels, overloads and shapes apart, in any locale") {
  const auto listed = [](std::initializer_list<std::array<const char*, 3>> launches) {
    std::string text = "ID,Process ID,Kernel Name,Block Size,Grid Size,Metric Name,Metric Unit,Metric Value\n";
    for (const auto& [name, grid, time] : launches)
      text +=
          csv_row({std::to_string(text.size()), "1", name, "(16, 4, 1)", grid, "gpu__time_duration.avg", "ns", time});
    std::set<std::string> all;
    for (const benchmark& each : results_in(text))
      all.insert(name_of(each) + " " + time_text(each.result.measured_ms.value_or(0)));
    return replaced(joined(all, "; "), " block=64", "");
  };
  const char* const grid = "(6, 1, 1)";
  CHECK(listed({{"io::<unnamed>::load(int *)", grid, "10"},
                {"unnamed>::store(int *)", grid, "20"},
                {"std::enable_if<(2 > 1), void>::type io::sum<pair<int, int>>(T1 *)", grid, "30"}}) ==
        "io::load/grid=6 10.0 ns; io::sum/<pair<int, int>> grid=6 30.0 ns; store/grid=6 20.0 ns");
  CHECK(listed({{"f(int *)", grid, "10"}, {"f(char *)", grid, "20"}}) ==
        "f/grid=6 (char *) 20.0 ns; f/grid=6 (int *) 10.0 ns");
  CHECK(listed({{"f", grid, "10"}, {"f", "(3, 2, 1)", "20"}, {"f", "(9, 2, 1)", "30"}}) ==
        "f/grid=18 30.0 ns; f/grid=6 shape=3x2x1,16x4x1 20.0 ns; f/grid=6 shape=6x1x1,16x4x1 10.0 ns");
  for (const char* time : {"7.500", "7,500", "7500"})
    CHECK(listed({{"f", grid, "nan"}, {"f", grid, time}}) == "f/grid=6 7.50 us");
}

TEST_CASE("a profile's summary gives the mean and the number of launches") {
  const benchmark read = results_in(
                             "Process ID,Kernel Name,Invocations,Metric Name,Metric "
                             "Unit,Minimum,Maximum,Average\n1,f,30,Duration,ms,1,5,2\n")
                             .at(0);
  CHECK((read.result.time_ms() == 2 && read.work.calls == 30 && read.is_mean));
}

TEST_CASE("Nsight Compute's print options give the same launch") {
  const std::string text = GENERATE(as<std::string>{},
                                    "0,7,f(int*),Duration (gpu__time_duration.sum),us,12.5\n"
                                    "0,7,f(int*),Registers Per Thread (launch__registers_per_thread),,40\n",
                                    "0,7,_Z1fPi,gpu__time_duration.sum,ns,\"12,500 (12,500)\"\n"
                                    "0,7,_Z1fPi,launch__registers_per_thread,,40\n",
                                    "0,7,f(int*),Duration,us,12.5\n  There are no links.\n\nGPU,Links,Name\n0,18,H100\n"
                                    "0,7,f(int*),Registers Per Thread,,40\n");
  const std::string titles = "ID,Process ID,Kernel Name,Metric Name,Metric Unit,Metric Value\n";
  const std::vector<benchmark> results = results_in(titles + text);
  REQUIRE(results.size() == 1);
  CHECK(results[0].where.kernel == "f");
  CHECK(results[0].result.time_ms() == Approx(0.0125));
  CHECK(results[0].result.uses.registers == 40);
  CHECK_THROWS_WITH(results_in(titles + text + "1,7,f(int*),Dura"), mentions("the row is cut short"));
}

TEST_CASE("Nsight Systems' summary gives each kernel its calls and their mean time") {
  const std::string text = GENERATE(
      as<std::string>{},
      "Processing [a.sqlite]...\nTime (%),Total Time (ns),Num Calls,Name\n100.0,9,1,cudaFree\n\n"
      "Time (%),Total Time (ns),Instances,Avg (ns),Med (ns),StdDev (ns),Name\n"
      "75.0,\"6,000,000\",\"2,000\",3000.0,2900.0,300.0,\"void mix<4>(float *, "
      "int)\"\n25.0,2000000,4,500000.0,1.0,0.0,sum\n\n"
      "Time (%),Total Time (ns),Count,Avg (ns),Med (ns),StdDev (ns),Operation\n100.0,8,1,8.0,8.0,0.0,[CUDA memset]\n",
      "Time (%);Total Time (ms);Instances;StdDev (us);Name\n75,0;6,0;2.000;0,3;_Z3mixILi4EEvPfi\n25,0;2;4;0;sum\n");
  std::set<std::string> read;
  for (const benchmark& each : results_in(text))
    read.insert(
        fmt::format("{} {} x{} {:.1f}", name_of(each), time_text(each.result.time_ms()), each.work.calls, each.noise));
  CHECK(joined(read, "; ") == "mix/<4> 3.00 us x2000 0.1; sum 500 us x4 0.0");
}

TEST_CASE("Nsight Systems' summary by grid and block keeps the shapes apart") {
  const std::string titles = "Total Time (us),Instances,GridXYZ,BlockXYZ,Name\n";
  CHECK(name_of(results_in(titles + "8,2,  64    2    1, 128    1    1,f\n").at(0)) == "f/grid=128 block=128");
  CHECK_THROWS_WITH(results_in(titles + "8,2\n"), mentions("line 2: the row is cut short"));
}
