#include <set>

#include "on_demand.hpp"

namespace {

words stream_tuner(const std::string& order = "late", const std::string& name = "tune_streams") {
  return on_device() + words{"WARPTUNE_STAND_IN_ORDER=" + order, fixture(name)};
}

std::map<std::string, json> measurements_by_route(const std::string& file) {
  std::map<std::string, json> all;
  for (const json& each : json_lines(file, "measurement")) all[each["config"]["via"]] = each;
  return all;
}

bool timed_whole_device(const json& time) { return time.value("whole_device", false); }

}  // namespace

TEST_CASE("work on another stream cannot win, whether it writes late or early", "[device]") {
  const scratch folder;
  const std::string order = GENERATE("late", "early");
  const std::string tuner = GENERATE("tune_streams", "tune_streams_per_thread");
  CAPTURE(order, tuner);
  const ended tuned =
      run(stream_tuner(order, tuner) + words{"tune", "--kernel", "routed", "--json", "--records", folder / "r"});
  CHECK(tuned.value()["results"][0]["config"]["via"] == "quick");
  CHECK_THAT(tuned.err, mentions("routed: the config via=") && mentions("so the whole device is timed"));

  auto results = recorded(folder / "r");
  for (const char* route : {"\"unordered\"", "\"awaited\"", "\"unjoined\""})
    CHECK_THAT(results[route],
               mentions("wrong_result: it puts work on another stream") && mentions("uses_own_streams"));
  CHECK_THAT(results["\"awaited\""], mentions("only if the device is idle when it starts"));

  // Each of these pauses six times as long as the winner.
  const auto measured = measurements_by_route(folder / "r");
  const double quick_ms = measured.at("quick")["time_ms"];
  for (const char* route :
       {"stream_zero", "legacy", "per_thread", "blocking", "joined", "stray_extra", "awaited_prelude"}) {
    CAPTURE(route);
    CHECK(measured.at(route).value("time_ms", 0.0) > 3 * quick_ms);
  }
  CHECK(measured.at("unforked_prelude").value("time_ms", 0.0) > quick_ms);
  for (const char* route : {"stray_extra", "awaited_prelude"}) CHECK(timed_whole_device(measured.at(route)));
}

TEST_CASE("the whole device is timed only for routes that the timed stream does not bracket") {
  const scratch folder;
  const bool per_thread = GENERATE(false, true);
  run(on_stand_in() + words{"WARPTUNE_STAND_IN_ORDER=early",
                            fixture(per_thread ? "tune_streams_per_thread" : "tune_streams"), "tune", "--kernel",
                            "routed", "--records", folder / "r"})
      .ok();
  std::set<std::string> found;
  for (const auto& [route, each] : measurements_by_route(folder / "r")) {
    if (timed_whole_device(each)) found.insert(route);
  }
  std::set<std::string> expected = {"stray_extra", "awaited_prelude", "unforked_prelude"};
  if (!per_thread) expected.insert({"per_thread", "blocking"});
  CHECK(found == expected);
}

TEST_CASE("a suspected default config or baseline has the whole device timed for all beside it", "[device]") {
  const scratch folder;
  const auto [kernel, suspect] = GENERATE(std::pair("suspected_default", "the config via=stray_extra seems"),
                                          std::pair("suspected_baseline", "the baseline library seems"));
  const words which = {"--kernel", kernel, "--json", "--records", folder / "r"};
  const ended tuned = run(stream_tuner() + words{"tune"} + which);
  CHECK(tuned.value()["results"][0]["config"]["via"] == "quick");
  CHECK_THAT(tuned.err, mentions(suspect));
  const json decision = json_lines(folder / "r", "decision").at(0);
  CHECK(std::ranges::all_of(decision["contenders"], timed_whole_device));
  CHECK(std::ranges::all_of(decision["baselines"], timed_whole_device));
  CHECK(decision["contenders"][0]["speedup"] > 2);

  const ended benched = run(stream_tuner() + words{"bench", "--samples", "3", "--processes", "1"} + which).ok();
  CHECK_THAT(benched.err, mentions(suspect));
  const std::vector<json> benchmarks = json_lines(folder / "r", "benchmark");
  CHECK(benchmarks.size() >= 2);
  CHECK(std::ranges::all_of(benchmarks, timed_whole_device));
}

TEST_CASE("functions that keep their work on the timed stream are all tuned", "[device]") {
  const scratch folder;
  const json report =
      run(on_device() + words{fixture("tune_honest"), "tune", "--json", "--records", folder / "r"}).value();
  CHECK(report["results"].size() == 6);
  for (const json& each : report["results"]) CHECK(timed_in(each) == 2);
  for (const json& each : json_lines(folder / "r", "measurement")) {
    if (each["kernel"] == "waiting") CHECK(each.value("ungated", false));
  }
}

TEST_CASE("honest functions get their kernels' own times, and only one that waits is timed without the gate") {
  const scratch folder;
  const std::string order = GENERATE("late", "early");
  const words tuner = on_stand_in() + words{"WARPTUNE_STAND_IN_ORDER=" + order, fixture("tune_honest")};
  const ended tuned = run(tuner + words{"tune", "--cache", "warm", "--records", folder / "r"}).ok();
  CHECK_THAT(tuned.err, !mentions("whole device"));
  std::map<std::string, double> modelled_ms;
  for (const json& each : json_lines(folder / "r", "decision")) {
    const json& winner = each["contenders"][0];
    CAPTURE(each);
    CHECK(winner.value("ungated", false) == (each["kernel"] == "waiting"));
    CHECK_FALSE(timed_whole_device(winner));
    modelled_ms[each["kernel"]] = winner["time_ms"];
  }
  CHECK(modelled_ms.at("from_thread") == Approx(modelled_ms.at("direct")));
  CHECK(modelled_ms.at("with_pool_memory") == Approx(2 * modelled_ms.at("direct")).epsilon(0.05));
  CHECK(modelled_ms.at("in_place") == Approx(modelled_ms.at("direct")).epsilon(0.1));
  CHECK(modelled_ms.at("waiting") > 2 * modelled_ms.at("direct"));

  run(tuner + words{"bench", "--kernel", "waiting", "--samples", "3", "--processes", "1", "--records", folder / "r"})
      .ok();
  CHECK(json_lines(folder / "r", "benchmark").at(0).value("ungated", false));
}

TEST_CASE("a winner that was recorded before streams were checked is checked now", "[device]") {
  const scratch folder;
  const words tune =
      stream_tuner() + words{"tune", "--kernel", "routed", "--cache", "warm", "--json", "--records", folder / "r"};
  run(tune).ok();
  CHECK(run(tune).value()["measured"] == 0);
  std::string old;
  for (const char* type : {"schema", "measurement", "decision"}) {
    for (json each : json_lines(folder / "r", type)) {
      each.erase("streams_checked");
      if (each["type"] == "schema" || each.value("status", "") != "wrong_result")
        old += replaced(each.dump(), ":\"quick\"", ":\"unordered\"") + "\n";
    }
  }
  folder.write("r", old);
  const json again = run(tune).value();
  CHECK(again["reused"] == 0);
  CHECK(again["results"][0]["config"]["via"] == "quick");
}

TEST_CASE("with uses_own_streams the work on every stream is timed", "[device]") {
  const ended tuned = run(stream_tuner() + words{"tune", "--kernel", "whole_device", "--json"});
  const json result = tuned.value()["results"][0];
  CHECK_THAT(tuned.err, !mentions("seems to put work"));
  CHECK(result["config"]["via"] == "quick");
  CHECK(timed_in(result) == 13);
}

TEST_CASE("a failing default config or baseline stops its own kernel, and no other", "[device]") {
  const scratch folder;
  const words kernels = {"--kernel", "bad_baseline", "--kernel", "bad_default", "--kernel", "routed", "--json"};
  const ended tuned =
      run(stream_tuner() + words{"tune", "--budget", "2", "--allow-simulated", "--header", folder / "t.hpp"} + kernels);
  CHECK(tuned.status == 1);
  CHECK_THAT(tuned.err, mentions("bad_default: the default config (via=unordered) fails") &&
                            mentions("bad_baseline: the baseline library fails") && mentions("another stream") &&
                            !mentions("interrupted"));
  const json report = json::parse(tuned.out);
  CHECK(report["failures"].size() == 2);
  CHECK(report["results"][0]["kernel"] == "routed");
  CHECK_THAT(folder.read("t.hpp"), mentions("for the default config"));

  const ended benched = run(stream_tuner() + words{"bench", "--samples", "3", "--processes", "1"} + kernels);
  CHECK(benched.status == 1);
  CHECK(json::parse(benched.out)["results"][0]["kernel"] == "routed");
}

TEST_CASE("workers that are shared go on to the next kernel after one has failed") {
  const scratch folder;
  words tuner = on_stand_in(fmt::format("{0};{0}", paths::arch)) + words{"WARPTUNE_LOCK_DIR=" + folder / ""};
  if (paths::has_mpi)
    tuner = tuner + words{"mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader", "-n", "2"};
  const ended result = run(tuner + words{fixture("tune_streams"), "tune", "--device", "all", "--kernel", "bad_default",
                                         "--kernel", "routed", "--json"});
  CHECK(result.status == 1);
  CHECK(json::parse(result.out)["results"][0]["config"]["via"] == "quick");
}
