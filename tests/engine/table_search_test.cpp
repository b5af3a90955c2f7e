#include <warptune/detail/kernels/catalogue.hpp>
#include <warptune/detail/table/faults.hpp>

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

WARPTUNE_KERNEL_AS(braced, space, work<config>)(warptune::problem& p) { return body(p, p.size("n", {8, 4096})); }

}  // namespace scripted_table

namespace scripted {

WARPTUNE_KERNEL_AS(dependent, small_space, work<config>)(warptune::problem& p) {
  const int m = p.size("m", warptune::log_range(1, 4096));
  return scripted_table::body(p, m * p.size("n", warptune::log_range(1, 4096 / m)));
}

}  // namespace scripted

namespace scripted_table {

std::vector<schema_problem> wanted(std::string_view kernel, std::vector<std::string> sizes) {
  kernel_selection selection;
  selection.sizes = std::move(sizes);
  const auto named = std::ranges::find_if(registered_kernels(), [&](const auto& each) { return each.name == kernel; });
  return catalogue({*named}, selection, catalogue_use::planning).kernels()[0].wanted;
}

std::int64_t size_of(const schema_problem& problem, const char* name) {
  return std::get<std::int64_t>(*find_field(problem.sizes, name));
}

struct table_bench : scripted::bench {
  table_bench() {
    options.header.header.clear();  // this file's valid() is out of a header's reach
    options.search.measurements = 600;
    scripted::current.time_ms = [](int id, int) { return cost(id, last_n); };
  }

  learned_table table() const { return records().tables.back(); }

  /// As if an edit had changed the source since the records were made.
  void age_records() const {
    folder.write("records.jsonl",
                 replaced(folder.read("records.jsonl"), records().schemas.back().code_hash, "earlier"));
  }

  kernel_table emitted() const {
    const record_set all = records();
    return table_for(all, {all.schemas.back(), {}}, {});
  }

  int id_at(std::int64_t n) const {
    const learned_table made = table();
    return static_cast<int>(std::get<std::int64_t>(made.members[made.member_for({n})].at_typical.config[0].value));
  }
};

TEST_CASE("one search makes a table for a whole range within its budget, and a second run measures nothing") {
  const table_bench run;
  const json report = run.tune("ranged");
  const record_set records = run.records();
  CHECK(std::ranges::count_if(records.measurements, [](const measurement& each) { return each.result.timed(); }) ==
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
  CHECK(std::ranges::all_of(run.table().members, &table_member::confirmed));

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

TEST_CASE("a config that is wrong only at the ragged sizes near some tuned ones never enters a table") {
  table_bench run;
  run.options.selection.sizes = {"n=64..4096/64"};
  scripted::current.time_ms = [](int id, int) { return id % 10 == 6 ? 0.5 : cost(id, last_n); };
  scripted::current.compute = [](int id, float* y, const float* x, int n) {
    std::copy_n(x, id % 10 == 6 && n > 64 && n < 1000 ? n / 64 * 64 : n, y);
  };
  run.tune("ranged");
  const record_set records = run.records();
  const kernel_schema& schema = records.schemas.back();
  const std::map<std::string, fault> wrong = configs_at_fault(records, schema, resolver_of(schema), {});
  CHECK(std::ranges::any_of(records.measurements, [&](const measurement& each) {
    return each.result.timed() && wrong.contains(fields_key(each.config));
  }));
  for (const table_member& each : run.table().members) CHECK(!wrong.contains(fields_key(each.at_typical.config)));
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

TEST_CASE("a table that was not confirmed is confirmed by the next run, and made anew if a config then fails") {
  const table_bench run;
  run.tune("ranged");
  run.folder.write("records.jsonl", replaced(run.folder.read("records.jsonl"), "\"confirmed\":true,", ""));
  CHECK(run.emitted().devices[0].entries[0].marks == std::vector<std::string>{"unconfirmed"});
  const int broken = run.id_at(16);
  scripted::current.compute = [broken](int id, float* y, const float* x, int n) {
    std::copy_n(x, id == broken ? 1 : n, y);
  };
  run.tune("ranged");
  CHECK(run.id_at(16) != broken);
  CHECK(cost(run.id_at(16), 16) < 1.2);
  CHECK(run.emitted().devices[0].entries[0].marks.empty());
}

TEST_CASE("a table from a file keeps its weights when the declared sizes are tuned too") {
  table_bench run;
  std::string text = "n,weight\n";
  for (int n = 10; n < 400; n += 10) text += fmt::format("{},{}\n", n, n == 200 ? 5000 : 1);
  run.options.selection.size_files = {run.folder.write("sizes.csv", text)};
  run.tune("braced");
  const learned_table first = run.table();
  run.options.selection.size_files.clear();
  run.options.search.measurements = 0;
  run.tune("braced");
  const learned_table table = run.table();
  CHECK(table.tuned_count == 26);
  std::size_t kept = 0;
  for (const table_member& old : first.members) {
    const table_member& now = table.members[table.member_for(old.typical)];
    if (now.at_typical.config != old.at_typical.config) continue;
    CHECK((now.confirmed && now.typical == old.typical && now.at_typical.speedup.bounded()));
    ++kept;
  }
  CHECK(kept > 0);
  CHECK(std::ranges::find(table.tuned, size_row{200}, &served_size::sizes)->weight >= 5000);
  CHECK(run.emitted().devices[0].on_record);
}

TEST_CASE("a table's search replaces the winners of older code") {
  table_bench run;
  run.options.search.measurements = 0;
  run.tune("braced");
  run.age_records();
  run.options.search.measurements = 400;
  run.options.selection.sizes = {"n=8..4096"};
  run.tune("braced");
  CHECK(run.emitted().stale_entries == 0);
  CHECK(run.emitted().devices[0].on_record);

  run.age_records();
  run.options.search.measurements = 0;
  run.options.selection.sizes.clear();
  run.tune("braced");
  CHECK(run.emitted().devices[0].entries.size() == 2);
}

TEST_CASE("each doubling of a range weighs alike, though its small sizes repeat") {
  for (const std::vector<schema_problem>& problems : {wanted("ranged", {}), wanted("braced", {"n=8..4096"})}) {
    double low = 0;
    double high = 0;
    for (const schema_problem& each : problems) (size_of(each, "n") < 181 ? low : high) += each.weight;
    CHECK(low / high == Approx(1).margin(0.05));
  }
}

TEST_CASE("a range's limits follow a size that the command line sets") {
  const std::vector<schema_problem> problems = wanted("dependent", {"m=64"});
  CHECK(problems.size() > 30);
  for (const schema_problem& each : problems) CHECK(size_of(each, "n") <= 64);
  CHECK(size_of(wanted("dependent", {"m=64", "n=1000"}).at(0), "n") == 1000);
}

TEST_CASE("a visit has as many sizes as fit together, and all visits keep to the budget") {
  constexpr std::size_t count = 24;
  std::vector<timed_size> sizes;
  sizes.reserve(count);
  for (std::size_t s = 0; s < count; ++s) sizes.push_back({{static_cast<std::int64_t>(8 * (s + 1) * (s + 1))}});
  std::vector<std::map<row, outcome>> known(count);
  std::size_t most_searched = 0;
  std::size_t most_timed = 0;
  const auto measure = [&](const table_visit& visit) {
    std::size_t& most = visit.tasks.front().strategy_budget > 0 ? most_searched : most_timed;
    most = std::max(most, visit.tasks.size());
    for (const size_task& task : visit.tasks) {
      CHECK(std::ranges::count(visit.tasks, task.size, &size_task::size) == 1);
      const auto time = [&](const row& config) {
        known[task.size][config].measured_ms = cost(static_cast<int>(config[0]), static_cast<int>(8 * (task.size + 1)));
      };
      for (const row& each : task.configs) time(each);
      const std::size_t end = known[task.size].size() + task.strategy_budget;
      for (auto id = static_cast<std::int64_t>(task.size); known[task.size].size() < end; id += 3) time({id});
    }
  };
  const table_device device{.known = [&](std::size_t size) -> const auto& { return known[size]; },
                            .measure = measure,
                            .fit_together = [](const std::vector<size_task>& tasks) { return tasks.size() <= 3; }};
  table_search search(sizes, device, {}, 12);
  search.run({.measurements = 600});
  CHECK(search.measurements() == 600);
  CHECK(most_searched == 3);
  CHECK(most_timed == 3);
}

TEST_CASE("shards cannot share a table's search") {
  table_bench run;
  run.options.shard = parse_shard("1/2");
  CHECK_THROWS_WITH(run.tune("ranged"), mentions("shards cannot share"));
}

}  // namespace scripted_table
