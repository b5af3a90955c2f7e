// What the live worker spends on a candidate.
#include <fstream>
#include <sstream>

#include <warptune/detail/engine/modelled_worker.hpp>

#include "scripted.hpp"

namespace scripted {

/// Each launch at the tuned size is noted in a file, by the search's first worker alone.
void log_launches(const bench& run) {
  run.folder.write("launches", "");
  current.compute = [&run](int id, float* y, const float* x, int n) {
    static const bool first_process = run.records().measurements.empty();
    if (first_process && n == 64) std::ofstream(run.folder / "launches", std::ios::app) << id << "\n";
    std::copy_n(x, n, y);
  };
}

std::map<int, int> launches_by_id(const bench& run) {
  std::map<int, int> counts;
  std::istringstream lines(run.folder.read("launches"));
  for (int id = 0; lines >> id;) ++counts[id];
  return counts;
}

TEST_CASE("each candidate costs as many launches in a real worker as in the model, and a loser costs one") {
  const bench run;
  current.time_ms = [](int id, int) { return id == 0 ? 30.0 : 10.0 + 7 * id % 100; };
  log_launches(run);
  run.tune("large");
  std::map<int, int> live = launches_by_id(run);

  modelled_worker model({30});
  time_to_beat best;
  best.take(model.evaluate_default());
  int single = 0;
  for (const measurement& each : run.records().measurements) {
    const auto id = static_cast<int>(std::get<std::int64_t>(each.config[0].value));
    if (id == 0) continue;
    const outcome modelled = model.evaluate({current.time_ms(id, 0)}, best);
    best.take(modelled);
    CHECK(live[id] == std::ssize(modelled.samples_ms));
    single += live[id] == 1 ? 1 : 0;
  }
  CHECK(single >= 85);
}

TEST_CASE("a candidate that skips later launches is found when it would lead, and costs nothing when it would not") {
  const bench run;
  current.time_ms = [](int id, int) { return id == 3 ? 1.0 : id == 4 ? 900.0 : 10.0; };
  current.compute = [](int id, float* y, const float* x, int n) {
    static std::map<int, int> launches;
    if ((id != 3 && id != 4) || ++launches[id] <= 2) std::copy_n(x, n, y);
  };
  CHECK(run.winner() == 0);
  CHECK(run.result_of(3).state == status::wrong_result);
  CHECK(run.result_of(4).state == status::abandoned);
}

TEST_CASE("a launch that is far behind is stopped, is no fault, and the search goes on") {
  bench run;
  run.options.timeout_seconds = 600;
  current.time_ms = [](int id, int) { return id == 7 ? 4.0 : 10.0; };
  current.compute = [](int id, float* y, const float* x, int n) {
    if (id == 3 && n == 64) ::sleep(300);
    std::copy_n(x, n, y);
  };
  CHECK(run.winner() == 7);
  const outcome stopped = run.result_of(3);
  CHECK(stopped.state == status::abandoned);
  CHECK_THAT(stopped.reason, mentions("its first launch was stopped"));
  CHECK(stopped.time_ms() > 500);
}

TEST_CASE("a config whose launch was stopped at one size is validated there before it ships for another") {
  bench run;
  run.options.selection.sizes = {"n=64,100000"};
  run.options.timeout_seconds = 3;
  current.time_ms = [](int id, int) { return id == 3 ? 4.0 : 10.0; };
  current.compute = [](int id, float* y, const float* x, int n) {
    if (id == 3 && n == 100'000) ::pause();
    std::copy_n(x, n, y);
  };
  CHECK(run.winner() == 0);
  CHECK_THAT(run.folder.read("tuned.hpp"), !mentions("/*id=*/3"));
  CHECK(std::ranges::any_of(run.records().validations,
                            [](const validation& each) { return each.result.state == status::timeout; }));
}

TEST_CASE("a function's very first call, which may set things up, does not decide its race") {
  bench run;
  run.options.selection.sizes = {"n=3"};  // so small that there are no ragged sizes
  current.time_ms = [](int id, int) {
    static bool is_set_up = false;
    if (id != 9) return 2.0;
    return std::exchange(is_set_up, true) ? 1.0 : 11.0;
  };
  CHECK(run.winner() == 9);
}

}  // namespace scripted
