#include "../support/process.hpp"

namespace {

const words few_samples = {"--size", "n=20000", "--samples", "12", "--processes", "2", "--quiet"};

words scale_tuner(const words& environment = {}) { return on_stand_in() + environment + words{built("tune_scale")}; }

}  // namespace

TEST_CASE("tuning records still compare equal once a first benchmark has joined them") {
  const scratch folder;
  run(scale_tuner() + words{"tune", "--size", "n=20000", "--budget", "3", "--records", folder / "old.jsonl"}).ok();
  fs::copy(folder / "old.jsonl", folder / "new.jsonl");
  run(scale_tuner() + words{"bench", "--records", folder / "new.jsonl"} + few_samples).ok();
  const json compared =
      run({built("warptune"), "compare", folder / "old.jsonl", folder / "new.jsonl", "--json"}).value();
  CHECK(compared["passed"] == true);
  CHECK(compared["results"].size() == 5);
  for (const json& each : compared["results"]) {
    CAPTURE(each);
    CHECK((each["verdict"] == "pass" || each["verdict"] == "inconclusive"));
    CHECK((each["ratio"] == 1 || each["reason"] == "new"));
  }
}

TEST_CASE("at a size that was not tuned, bench times the config that the header ships") {
  const scratch folder;
  run(scale_tuner() + words{"tune", "--size", "n=1,8", "--budget", "1", "--records", folder / "r.jsonl"}).ok();
  std::string records = json_text(json_lines(folder / "r.jsonl", "schema").at(0)) + '\n';
  for (json each : json_lines(folder / "r.jsonl", "decision")) {
    each["contenders"][0]["config"]["block"] = each["problem"]["n"] == 1 ? 64 : 512;
    each.erase("validation");
    records += json_text(each) + '\n';
  }
  const ended result = run(scale_tuner() + words{"bench", "--json", "--size", "n=2,3", "--samples", "2", "--records",
                                                 folder.write("r.jsonl", records)});
  CHECK(result.value()["results"][1]["config"]["block"] == 64);
  CHECK(result.value()["results"][3]["config"]["block"] == 512);
  CHECK_THAT(result.err, mentions("scale n=3 is not tuned on this device"));
}

TEST_CASE("bench measures the tuned, default and named configs, and its records compare equal") {
  const scratch folder;
  const words records = {"--records", folder / "r.jsonl", "--json"};
  const json tuned = run(scale_tuner() + words{"tune", "--size", "n=20000"} + records).value()["results"][0];
  const words bench = scale_tuner() + words{"bench", "--config", "block=64,items=2"} + few_samples + records;
  const json results = run(bench + words{"--commit", "one"}).value()["results"];
  REQUIRE(results.size() == 3);
  const json& own = results[1];
  CHECK(own["name"] == "scale/n=20000/tuned");
  CHECK(own["config"] == tuned["config"]);
  CHECK(own["median_ms"].get<double>() == Approx(tuned["best_ms"].get<double>()).epsilon(0.01));
  CHECK(own["bytes_per_second"].get<double>() == Approx(160'000 / own["median_ms"].get<double>() * 1e3).epsilon(1e-3));
  CHECK(own["bandwidth_percent"].get<double>() == Approx(own["bytes_per_second"].get<double>() / 128e7).epsilon(1e-3));
  CHECK(own["samples"] == 12);
  CHECK(own["source"] == "simulated");
  CHECK(own["commit"] == "one");
  CHECK(own["throttled"].is_null());
  CHECK(results[2]["config"] == json{{"block", 64}, {"items", 2}});

  fs::copy_file(folder / "r.jsonl", folder / "old.jsonl");
  run(bench + words{"--commit", "two"}).ok();
  const words against = {"--against", folder / "old.jsonl", "--output", folder / "o.jsonl"};
  CHECK(run(bench + against).value()["checks"].size() == 3);
  const words compare = {built("warptune"), "compare", folder / "old.jsonl", folder / "r.jsonl"};
  CHECK_THAT(run(compare + words{"--format", "markdown"}).ok().out, mentions("### Passed: 3 pass"));
  const ended over = run(compare + words{"--budgets", folder.write("b.ini", "[all]\nmax_latency = 1ns")});
  CHECK(over.status == 1);
  CHECK_THAT(over.out, mentions("over the 1.00 ns of [all]"));
}

TEST_CASE("bench notices throttled clocks through NVML") {
  const ended result = run(scale_tuner({"WARPTUNE_STAND_IN_CLOCKS=0x24"}) + words{"bench", "--json"} + few_samples);
  CHECK_THAT(result.value()["results"][0]["throttled"].get<std::string>(),
             mentions("power") && mentions("temperature"));
  CHECK_THAT(result.err, mentions("throttled"));
}

TEST_CASE("profile launches one config once, in a named range, and its profile lands beside the benchmark") {
  const scratch folder;
  const words tuner =
      scale_tuner({std::string("NVTX_INJECTION64_PATH=") + paths::build + "/stand-in/libnvidia-ml.so.1"});
  CHECK_THAT(run(tuner + words{"profile"}).err, mentions("--size"));
  const ended profile = run(tuner + words{"profile", "--size", "n=20000", "--config", "block=64,items=2"}).ok();
  CHECK_THAT(profile.err, mentions("NVTX range: scale block=64 items=2"));
  CHECK(std::ranges::count(replaced(profile.err, "stand-in: profiling", "\a"), '\a') == 1);
  const std::string csv =
      profile.out +
      "ID,Process ID,Kernel Name,Metric Name,Metric Unit,Metric Value\n0,7,scale,Achieved Occupancy,%,41.5\n";
  run({built("warptune"), "import", folder.write("ncu.csv", csv), "--output", folder / "r.jsonl"}).ok();
  const json results =
      run(scale_tuner() + words{"bench", "--json", "--config", "block=64,items=2", "--records", folder / "r.jsonl"} +
          few_samples)
          .value()["results"];
  CHECK(results[2]["achieved_occupancy_percent"] == 41.5);
  CHECK(results[0]["achieved_occupancy_percent"].is_null());
}
