#include "on_demand.hpp"

namespace {

ended tune_targets(const scratch& folder, const std::string& device, const std::string& kernel) {
  return run(on_stand_in(device) + with_cache(folder) +
             words{fixture("tune_targets"), "tune", "--cache", "warm", "--allow-simulated", "--validation-time", "0.1s",
                   "--kernel", kernel, "--records", folder / "r", "--header", folder / "targets_tuned.hpp"})
      .ok();
}

/// The lines of a header's `for_target` that give a tuned config.
std::string constants_in(const std::string& header) {
  std::string text;
  for (const std::string_view line : split(header, '\n')) {
    if (line.starts_with("  if (arch == ")) text += std::string(line.substr(0, line.find(", /*"))) + "\n";
  }
  return replaced(text, "make_config({/*block=*/", "");
}

}  // namespace

TEST_CASE("device code and the host agree on the constant of the code that is loaded, which launches everywhere") {
  const scratch folder;
  CHECK_THAT(tune_targets(folder, "80", "staged_copy").err,
             mentions("block=256 pause_ns=0 looks fastest, but cannot be the constant: valid() rejects it at n=1"));
  tune_targets(folder, "86", "staged_copy");
  CHECK(constants_in(folder.read("targets_tuned.hpp")) ==
        "  if (arch == 80) return 64\n"
        "  if (arch == 86 || arch == 87 || arch == 88 || arch == 89) return 96\n");

  run(nvcc_command() +
      words{"-std=c++17", "--Werror=all-warnings", "-Wno-deprecated-gpu-targets",
            "-gencode=arch=compute_75,code=compute_75", "-gencode=arch=compute_80,code=[sm_80,compute_80]",
            "-gencode=arch=compute_86,code=compute_86", "-I" + folder / "", "-I" + in_source("tests/tuners"),
            in_source("tests/tuners/targets_app.cu"), "-o", folder / "app"})
      .ok();
  const auto on = [&](const std::string& device) { return run(on_stand_in(device) + words{folder / "app"}).ok().out; };
  CHECK(on("75") == "target 75, host 32, device 200032, correct\n");
  CHECK(on("86") == "target 80, host 64, device 200064, correct\n");
  CHECK(on("90") == "target 86, host 96, device 200096, correct\n");

  const std::string header = folder.read("targets_tuned.hpp");
  run({built("warptune"), "emit", folder / "r", "--allow-simulated", "--output", folder / "targets_tuned.hpp"}).ok();
  CHECK(constants_in(folder.read("targets_tuned.hpp")) == constants_in(header));
}

TEST_CASE("a constant may need more than later generations have only if the application ships no PTX") {
  const scratch portable;
  tune_targets(portable, "90", "staged_copy");
  CHECK(constants_in(portable.read("targets_tuned.hpp")) == "  if (arch == 90) return 64\n");

  const scratch folder;
  tune_targets(folder, "90", "one_generation");
  CHECK(constants_in(folder.read("targets_tuned.hpp")) == "  if (arch == 90) return 128\n");

  SECTION("and one that no validation has passed is left out") {
    std::string kept;
    const std::string records = folder.read("r");
    for (const std::string_view line : split(records, '\n')) {
      if (!contains(line, R"("type":"validation")")) kept += std::string(line) + "\n";
    }
    run({built("warptune"), "emit", folder.write("r", kept), "--allow-simulated", "--output", folder / "t.hpp"}).ok();
    CHECK(constants_in(folder.read("t.hpp")).empty());
  }
}

TEST_CASE(
    "a config that launches at fewer sizes than the default config is a constant only if valid() rules those out") {
  const scratch any;
  CHECK_THAT(tune_targets(any, "90", "any_rows").err, mentions("it may not launch at n=4194240 on sm_90"));
  CHECK_THAT(constants_in(any.read("targets_tuned.hpp")), mentions("tile=*/64"));

  const scratch few;
  tune_targets(few, "90", "few_rows");
  CHECK_THAT(constants_in(few.read("targets_tuned.hpp")), mentions("tile=*/32"));
}
