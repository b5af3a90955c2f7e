#include <warptune/detail/tuning/progress.hpp>

#include "scripted.hpp"

namespace scripted {

WARPTUNE_KERNEL_AS(small, small_space, work<config>)(warptune::problem& p) { return body(p); }
WARPTUNE_KERNEL_AS(large, large_space, work<config>)(warptune::problem& p) { return body(p); }

double jitter(double size, int tick) {
  return 1 +
         size * unit_interval(random_bits(static_cast<std::uint64_t>(::getpid()), static_cast<std::uint64_t>(tick)));
}

TEST_CASE("the fastest candidate wins, with the speed-up of the confirming run") {
  const bench run;
  current.time_ms = [](int id, int) { return id == 7 ? 4.0 : 10.0 + id; };
  const json report = run.tune();
  CHECK(report["measured"] == 10);
  CHECK(report["results"][0]["config"]["id"] == 7);
  CHECK(report["results"][0]["speedup"] == 2.5);
  CHECK(report["results"][0]["baseline_ms"] == 10);
  CHECK_THAT(run.folder.read("tuned.hpp"), mentions("4.00 ms  2.50x [2.50, 2.50] against 10.0 ms"));
}

TEST_CASE("a second run measures nothing and changes no byte") {
  const bench run;
  run.tune();
  const std::string records = run.folder.read("records.jsonl");
  const json report = run.tune();
  CHECK(report["measured"] == 0);
  CHECK(report["reused"] == 10);
  CHECK(report["header_changed"] == false);
  CHECK(run.folder.read("records.jsonl") == records);
}

TEST_CASE("tuning again with only noise between the runs leaves the header as it is") {
  bench run;
  current.time_ms = [](int id, int tick) { return (id >= 5 ? 5.0 : 10.0) * jitter(0.01, tick); };
  CHECK(run.winner() >= 5);
  run.options.remeasure = true;
  const json report = run.tune();
  CHECK(report["measured"] == 10);
  CHECK(report["header_changed"] == false);
  CHECK(run.records().decisions.back().tie);
}

TEST_CASE("when the space grows only the new candidates are measured") {
  const bench run;
  current.time_ms = [](int id, int) { return id == 50 ? 1.0 : id == 3 ? 5.0 : 10.0; };
  CHECK(run.winner() == 3);
  const json report = run.tune("large");
  CHECK(report["measured"] == 90);
  CHECK(report["reused"] == 10);
  CHECK(report["results"][0]["config"]["id"] == 50);
  CHECK(run.winner("small") == 3);
  CHECK_THAT(run.folder.read("tuned.hpp"), !mentions("/*id=*/50"));
}

TEST_CASE("among 100 identical candidates the default config stays") {
  const bench run;
  current.time_ms = [](int, int tick) { return jitter(0.05, tick); };
  CHECK(run.winner("large") == 0);
}

TEST_CASE("a device that speeds up as it warms does not let the order pick the winner") {
  bench run;
  run.options.search.seed = GENERATE(1U, 2U, 3U);
  current.time_ms = [](int id, int) {
    static int launches = 0;  // warming up alone does not settle this device
    launches += id != 0 ? 1 : 0;
    return (id == 42 ? 0.9 : 1) * (2 - std::min(launches, 800) / 800.0);
  };
  CHECK(run.winner("large") == 42);
}

TEST_CASE("a candidate that was only lucky in the first process does not win") {
  const bench run;
  current.time_ms = [&](int id, int) {
    static const bool first_process = run.records().measurements.empty();
    return id == 4 && first_process ? 1.0 : 10.0;
  };
  CHECK(run.winner() == 0);
  CHECK(run.result_of(4).measured_ms == 1);
}

TEST_CASE("a finalist that fails when it is confirmed is recorded, and the next one wins") {
  const bench run;
  current.time_ms = [&](int id, int) {
    static const bool first_process = run.records().measurements.empty();
    if (id == 4 && !first_process) std::abort();
    return id == 4 ? 4.0 : id == 6 ? 5.0 : 10.0;
  };
  CHECK(run.winner() == 6);
  CHECK(run.result_of(4).state == status::crash);
}

TEST_CASE("a budget counts reused candidates too") {
  bench run;
  run.options.search.strategy = "random";
  run.options.search.budget = 20;
  CHECK(run.tune("large")["measured"] == 20);
  run.options.search.budget = 30;
  const json report = run.tune("large");
  CHECK(report["measured"] == 10);
  CHECK(report["reused"] == 20);
}

TEST_CASE("cold and warm runs never reuse each other's times") {
  bench run;
  run.tune();
  run.options.header.table.cache = "cold";
  CHECK(run.tune()["measured"] == 10);
  CHECK(run.records().measurements.front().where.how.cache == "warm");
  CHECK(run.records().measurements.back().where.how.cache == "cold");
}

TEST_CASE("when no candidate gives a usable time the old header is untouched") {
  const bench run;
  run.folder.write("tuned.hpp", "old");
  current.time_ms = [](int, int) { return 0.0; };
  CHECK_THROWS_WITH(run.tune(), mentions("no candidate") && mentions("the timer reads zero"));
  CHECK(run.folder.read("tuned.hpp") == "old");
}

TEST_CASE("progress shows the time left and the best so far") {
  const progress_state now{30, 10, 130, 0, "2.00 ms (id=3)"};
  CHECK(progress_line("k n=1", now, 10, false) == "k n=1 30/130, 1:40 left, best 2.00 ms (id=3)");
  CHECK(progress_line("k", {30, 10, 130, 20, ""}, 10, true) == "k [########........] 30/130, 0:10 left");
  CHECK(progress_line("k", {1, 0, 130, 20, "", 16, 40}, 5, false) == "k 1/130, 16 compiling, 40 compiled, 0:15 left");
}

}  // namespace scripted
