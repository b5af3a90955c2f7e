#include "on_demand.hpp"

namespace {

words stream_tuner(const std::string& order = "late") {
  return on_device() + words{"WARPTUNE_STAND_IN_ORDER=" + order, fixture("tune_streams")};
}

}  // namespace

TEST_CASE("work on another stream cannot win, whether it writes late or early", "[device]") {
  const scratch folder;
  const std::string order = GENERATE("late", "early");
  const json report =
      run(stream_tuner(order) + words{"tune", "--kernel", "routed", "--json", "--records", folder / "r"}).value();
  CHECK(report["results"][0]["config"]["via"] == "quick");
  auto results = recorded(folder / "r");
  for (const char* route : {"\"unordered\"", "\"awaited\"", "\"unjoined\"", "\"stray_extra\""})
    CHECK_THAT(results[route],
               mentions("wrong_result: it puts work on another stream") && mentions("uses_own_streams"));
  CHECK_THAT(results["\"awaited\""], mentions("only if the device is idle when it starts"));
  CHECK_THAT(results["\"stray_extra\""], mentions("the device stays busy"));
  CHECK_THAT(results["\"awaited_prelude\""], mentions("the host waits for a kernel there"));
  if (order == "early") CHECK_THAT(results["\"unforked_prelude\""], mentions("can run before the timed span"));

  // Stream 0 is timed in full, as the legacy stream and as the thread's own, and so is a stream that is joined.
  int timed_in_full = 0;
  for (const json& each : json_lines(folder / "r", "measurement")) {
    const std::string via = each["config"]["via"];
    if (via == "legacy" || via == "per_thread" || via == "joined")
      timed_in_full += each.value("time_ms", 0.0) > 3 * report["results"][0]["best_ms"].get<double>() ? 1 : 0;
  }
  CHECK(timed_in_full == 3);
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
  const json result = run(stream_tuner() + words{"tune", "--kernel", "whole_device", "--json"}).value()["results"][0];
  CHECK(result["config"]["via"] == "quick");
  CHECK(timed_in(result) == 11);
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
