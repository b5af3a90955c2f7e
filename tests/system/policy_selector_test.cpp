#include "on_demand.hpp"

TEST_CASE("the scan tunes a policy selector for CCCL 3.5, and its application gives right sums with it") {
  const std::string cccl = std::string(paths::build) + "/cccl/nvidia/cu13/include/cccl";
  const scratch folder;
  const json report = run(on_stand_in() + with_cache(folder) +
                          words{fixture("tune_scan_cccl"), "tune", "--json", "--key", "type=long long", "--size",
                                "n=6000", "--budget", "2", "--cache", "warm", "--allow-simulated", "--validation-time",
                                "0.1s", "--records", folder / "r", "--header", folder / "scan_tuned.hpp"})
                          .value();
  const json& result = report["results"][0];
  CHECK(timed_in(result) == 2);
  CHECK(result["baseline"] == "cub::DeviceScan");

  run(nvcc_command() + words{"-std=c++17", "--Werror=all-warnings", "-Xcompiler=-Werror",
                             std::string("-arch=sm_") + paths::arch, "-I" + cccl, "-I" + folder / "",
                             "-I" + in_source("examples/scan"), in_source("examples/scan/scan_app.cu"), "-o",
                             folder / "app"})
      .ok();
  const std::string tuned =
      fmt::format("long long: block={} items={}, ", result["config"]["block"].dump(), result["config"]["items"].dump());
  CHECK_THAT(
      run(on_stand_in() + words{folder / "app"}).ok().out,
      mentions("CUB 3.5") && mentions(tuned) && mentions("int: block=128 items=15, CUB's policy stays: correct"));
}
