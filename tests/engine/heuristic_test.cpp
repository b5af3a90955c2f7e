#include <warptune/detail/table/departures.hpp>
#include <warptune/warptune.hpp>

#include "scripted.hpp"

namespace scripted::heuristics {

int last_n = 0;
std::function<int(int arch, int n)> chosen_id;

config choose(int arch, int n) { return {chosen_id(arch, n)}; }
config choose_for_target(int arch) { return {chosen_id(arch, 0)}; }
config choose_by_two(int /*arch*/, int /*m*/, int /*n*/) { return {}; }

void note_size(int /*id*/, float* y, const float* x, int n) {
  last_n = n;
  std::copy_n(x, n, y);
}

template <auto Heuristic>
auto copy_with(warptune::problem& p, int n) {
  p.heuristic<Heuristic>();
  return p.call(p.output<float>(n), p.input<float>(n), n);
}

WARPTUNE_KERNEL_AS(two_sizes, large_space, work<config>)(warptune::problem& p) {
  return copy_with<choose>(p, p.size("n", {64, 1024}));
}

WARPTUNE_KERNEL_AS(many_sizes, small_space, work<config>)(warptune::problem& p) {
  return copy_with<choose>(p, p.size("n", warptune::log_range(8, 4096)));
}

WARPTUNE_KERNEL_AS(by_target, small_space.per_target(), work<config>)(warptune::problem& p) {
  return copy_with<choose_for_target>(p, p.size("n", {64, 1024}));
}

WARPTUNE_KERNEL_AS(by_target_and_size, small_space.per_target(), work<config>)(warptune::problem& p) {
  return copy_with<choose>(p, p.size("n", {64}));
}

WARPTUNE_KERNEL_AS(too_many_sizes, small_space, work<config>)(warptune::problem& p) {
  return copy_with<choose_by_two>(p, p.size("n", {64}));
}

const device_info scripted_device{"scripted", 0, "", ""};

std::int64_t id_in(const fields& config) { return std::get<std::int64_t>(config[0].value); }

/// The heuristic gives config 5, which takes 10 ms. All others take 20 ms, unless a test says otherwise.
struct heuristic_bench : bench {
  heuristic_bench() {
    options.header.header.clear();  // this file's heuristic is out of a header's reach
    chosen_id = [](int, int) { return 5; };
    current.compute = note_size;
    set_time(7, [](int) { return 20.0; });
  }

  static void set_time(int special, const std::function<double(int n)>& time_ms) {
    current.time_ms = [=](int id, int) {
      if (id == special) return time_ms(last_n);
      return id == 5 ? 10.0 : 20.0;
    };
  }

  kernel_table table() const {
    const record_set all = records();
    return table_for(all, {current_schemas(all).front(), {}}, {});
  }

  /// The config that the header gives, and whether that is because of the heuristic.
  std::pair<std::int64_t, bool> served(int n, const device_info& device = scripted_device) const {
    const kernel_table made = table();
    const fields choice = {{"id", std::int64_t{chosen_id(device.arch, n)}}};
    const looked_up found = look_up_beside(&choice, made, device, {n});
    return {id_in(made.configs[found.config].values), found.level == match_level::heuristic};
  }
};

constexpr std::pair<std::int64_t, bool> kept{5, true};
constexpr std::pair<std::int64_t, bool> departed{7, false};

TEST_CASE("the heuristic is measured first at every problem, whatever the budget") {
  heuristic_bench run;
  chosen_id = [](int, int n) { return n < 100 ? 5 : 77; };
  run.options.search.budget = 1;
  const json report = run.tune("two_sizes");
  std::map<std::int64_t, std::vector<std::int64_t>> measured;
  for (const measurement& each : run.records().measurements)
    measured[id_in(each.where.problem)].push_back(id_in(each.config));
  CHECK(measured == decltype(measured){{64, {0, 5}}, {1024, {0, 77}}});
  CHECK(report["results"][0]["baseline"] == "the heuristic");
  CHECK(report["results"][0]["baselines"][1]["name"] == "the default config");
}

TEST_CASE("a list departs only around a confirmed gain, on its own device, from the config that it has beaten") {
  const heuristic_bench run;
  heuristic_bench::set_time(7, [](int n) { return n < 100 ? 9.9 : 5.0; });
  const json report = run.tune("two_sizes");
  CHECK(report["results"][0]["config"]["id"] == 5);
  CHECK(report["results"][1]["speedup"] == 2);
  for (const int n : {1, 64, 512, 2049, 1 << 20}) CHECK(run.served(n) == kept);
  for (const int n : {513, 1024, 2048}) CHECK(run.served(n) == departed);
  CHECK(run.served(1024, {"another", 0, "", ""}) == kept);
  CHECK(run.served(1024, {"", 90, "", ""}) == kept);
  CHECK(departure_text(run.table().devices[0]) ==
        "It departs from the heuristic around 1 of 2 tuned sizes. Its confirmed speed-up is 2.00x.");

  const std::string before = run.folder.read("records.jsonl");
  run.tune("two_sizes");
  CHECK(run.folder.read("records.jsonl") == before);

  chosen_id = [](int, int n) { return n > 1500 ? 6 : 5; };
  run.tune("two_sizes");
  CHECK(run.served(1400) == departed);
  CHECK(run.served(1600) == std::pair<std::int64_t, bool>{6, true});
}

TEST_CASE("a winner has to beat a heuristic that has changed") {
  const heuristic_bench run;
  current.time_ms = [](int id, int) {
    if (id == 7 || id == 8) return id == 7 ? 5.0 : 5.05;
    return 10.0;
  };
  CHECK(run.winner("two_sizes") == 7);
  chosen_id = [](int, int) { return 8; };
  CHECK(run.winner("two_sizes") == 8);
  CHECK(run.served(64) == std::pair<std::int64_t, bool>{8, true});
}

TEST_CASE("a heuristic's config that gives a wrong answer is never served") {
  const heuristic_bench run;
  heuristic_bench::set_time(7, [](int) { return 15.0; });
  current.compute = [](int id, float* y, const float* x, int n) { note_size(id, y, x, id == 5 && n > 100 ? 1 : n); };
  run.tune("two_sizes");
  for (const int n : {64, 1024, 1 << 20}) CHECK(run.served(n) == departed);
  CHECK(run.table().heuristic_faults.size() == 1);
}

TEST_CASE("a winner that awaits validation leaves the other sizes their departures") {
  const heuristic_bench run;
  current.time_ms = [](int id, int) {
    if (id == (last_n < 100 ? 6 : 7)) return 5.0;
    return id == 5 ? 10.0 : 20.0;
  };
  run.tune("two_sizes");
  record_set all = run.records();
  REQUIRE(std::erase_if(all.validations, [](const validation& each) { return id_in(each.config) == 6; }) > 0);
  const kernel_table table = table_for(all, {all.schemas.back(), {}}, {});
  const fields choice = {{"id", std::int64_t{5}}};
  CHECK(look_up_beside(&choice, table, scripted_device, {64}).level == match_level::heuristic);
  CHECK(id_in(table.configs[look_up_beside(&choice, table, scripted_device, {1024}).config].values) == 7);
}

TEST_CASE("a learned table departs where it gains, and says by how much") {
  heuristic_bench run;
  run.options.search.measurements = 500;
  heuristic_bench::set_time(7, [](int n) { return n < 200 ? 10.1 : 5.0; });
  const json gain = run.tune("many_sizes")["tables"][0]["over_heuristic"];
  for (const int n : {1, 10, 50, 1 << 20}) CHECK(run.served(n).first == 5);
  for (const int n : {600, 1111, 4000}) CHECK(run.served(n) == departed);
  CHECK(run.served(1111, {"another", 0, "", ""}) == kept);
  CHECK(gain["speedup_there"] > 1.5);
  CHECK(gain["share"] > 0.3);
  CHECK(gain["share"] < 0.7);
  CHECK(gain["worst_speedup"] > 0.98);
}

TEST_CASE("a learned table does not depart from a changed heuristic whose configs were never timed") {
  heuristic_bench run;
  run.options.search.measurements = 200;
  heuristic_bench::set_time(7, [](int) { return 5.0; });
  run.tune("many_sizes");
  CHECK(run.served(1111) == departed);
  const auto largest = static_cast<int>(std::ranges::max(tuned_sizes(run.table().devices[0]))[0]);
  CHECK(run.served(3 * largest) == departed);
  CHECK(run.served(5 * largest) == kept);

  const record_set all = run.records();
  emitted_kernel edited{.schema = all.schemas.back(), .resolve = {}};
  edited.heuristic = [](int, const size_row& sizes) {
    return heuristic_config{.values = {{"id", std::int64_t{sizes[0] < 500 ? 5 : 42}}}};
  };
  const fields choice = {{"id", std::int64_t{42}}};
  CHECK(look_up_beside(&choice, table_for(all, edited, {}), scripted_device, {1111}).level == match_level::heuristic);
}

TEST_CASE("noise alone makes no learned table depart") {
  heuristic_bench run;
  run.options.search.measurements = 200;
  current.time_ms = [](int id, int) {
    return 10 + 0.3 * unit_interval(random_bits(static_cast<std::uint64_t>(id), static_cast<std::uint64_t>(last_n)));
  };
  run.tune("many_sizes");
  for (int n = 8; n < 4096; n = 3 * n / 2) CHECK(run.served(n) == kept);
}

TEST_CASE("a constant has to beat the heuristic, and other targets keep that") {
  const heuristic_bench run;
  chosen_id = [](int arch, int) { return arch >= 90 ? 3 : 5; };
  heuristic_bench::set_time(7, [](int) { return 9.9; });
  CHECK(run.winner("by_target") == 5);
  CHECK(run.served(64) == kept);
  const kernel_table table = run.table();
  CHECK(table.constants.size() == std::size(warptune::architectures) + std::size(older_architectures));
  for (const target_constant& each : table.constants)
    CHECK(id_in(table.configs[each.config].values) == chosen_id(each.target, 0));

  const heuristic_bench faster;
  heuristic_bench::set_time(7, [](int n) { return n < 100 ? 11.0 : 4.0; });
  CHECK(faster.winner("by_target") == 7);
  for (const int n : {1, 64, 1 << 20}) CHECK(faster.served(n) == departed);
}

TEST_CASE("a heuristic that cannot be used is refused with the cause") {
  heuristic_bench run;
  CHECK_THROWS_WITH(run.tune("too_many_sizes"), mentions("takes 2 sizes after the architecture"));
  CHECK_THROWS_WITH(run.tune("by_target_and_size"), mentions("takes only the architecture"));
  chosen_id = [](int, int n) { return n < 100 ? 5 : 100; };
  CHECK_THROWS_WITH(run.tune("two_sizes"), mentions("gives id=100 at n=1024, which the space does not hold"));
  chosen_id = [](int, int n) { return n == 64 || n == 1024 ? 5 : n; };
  CHECK_THROWS_WITH(run.tune("two_sizes"), mentions("more than 256 configs"));
  chosen_id = [](int, int) -> int { throw std::out_of_range("no such size"); };
  CHECK_THROWS_WITH(run.tune("two_sizes"), mentions("the heuristic throws at n=64: no such size"));
  run.options.header.header = run.folder / "tuned.hpp";
  CHECK_THROWS_WITH(run.tune("two_sizes"), mentions("declare it and its config in a header"));
}

TEST_CASE("the schema holds every config that the heuristic gives, even in a narrow range or on one architecture") {
  const heuristic_bench run;
  chosen_id = [](int arch, int n) {
    if (n < 0 || arch == 100) throw std::invalid_argument("unsupported");
    if (n >= 70'001 && n < 70'005) return 1;
    if (arch == 61 && n % 4096 == 0) return 200;
    return n < 70'001 ? 5 : 2;
  };
  run.tune("two_sizes");
  std::set<std::int64_t> ids;
  for (const table_config& each : run.table().configs) ids.insert(each.is_heuristics ? id_in(each.values) : -1);
  CHECK(ids == std::set<std::int64_t>{-1, 1, 2, 5, 200});
}

}  // namespace scripted::heuristics
