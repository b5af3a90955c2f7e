#include <warptune/warptune.hpp>

#include "scripted.hpp"

namespace scripted::constants {

int last_n = 0;
double weight_of_small = 1;

void note_size(int /*id*/, float* y, const float* x, int n) {
  last_n = n;
  std::copy_n(x, n, y);
}

auto copy_of(warptune::problem& p, int n) {
  p.weight(n < 100 ? weight_of_small : 1);
  return p.call(p.output<float>(n), p.input<float>(n), n);
}

WARPTUNE_KERNEL_AS(one_config, small_space.per_target(), work<config>)(warptune::problem& p) {
  return copy_of(p, p.size("n", {64, 512}));
}

WARPTUNE_KERNEL_AS(one_of_many, small_space.per_target(), work<config>)(warptune::problem& p) {
  return copy_of(p, p.size("n", warptune::log_range(8, 2000)));
}

/// Configs 1 and 2 are the best at small and at large sizes, and 3 is good at both.
struct constant_bench : bench {
  constant_bench() {
    weight_of_small = 1;
    current.compute = note_size;
    current.time_ms = [](int id, int) {
      if (id == 1) return last_n < 100 ? 2.0 : 20.0;
      if (id == 2) return last_n < 100 ? 20.0 : 2.0;
      return id == 3 ? 4.0 : 10.0;
    };
  }

  /// The configs of the header's rows.
  std::set<std::int64_t> shipped() const {
    const record_set all = records();
    const kernel_table table = table_for(all, {all.schemas.back(), {}}, {});
    std::set<std::int64_t> ids;
    for (const table_entry& each : table.devices.at(0).entries)
      ids.insert(std::get<std::int64_t>(table.configs[each.config].values[0].value));
    return ids;
  }
};

using id_set = std::set<std::int64_t>;

TEST_CASE("one config serves all sizes, and their weights choose it") {
  const constant_bench run;
  CHECK(run.winner("one_config") == 3);
  CHECK(run.shipped() == id_set{3});
  CHECK(run.emit() == run.folder.read("tuned.hpp"));

  const std::string records = run.folder.read("records.jsonl");
  run.tune("one_config");
  CHECK(run.folder.read("records.jsonl") == records);

  weight_of_small = 10;
  CHECK(run.tune("one_config")["measured"] == 0);
  CHECK(run.shipped() == id_set{1});
}

TEST_CASE("one config serves a whole range of sizes") {
  constant_bench run;
  run.options.search.measurements = 200;
  run.tune("one_of_many");
  CHECK(run.shipped() == id_set{3});
  CHECK(run.records().tables.empty());
}

TEST_CASE("noise neither displaces the default config as the constant, nor changes the header") {
  constant_bench run;
  const auto noise = [](int tick) {
    return 1 + 0.01 * unit_interval(random_bits(static_cast<std::uint64_t>(::getpid()), static_cast<unsigned>(tick)));
  };
  current.time_ms = [&](int, int tick) { return 10 * noise(tick); };
  CHECK(run.winner("one_config") == 0);

  run.options.remeasure = true;
  current.time_ms = [&](int id, int tick) { return (id >= 5 ? 5 : 10) * noise(tick); };
  CHECK(run.winner("one_config") >= 5);
  CHECK(run.tune("one_config")["header_changed"] == false);
}

TEST_CASE("a constant that is wrong at a size that was not tuned gives way to the next best") {
  const constant_bench run;
  current.compute = [](int id, float* y, const float* x, int n) {
    note_size(id, y, x, n);
    if (id == 3 && n < 8) y[0] += 1;
  };
  run.tune("one_config");
  CHECK((run.shipped() == id_set{1} || run.shipped() == id_set{2}));
}

}  // namespace scripted::constants
