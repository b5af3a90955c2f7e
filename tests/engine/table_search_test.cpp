#include <warptune/detail/kernels/catalogue.hpp>

#include "scripted.hpp"

namespace scripted_table {

struct config {
  int id = 40;
};

/// The fastest config's id follows the size, and odd ids need a size that 4 divides.
constexpr bool valid(config c, int n) { return c.id % 2 == 0 || n % 4 == 0; }

double cost(int id, int n) { return 1 + std::pow((id - 6 * std::log2(n)) / 25, 2); }

int last_n = 0;

template <config C>
void work(float* y, const float* x, int n) {
  last_n = n;
  scripted::work<scripted::config{C.id}>(y, x, n);
}

constexpr auto space = warptune::space(warptune::param("id", &config::id, warptune::range(0, 79)));

auto body(warptune::problem& p, int n) { return p.call(p.output<float>(n), p.input<float>(n), n); }

WARPTUNE_KERNEL_AS(ranged, space, work<config>)(warptune::problem& p) {
  return body(p, p.size("n", warptune::log_range(8, 4096)));
}

struct table_bench : scripted::bench {
  table_bench() {
    options.header.header.clear();  // this file's valid() is out of a header's reach
    options.search.measurements = 600;
    scripted::current.time_ms = [](int id, int) { return cost(id, last_n); };
  }

  learned_table table() const { return records().tables.back(); }

  int id_at(std::int64_t n) const {
    const learned_table made = table();
    return static_cast<int>(std::get<std::int64_t>(made.members[made.member_for({n})].at_typical.config[0].value));
  }
};

TEST_CASE("one search makes a table for a whole range within its budget, and a second run measures nothing") {
  const table_bench run;
  const json report = run.tune("ranged");
  const record_set records = run.records();
  CHECK(std::ranges::count_if(records.measurements, [](const measurement& each) { return each.result.time_ms > 0; }) ==
        600);
  CHECK(records.decisions.empty());
  CHECK(report["tables"][0]["tuned_sizes"] == 24);
  CHECK(report["tables"][0]["configs"] <= 12);
  CHECK(report["tables"][0]["untuned_fraction"] > 0.96);
  for (const int n : {12, 52, 180, 900, 3000}) CHECK(cost(run.id_at(n), n) < 1.08);
  for (const measurement& each : records.measurements) {
    const bool allowed = valid({static_cast<int>(std::get<std::int64_t>(each.config[0].value))},
                               static_cast<int>(std::get<std::int64_t>(each.where.problem[0].value)));
    CHECK(allowed == (each.result.state != status::pruned));
  }
  for (const table_member& each : run.table().members) CHECK(each.at_typical.speedup.bounded());

  const std::string before = run.folder.read("records.jsonl");
  CHECK(run.tune("ranged")["measured"] == 0);
  CHECK(run.folder.read("records.jsonl") == before);
}

TEST_CASE("a larger budget goes on from the records, and new noise leaves the table as it is") {
  table_bench run;
  run.options.search.measurements = 400;
  run.tune("ranged");
  run.options.search.measurements = 600;
  const json report = run.tune("ranged");
  CHECK(report["reused"] == 400);
  CHECK(report["tables"][0]["tuned_sizes"] == 24);
  run.options.remeasure = true;
  scripted::current.time_ms = [](int id, int tick) {
    return cost(id, last_n) * (1 + 0.01 * unit_interval(random_bits(5, static_cast<std::uint64_t>(tick))));
  };
  CHECK(run.tune("ranged")["measured"] >= 600);
  CHECK(run.records().tables.size() == 2);
}

TEST_CASE("a config that is wrong only at ragged sizes never enters a table") {
  table_bench run;
  run.options.selection.sizes = {"n=64..4096/64"};
  scripted::current.time_ms = [](int id, int) { return id % 10 == 6 ? 0.5 : cost(id, last_n); };
  scripted::current.compute = [](int id, float* y, const float* x, int n) {
    std::copy_n(x, id % 10 == 6 ? n / 64 * 64 : n, y);
  };
  run.tune("ranged");
  CHECK(std::ranges::any_of(run.records().measurements,
                            [](const measurement& each) { return each.result.state == status::wrong_result; }));
  for (const table_member& each : run.table().members)
    CHECK(std::get<std::int64_t>(each.at_typical.config[0].value) % 10 != 6);
}

TEST_CASE("of thousands of sizes in a file, those that take most time are among the tuned ones") {
  table_bench run;
  std::string text = "n,calls\n";
  for (int n = 10; n < 3010; ++n) text += fmt::format("{},{}\n", n, n == 777 || n == 779 ? 100'000 : 1);
  run.options.selection.size_files = {run.folder.write("sizes.csv", text)};
  run.tune("ranged");
  const learned_table table = run.table();
  for (const std::int64_t n : {777, 779}) {
    const auto found = std::ranges::find(table.tuned, size_row{n}, &served_size::sizes);
    REQUIRE(found != table.tuned.end());
    CHECK(found->weight > 90'000);
    CHECK(cost(run.id_at(n), static_cast<int>(n)) < 1.03);
  }
}

TEST_CASE("shards cannot share a table's search") {
  table_bench run;
  run.options.shard = parse_shard("1/2");
  CHECK_THROWS_WITH(run.tune("ranged"), mentions("shards cannot share"));
}

}  // namespace scripted_table
