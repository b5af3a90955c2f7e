#include <warptune/warptune.hpp>

#include "scripted.hpp"

namespace scripted::family_search {

int last_width = 0;
int last_n = 0;

template <int Width>
void copy(float* y, const float* x, int id, int n) {
  last_id = id;
  last_width = Width;
  last_n = n;
  current.compute(id, y, x, n);
}

constexpr auto widths = warptune::family(warptune::key("width", {1, 2, 3, 4}));

WARPTUNE_FAMILY(kin, widths, (int Width), large_space.at_run_time(), copy<Width>)(warptune::problem& p) {
  const int n = p.size("n", warptune::log_range(8, 4096));
  return p.call(p.output<float>(n), p.input<float>(n), p.config(&config::id), n);
}

/// The best id grows with the size, but falls with it for the width 4.
double cost(int id, int width, int n) {
  const double best = width == 4 ? 105 - 8 * std::log2(n) : 8 * std::log2(n);
  return 1 + std::pow((id - best) / 30, 2);
}

struct family_bench : bench {
  family_bench() {
    options.header.header.clear();
    options.search.measurements = 402;
    current.time_ms = [](int id, int) { return cost(id, last_width, last_n); };
  }

  json tune_all() const {
    std::vector<registered_kernel> members = registered_kernels();
    std::erase_if(members, [](const registered_kernel& each) { return each.name != std::string_view("kin"); });
    return summary_json(run_tuning(members, options));
  }

  /// The widths of the measurements in their order, each once for a whole turn.
  std::vector<int> turns() const {
    std::vector<int> order;
    for (const measurement& each : records().measurements) order.push_back(width_of(each.where));
    order.erase(std::ranges::unique(order).begin(), order.end());
    return order;
  }

  static int width_of(const context& where) {
    return static_cast<int>(std::get<std::int64_t>(where.kernel.keys()[0].value));
  }
};

TEST_CASE("a family's members take turns under one budget, and the odd one out gets its own table") {
  family_bench run;
  const json report = run.tune_all();
  CHECK(report["measured"] == 402);
  CHECK(report["reused"] == 0);
  CHECK(run.turns() == std::vector{1, 2, 3, 4, 1, 2, 3, 4});
  const record_set records = run.records();
  REQUIRE(records.tables.size() == 4);
  for (const learned_table& table : records.tables) {
    double sum = 0;
    for (const int n : {12, 40, 130, 400, 1000, 3000}) {
      const scalar& id = table.members[table.member_for({n})].at_typical.config[0].value;
      sum += cost(static_cast<int>(std::get<std::int64_t>(id)), family_bench::width_of(table.where), n);
    }
    CHECK(sum / 6 < 1.25);  // the others' table would cost the odd one over 2
  }

  const std::string before = run.folder.read("records.jsonl");
  const json again = run.tune_all();
  CHECK(again["measured"] == 0);
  CHECK(again["reused"] == 402);
  CHECK(run.folder.read("records.jsonl") == before);

  run.options.remeasure = true;
  CHECK(run.tune_all()["measured"] == 402);
}

TEST_CASE("after an interrupt, the members that have had a turn are validated") {
  const family_bench run;
  const pid_t tuner = ::getpid();
  current.time_ms = [&](int id, int) {
    if (last_width == 3 && fs::create_directory(run.folder / "interrupted")) ::kill(tuner, SIGINT);
    return cost(id, last_width, last_n);
  };
  run.tune_all();
  std::set<int> validated;
  for (const validation& each : run.records().validations) validated.insert(family_bench::width_of(each.where));
  CHECK(validated.contains(1));
  CHECK(validated.contains(2));
  CHECK(!validated.contains(4));
}

TEST_CASE("a family's budget must give each member enough") {
  family_bench run;
  run.options.search.measurements = 199;
  CHECK_THROWS_WITH(run.tune_all(), mentions("its 4 members need at least 200"));
  run.options.selection.keys = {{"width", std::int64_t{2}}};
  CHECK(run.tune_all()["measured"] == 199);
}

TEST_CASE("a member whose default config fails has no further turn, and the others go on") {
  family_bench run;
  run.options.search.measurements = 200;
  current.compute = [](int, float* y, const float* x, int n) {
    if (last_width == 2) std::abort();
    std::copy_n(x, n, y);
  };
  const json report = run.tune_all();
  CHECK(report["failures"].size() == 1);
  CHECK(report["tables"].size() == 3);
}

}  // namespace scripted::family_search
