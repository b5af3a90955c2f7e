#include <set>

#include "on_demand.hpp"

TEST_CASE("kernels with different arguments and shapes are alternatives, also beside a host function", "[device]") {
  const scratch folder;
  run(on_device() + with_cache(folder) +
      words{fixture("tune_mixed"), "tune", "--records", folder / "r.jsonl", "--header", folder / "mixed_tuned.hpp",
            "--allow-simulated"})
      .ok();
  std::map<std::string, int> timed;
  for (const json& each : json_lines(folder / "r.jsonl", "measurement")) {
    INFO(each.dump());
    const bool is_too_large = each["config"].value("block", 0) == 2048;
    CHECK(each.contains("time_ms") != is_too_large);
    if (is_too_large) continue;
    CHECK(each.contains("resources") == (each["kernel"] == "kernels"));
    ++timed[each["kernel"].get<std::string>() + " " + each["config"]["alternative"].get<std::string>()];
  }
  CHECK(timed == std::map<std::string, int>{{"kernels flat", 2 * 2},
                                            {"kernels strided", 2 * 4},
                                            {"mixed library", 1},
                                            {"mixed flat", 1},
                                            {"mixed strided", 4}});
  std::set<std::string> bounded;
  for (const json& each : json_lines(folder / "r.jsonl", "bounds")) {
    CHECK(each.contains("regions"));
    bounded.insert(each["kernel"].get<std::string>());
  }
  // On a GPU the default config may win, and that has no bounds.
  if (on_device() == on_stand_in()) CHECK(bounded == std::set<std::string>{"kernels", "mixed"});

  words nvcc = nvcc_command();
  std::erase(nvcc, "-std=c++20");
  run(nvcc + words{"-std=c++17", "--Werror=all-warnings", std::string("-arch=sm_") + paths::arch, "-I" + folder / "",
                   "-I" + in_source("tests/tuners"), in_source("tests/tuners/mixed_app.cu"), "-o", folder / "app"})
      .ok();
  CHECK(run(on_device() + words{folder / "app"}).ok().out == "63\n");
  CHECK_THAT(run(with_cache(folder) + words{fixture("tune_mixed"), "plan", "--key", "type=int"}).ok().out,
             mentions("alternative=strided block=64 blocks=4") && mentions(" regs"));
}
