#include <warptune/detail/binary/inspect.hpp>

#include "on_demand.hpp"

TEST_CASE("a repeatable search is the same, whatever the jobs and the cache") {
  const scratch folder;
  const auto order = [&](const std::string& jobs) {
    run(on_stand_in() + with_cache(folder) +
        words{fixture("tune_cuda_on_demand"), "tune", "--kernel", "shifted", "--strategy", "model", "--budget", "12",
              "--repeatable", "--jobs", jobs, "--records", folder / jobs})
        .ok();
    std::vector<json> configs;
    for (const json& each : json_lines(folder / jobs, "measurement")) configs.push_back(each["config"]);
    CHECK(configs.size() == 12);
    return configs;
  };
  const std::vector<json> cold = order("2");
  CHECK(order("5") == cold);
}

TEST_CASE("a repeatable search of two sizes together gives the same records, whatever the jobs and the cache") {
  const scratch folder;
  const auto results = [&](const std::string& jobs) {
    run(on_stand_in() + with_cache(folder) + tune_triple(folder / jobs) +
        words{"--strategy", "model", "--budget", "13", "--repeatable", "--jobs", jobs})
        .ok();
    std::vector<json> all;
    for (const json& each : json_lines(folder / jobs, "measurement"))
      all.push_back({each["problem"], each["config"], each["status"]});
    CHECK(all.size() == 26);
    return all;
  };
  const std::vector<json> cold = results("1");
  CHECK(results("2") == cold);
  CHECK(turns_between_problems(folder / "1") > 1);
}

TEST_CASE("a CUDA file with macros shares a compile, with the machine code that it has alone", "[device]") {
  const scratch folder;
  const words tuner = on_device() + with_cache(folder) + words{fixture("tune_cuda_macros")};
  CHECK(run(tuner + words{"compile", "--json", "--jobs", "1"}).value()["compiled"] == 8);  // BLOCK is not in the code
  std::set<std::uint64_t> batched;
  int modules = 0;
  for (const auto& file : fs::recursive_directory_iterator(folder / "cache")) {
    if (file.path().extension() != ".cubin") continue;
    ++modules;
    for (const kernel_resources& each : inspect_file(file.path())) batched.insert(each.code_hash);
  }
  CHECK(modules == 1);
  run({paths::nvcc, "-O3", "-cubin", std::string("-arch=sm_") + paths::arch, "-DITEMS=3", "-x=cu",
       in_source("tests/tuners/triple.inc"), "-o", folder / "alone.cubin"})
      .ok();
  for (const kernel_resources& each : inspect_file(folder / "alone.cubin")) CHECK(batched.contains(each.code_hash));

  const json report = run(tuner + words{"tune", "--json"}).value();
  CHECK(report["compiled"] <= report["validations"].size());  // each winner once more, alone
  for (const json& each : report["results"]) CHECK(timed_in(each) == 16);
}
