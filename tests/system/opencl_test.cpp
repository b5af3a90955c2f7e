#include "on_demand.hpp"

TEST_CASE("an OpenCL candidate that fails is data, and the device's limits prune") {
  const scratch folder;
  run({fixture("tune_opencl_faults"), "tune", "--cache", "warm", "--timeout", "2s", "--records", folder / "r.jsonl"})
      .ok();
  std::map<int, std::string> results;
  for (const json& each : json_lines(folder / "r.jsonl", "measurement")) {
    results[each["config"]["kind"]] = each["status"].get<std::string>() + ": " + each.value("reason", "");
  }
  CHECK_THAT(results[1], mentions("compile_error") && mentions("faults.cl:5") && mentions("does not build"));
  CHECK_THAT(results[2], mentions("wrote past the end"));
  CHECK_THAT(results[3], mentions("wrong_result: at n=4093"));
  CHECK_THAT(results[4], mentions("crash"));
  CHECK_THAT(results[5], mentions("pruned: needs 67109120 bytes of local memory"));
  CHECK_THAT(results[6], mentions("pruned: needs 1048576 work-items"));
  CHECK_THAT(results[7], mentions("pruned: needs 1073741824 bytes of local memory"));
  CHECK_THAT(results[8], mentions("timeout"));
  CHECK(json_lines(folder / "r.jsonl", "measurement").size() == 10);
  CHECK(run({"env", "OCL_ICD_VENDORS=" + (folder / ""), fixture("tune_opencl_faults"), "tune"}).status == 3);
}

TEST_CASE("sgemm is tuned through OpenCL into a header, a benchmark and a dashboard, and its application is right") {
  const scratch folder;
  const words shared = {"--records", folder / "r.jsonl", "--size", "m=64",  "--size",
                        "n=48",      "--size",           "k=32",   "--json"};
  const json tuned =
      run(words{built("tune_sgemm"), "tune", "--budget", "4", "--header", folder / "sgemm_tuned.hpp"} + shared).value();
  CHECK(tuned["measured"] == 4);
  CHECK(tuned["results"][0]["source"] == "measured");
  CHECK(run(words{built("tune_sgemm"), "bench", "--samples", "6"} + shared).value()["results"][0]["median_ms"] > 0);
  run({built("warptune"), "report", folder / "r.jsonl", "--output", folder / "r.html"}).ok();
  run(cxx_command() + words{"-I" + (folder / ""), "-I" + in_source("examples/sgemm"),
                            "-DSGEMM_FILE=" + cpp_literal(in_source("examples/sgemm/sgemm.cl")),
                            in_source("examples/sgemm/sgemm_app.cpp"), "-lOpenCL", "-o", folder / "app"})
      .ok();
  CHECK_THAT(run({folder / "app", "67"}).ok().out, mentions("-Drows=" + tuned["results"][0]["config"]["rows"].dump()));
}

TEST_CASE("OpenCL searches small sizes together") {
  const scratch folder;
  const json report = run({built("tune_sgemm"), "tune", "--json", "--size", "m=32,64", "--size", "n=48", "--size",
                           "k=32", "--budget", "4", "--cache", "warm", "--jobs", "2", "--records", folder / "r.jsonl"})
                          .value();
  CHECK(report["measured"] == 8);
  CHECK(turns_between_problems(folder / "r.jsonl") > 1);
}
