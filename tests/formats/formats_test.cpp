#include <warptune/detail/formats/import.hpp>
#include <warptune/detail/formats/kernel_tuner.hpp>
#include <warptune/detail/formats/t4.hpp>
#include <warptune/detail/formats/write_csv.hpp>
#include <warptune/detail/records/runs.hpp>
#include <warptune/detail/support/text_file.hpp>

#include "../support/scratch.hpp"

namespace {

record_set imported(const std::string& text, const std::string& name = "blur__a100.csv") {
  const scratch folder;
  return load_records({folder.write(name, text)});
}

std::string results_of(const record_set& records) {
  std::vector<std::string> all;
  all.reserve(records.measurements.size());
  for (const measurement& each : records.measurements) {
    all.push_back(fmt::format("{} {:g} {}", replaced(fields_key(each.config), "\n", ","),
                              each.result.measured_ms.value_or(0), name_of(each.result.state)));
  }
  std::sort(all.begin(), all.end());
  return joined(all, "; ");
}

const std::string clean_csv =
    "block,type,time_ms,status\n1024,half,1234.5,ok\n64,float,0.25,ok\n32,float,,compile_error\n";
const std::string clean_results =
    "block=1024,type=half 1234.5 ok; block=32,type=float 0 compile_error; block=64,type=float 0.25 ok";

}  // namespace

TEST_CASE("a CSV file reads the same however it was saved") {
  const std::string text =
      GENERATE(as<std::string>(), clean_csv, "\xef\xbb\xbf" + replaced(clean_csv, "\n", "\r\n\r\n"),
               "Results, \"March\"\n\n# note\n" + clean_csv + ",,,\n",
               "sep=;\n" + replaced(replaced(clean_csv, ",", ";"), ".", ","), replaced(clean_csv, ",", "\t"),
               replaced(clean_csv, ",", " , "), replaced(clean_csv, "\n", ",\n"),
               replaced(replaced(clean_csv, "time_ms,status", "Time (ms),STATUS"), "compile_error", "Compile Error"),
               replaced(replaced(clean_csv, "1234.5", "\"1,234.5\""), "1024", "\"1,024\""),
               "block;type;time_ms;status\n1.024;half;1.234,5;ok\n64;float;0,25;ok\n32;float;;compile_error",
               ",type,block,time_us,compile_time\n0,half,1024.0,1234500,9\n1,float,64,0.25 "
               "ms,9\n2,float,32,CompilationFailedConfig,9\n");
  INFO(text);
  const record_set records = imported(text);
  CHECK(results_of(records) == clean_results);
  const context& where = records.measurements.front().where;
  CHECK(fmt::format("{} {} {}", where.kernel, where.device.name, where.device.arch) == "blur a100 80");
  CHECK(where.source == origin::imported);
}

TEST_CASE("a CSV's text with commas, other measurements, modes and simulated times stay what they are") {
  const record_set records = imported(
      "shape,time_ms,TFLOP/s,stddev,cache,source\n\"4,4\",1.234,9,1,cold,simulated\n\"4,4\",2.500,8,2,warm,measured\n");
  CHECK(results_of(records) == "shape=4,4 1.234 ok; shape=4,4 2.5 ok");
  const run_results cold = only_run(records, {"", "", "cold", {}});
  CHECK(only_run(imported(write_csv(cold)), {"", "", "cold", {}}).front()->where.source == origin::simulated);
  CHECK(results_of(imported("cache,time\nL1,1\n")) == "cache=L1 1 ok");
}

TEST_CASE("a doubtful file is refused with its name, place and cause") {
  const auto [text, cause] = GENERATE(table<std::string, std::string>({
      {"a;time_ms\n1;1,234\n2;2,500\n", "line 2: the comma in '1,234' could be"},
      {clean_csv + "16,float,,ok\n", "line 5: the time '' is not a number"},
      {clean_csv + "16,float,-2,ok\n", "line 5: the time -2 is not above zero"},
      {clean_csv + "16,float,1,maybe\n", "line 5: 'maybe' is no status"},
      {clean_csv + "16,float\n", "line 5: it has 2 cells"},
      {clean_csv + "16,\"float,1,ok\n", "line 5: a quote"},
      {"a,time\n1,1\n2,1\n3,1\n4,1\nTotal,4\n", "line 6: 'a' is 'Total', among numbers"},
      {"a,a,time\n1,2,3\n", "the column 'a' repeats"},
      {"a,b\n1,2\n", "a header that has time_ms"},
      {"a,time\n", "holds no result"},
      {"{\"x\": 1}", "its format is unknown"},
      {R"({"tune_params_keys": ["a"], "cache": {"7": {"time": 1}}})", "cache[7]: \"a\" is missing"},
      {R"({"results": [{"configuration": {"a": 1}, "invalidity": "correct"}]})",
       "results[0]: a correct result has neither"},
      {"\x1f\x8b\x08 cut", "does not unpack"},
  }));
  CHECK_THROWS_WITH(imported(text), mentions("blur__a100.csv") && mentions(cause));
}

TEST_CASE("a Kernel Tuner cache reads with each of its ways to fail, also when it was interrupted") {
  const std::string open =
      R"({"device_name": "NVIDIA L4", "kernel_name": "k", "problem_size": [8, 9], "tune_params_keys": ["a"], "cache": {
    "1": {"a": 1, "time": 0.5, "times": [0.4, 0.6], "power": NaN}, "2": {"a": 2, "time": "InvalidConfig"},
    "3": {"a": 3, "__error__": "CompilationFailedConfig"}, "4": {"a": 4, "time": 1e20})";
  for (const char* ending : {"}}", ",\n", ""}) {
    const record_set records = imported(open + ending);
    CHECK(results_of(records) == "a=1 0.5 ok; a=2 0 pruned; a=3 0 compile_error; a=4 0 launch_error");
    CHECK(fields_text(records.measurements[0].where.problem) == "size_0=8 size_1=9");
    CHECK(records.measurements[0].where.device.arch == 89);
  }
  CHECK_THROWS_WITH(imported(open + R"(, "5": {"a": 5, "time": "ok"}}})"), mentions("the time 'ok' is not a number"));
}

TEST_CASE("T4 and KTT results read in their own units") {
  CHECK(results_of(imported(R"({"metadata": {"timeunit": "seconds"}, "results": [
    {"configuration": {"a": "1"}, "invalidity": "correct", "correctness": 1, "times": {"runtimes": [0.001, 0.003]}},
    {"configuration": {"a": "2"}, "invalidity": "correct", "correctness": 1, "measurements": [{"name": "time", "value": 500, "unit": "us"}]},
    {"configuration": {"a": "3"}, "invalidity": "correct", "correctness": 0}, {"configuration": {"a": "4"}, "invalidity": "timeout"}]})")) ==
        "a=1 2 ok; a=2 0.5 ok; a=3 0 wrong_result; a=4 0 timeout");
  CHECK(results_of(imported(R"({"Metadata": {"TimeUnit": "Microseconds"}, "Results": [
    {"Configuration": [{"Name": "a", "Value": "1"}], "Status": "Ok", "TotalDuration": 250},
    {"Configuration": [{"Name": "a", "Value": 2}], "Status": "DeviceLimitsExceeded"}]})")) ==
        "a=1 0.25 ok; a=2 0 pruned");
}

TEST_CASE("what is exported imports again, and a name never becomes a formula") {
  record_set records = imported(clean_csv);
  for (measurement& each : records.measurements) {
    each.where.device.name = "=SUM(1,\"2\")";
    each.where.problem = {{"size", std::int64_t{7}}};
  }
  const run_results run = only_run(records, {});
  for (const std::string& text : {write_csv(run), write_t4(run), write_kernel_tuner(run)}) {
    const record_set again = imported(text, "other.txt");
    CHECK(results_of(again) == clean_results);
    CHECK(again.measurements[0].where.kernel == "blur");
    CHECK(again.measurements[0].where.device.name == "=SUM(1,\"2\")");
    CHECK(fields_text(again.measurements[0].where.problem) == "size=7");
  }
  CHECK_THAT(write_csv(run), mentions(",\"'=SUM("));
  CHECK(write_kernel_tuner(run).ends_with("}\n}\n"));
}

TEST_CASE("a CSV's titles, units and comments mean what they say") {
  const auto [text, expected] = GENERATE(table<std::string, std::string>({
      {"flops_per_item,time_ms,GFLOPS,energy_j\n4,2,9,1\n", "flops_per_item=4 2 ok"},
      {"a,time,times,time_std\n1,2,\"[2, 2]\",0.1\n", "a=1 2 ok"},
      {"a,time_steps,time_microbatch,timeUs\n1,8,2,500\n", "a=1,time_microbatch=2,time_steps=8 0.5 ok"},
      {"a,time,unit\n1,500,us\n2,3,s\n", "a=1 0.5 ok; a=2 3000 ok"},
      {"a,time,unit\n1,900,us\n2,,n/a\n", "a=1 0.9 ok; a=2 0 launch_error"},
      {"flop_tile,pause_ns,time\n1,5,1\n2,5,2\n1,6,3\n2,6,4\n",
       "flop_tile=1,pause_ns=5 1 ok; flop_tile=1,pause_ns=6 3 ok; flop_tile=2,pause_ns=5 2 ok; flop_tile=2,pause_ns=6 "
       "4 ok"},
      {"Sweep, latency (us)\n#,a,time,TFLOPS (fp16),notes\n0,1,2,3\n", "a=1 2 ok"},
      {"unit,time\nfma,2\n", "unit=fma 2 ok"},
      {"a,min_ms,mean_ms,Median (us)\n1,1,3,2000\n", "a=1 2 ok"},
      {"a,latency_us\n1,500\n", "a=1 0.5 ok"},
      {"# a,time_ms\n1.0e+00,2.0e+00\n", "a=1 2 ok"},
      {"# a time_ms\n1.0e+00 2.0e+00\n", "a=1 2 ok"},
      {"# of a, time\nb,c,time_us\n# a 5,\"inch\n1,2,500\n", "b=1,c=2 0.5 ok"},
      {"a;time_ns\n1;1.500.000\n2;2.500\n", "a=1 1.5 ok; a=2 0.0025 ok"},
      {"a;size:n;time_us\n1;1.024;2.500\n", "a=1 2.5 ok"},
  }));
  INFO(text);
  CHECK(results_of(imported(text)) == expected);
}

TEST_CASE("a unit or an encoding that cannot be known is refused by name") {
  CHECK_THROWS_WITH(imported("a,times\n1,0.5\n"), mentions("a header that has time_ms"));
  CHECK_THROWS_WITH(imported("a,time_ms,unit\n1,5,us\n"), mentions("line 2: its unit is not that of the title"));
  CHECK_THROWS_WITH(imported("a,Time (\xb5s)\n1,5\n"), mentions("not UTF-8"));
}

TEST_CASE("JSON parses as the library would parse it") {
  for (const char* text : {R"({"b": [1, -2, 2.5, {"": null}], "a": {"c": true, "c": "\u00e9"}, "d": [[], {}]})", "7"})
    CHECK(parse_json(text) == json::parse(text));
}

TEST_CASE("a unit of time may be its prefix alone") {
  CHECK(time_unit("Milli") == 1);
  CHECK(time_unit("micro") == 1e-3);
  CHECK(time_unit("nano") == 1e-6);
  CHECK_FALSE(time_unit("m"));
}

TEST_CASE("T4's unit is read from wherever the file states it, and is else assumed aloud") {
  const auto file = [](const char* metadata, const char* measurement) {
    return fmt::format(R"({{"metadata": {{{}}}, "results": [
      {{"configuration": {{"a": 1}}, "invalidity": "correct", "objectives": ["Duration"], "times": {{"runtimes": [80]}}}},
      {{"configuration": {{"a": 2}}, "invalidity": "correct", "times": {{"runtimes": [50]}}, "measurements": [{{{}}}]}}]}})",
                       metadata, measurement);
  };
  const captured_errors errors;
  for (const std::string& text : {file("", R"("name": "TotalDuration", "value": 50, "unit": "Microseconds")"),
                                  file("", R"("name": "time_us", "value": 50)"),
                                  file(R"("timeunit": "us")", R"("name": "time", "value": 0.05, "unit": "ms")")}) {
    const record_set records = imported(text);
    CHECK(results_of(records) == "a=1 0.08 ok; a=2 0.05 ok");
    CHECK(records.measurements[1].result.samples_ms.at(0) == Approx(0.05));
  }
  CHECK_FALSE(contains(errors.text(), "warning"));
  CHECK(results_of(imported(file("", R"("name": "compile", "value": 7, "unit": "s")"))) == "a=1 80 ok; a=2 50 ok");
  CHECK_THAT(errors.text(), mentions("read as T4 results") && mentions("no unit for its times"));
}

TEST_CASE("a CSV's time is taken for milliseconds only aloud") {
  const captured_errors errors;
  for (const char* text : {"a,time\n,[us]\n1,500\n", "a,time\n1,500 us\n", "a,time,unit\n1,500,us\n"})
    CHECK(results_of(imported(text)) == "a=1 0.5 ok");
  CHECK_FALSE(contains(errors.text(), "warning"));
  CHECK(results_of(imported("a,time\n1,500\n")) == "a=1 500 ok");
  CHECK_THAT(errors.text(), mentions("no unit for its times, so they are read as milliseconds"));
}

TEST_CASE("a file is taken for what it is, and no message is a library's") {
  const auto [text, cause] = GENERATE(table<std::string, std::string>({
      {R"({"results": [{"command": "ls", "mean": 0.1}]})", "its format is unknown; warptune reads its own records"},
      {R"({"benchmarks": [{"name": "a", "stats": {}}], "cache": {}})", "its format is unknown"},
      {"Time (%),Total Time (ns),Num Calls,Avg (ns),Name\n9,5,1,5,cudaFree\n", "another report of Nsight Systems"},
      {"Start (ns),Duration (ns),CorrId,Name\n1,5,2,f\n", "a trace of Nsight Systems"},
      {"Type,Time(%),Time,Calls,Avg,Name\nGPU,9,5,1,5,f\n", "nvprof's summary"},
      {"name,iterations,real_time,cpu_time,time_unit\nf,1,2,2,ns\n", "--benchmark_out_format=json"},
      {"a,time_ms\n1,x\n", "(it was read as tuning results in CSV)"},
      {"{\"cache\": {\n\"a\": 1,\n}}", "at line 3, column 1: remove the comma"},
      {"{\"results\": [{\"a\n\": 1}]}", "this is not valid JSON at line 1, column 17"},
      {R"({"results": [)", "it ends too early"},
      {R"({"results": 1e999})", "a number in it is too large"},
      {R"({"tune_params_keys": [1]})", "it must be a list in which each item is text, and not [1]"},
      {R"({"tune_params_keys": [], "cache": {"7": 1}})", "cache[7]: it must be an object"},
      {std::string("\xff\xfe\x00\xdc", 4), "starts as UTF-16, but is not at byte 2"},
  }));
  CHECK_THROWS_WITH(imported(text), mentions("blur__a100.csv") && mentions(cause));
}

TEST_CASE("UTF-16 of either byte order becomes UTF-8") {
  using namespace std::string_literals;
  CHECK(normalized_text("\xff\xfe\xb5\0\xac\x20\x3d\xd8\x00\xde\r\0\n\0"s) == "µ€😀\n");
  CHECK(normalized_text("\xfe\xff\0\xb5\x20\xac\xd8\x3d\xde\x00\0\r\0\n"s) == "µ€😀\n");
}
