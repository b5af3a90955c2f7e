#include <warptune/detail/records/store.hpp>
#include <warptune/detail/table/departures.hpp>

#include "../support/drawn_rules.hpp"
#include "header_forms.hpp"

namespace {

using named_device = std::pair<int, std::string>;

/// Records of a kernel with the sizes n and flag, drawn from a seed, with every kind of device and of bounds.
class drawn_table {
 public:
  explicit drawn_table(std::uint64_t seed) : random_(seed) {
    kernel_schema& schema = records.schemas.emplace_back(sample_schema());
    schema.config_type = "my::config";
    schema.include = "config.hpp";
    schema.sizes = {"n", "flag"};
    schema.problems.clear();
    if (seed % 2 == 0) schema.exact_sizes = {"flag"};
    if (seed % 3 != 0) schema.shape = "my::shape_of";
    if (seed % 4 < 2) std::tie(schema.valid_sizes, schema.fallbacks) = std::pair(2, std::vector<fields>{block_of(64)});
    for (const named_device& each : tuned) add_device(each);
  }

  static inline const std::vector<named_device> tuned = {{80, "NVIDIA A100-SXM4-80GB"},
                                                         {80, "NVIDIA A30"},
                                                         {87, ""},
                                                         {89, "L4"},
                                                         {90, "NVIDIA H100 80GB HBM3"},
                                                         {90, "NVIDIA H20"},
                                                         {0, "AMD EPYC 9654"},
                                                         {0, "AMD Instinct MI250X"},
                                                         {0, "gfx1030"},
                                                         {0, "Some card"}};

  std::int64_t below(std::uint64_t limit) { return static_cast<std::int64_t>(random_.below(limit)); }

  named_device any_device() {
    static const std::vector<named_device> others = {
        {75, ""},          {80, "A100 80GB PCIe"}, {80, ""},          {81, ""},
        {86, "A10"},       {87, "Orin"},           {89, "L40"},       {86, "NVIDIA A30"},
        {80, "A100X"},     {90, "NVIDIA H20-3e"},  {90, "H100 PCIe"}, {0, ""},
        {0, "Intel Xeon"}, {0, "gfx90a:xnack-"},   {0, "GFX908"},     {0, "Radeon PRO W6600"},
        {0, "Other card"}};
    const std::vector<named_device>& from = below(3) == 0 ? tuned : others;
    return from[random_.below(from.size())];
  }

  record_set records;

 private:
  void add_device(const named_device& device) {
    context where = sample_context(0, device.first, device.second);
    where.source = device.second.empty() ? origin::estimated : device.first == 0 ? origin::imported : origin::measured;
    where.how.validation = below(4) == 0 ? validation_need::unstated : validation_need::sharded;
    for (const std::int64_t block : {64, 256, 512}) {
      if (device.first != 0 && below(4) != 0)
        records.bounds.push_back({where, block_of(block), {"n", "flag"}, regions_of(device.first)});
    }
    for (int entry = 0; entry < 4; ++entry) {
      where.problem = {{"n", std::int64_t{1} << below(20)}, {"flag", below(3)}};
      records.decisions.push_back(sample_decision(where, {{64 << below(4), 5}}));
      if (device.first != 0 && below(12) == 0) records.decisions.back().contenders[0].only_on = {device.first};
    }
  }

  std::vector<launch_region> regions_of(int arch) {
    std::vector<launch_region> all = {
        {.own_device = true}, {.archs = {arch}}, {.archs = {86, 88}}, {.other_archs = true}};
    if (below(2) == 0) all.pop_back();
    const bool shape_decides = below(2) == 0;
    for (launch_region& each : all) {
      for (std::int64_t box = below(4); box > 0; --box)
        each.boxes.push_back(
            {{below(2) * 16, below(2)}, {below(4) == 0 ? size_box::unbounded : 16 << below(18), 1 + below(3)}});
      if (shape_decides) each.limits = {256 << below(3), 1 << (10 + below(8)), 1};
    }
    return all;
  }

  random_source random_;
};

constexpr const char* drawn_config = R"(#include <warptune/shape.hpp>
namespace my {
struct config { int block = 128; };
constexpr bool valid(config c, std::int64_t n, int) { return n % c.block == 0; }
constexpr warptune::shape shape_of(config c, std::int64_t n, int flag) { return {{1, n / c.block}, c.block, n * flag}; }
})";

/// The functions of `drawn_config` at these sizes.
source_checks checks_at(const size_row& at) {
  const auto block_in = [](const fields& config) { return std::get<std::int64_t>(config[0].value); };
  const auto valid = [=](const fields& config) { return at[0] % block_in(config) == 0; };
  const auto shape_at = [=](const fields& config) {
    return warptune::shape{{1, at[0] / block_in(config)}, block_in(config), at[0] * at[1]};
  };
  return {.valid = valid, .shape_of = shape_at};
}

std::string lookup_assertion(const named_device& device, const size_row& sizes, const std::string& block,
                             std::string_view level) {
  return fmt::format("static_assert(gives({{{}, \"{}\"}}, {{{}}}, {}, t::level::{}));\n", device.first, device.second,
                     fmt::join(sizes, ", "), block, level);
}

void compile_assertions(const scratch& folder, const std::string& assertions) {
  const std::string source = folder.write("use.cpp", R"(#include "t.hpp"
    constexpr bool gives(t::device on, t::sizes at, int block, t::level level) {
      return t::lookup(on, at).config.block == block && t::lookup(on, at).matched == level;
    })" + assertions);
  // The last compiler is like MSVC in having neither GCC's built-ins nor its attributes.
  const std::string not_gcc = folder.write("not_gcc.hpp", R"(#include <array>
    #include <cstdio>
    #include <cstdlib>
    #include <stdexcept>
    #include <string>
    #include <utility>
    #undef __GNUC__
    #pragma GCC poison gnu __builtin_clzll __builtin_is_constant_evaluated
  )");
  const words options = words{"-std=c++17", "-fsyntax-only", "-I" + in_source("include"), source};
  for (const words& compiler : {words{paths::cxx}, {"clang++-22"}, {paths::cxx, "-include", not_gcc}})
    run(compiler + options + header_forms::strict_warnings).ok();
}

/// A table of each device's `block` at one size, as another tool would have it.
std::string imported_blocks(const scratch& folder, const std::vector<std::pair<std::string, int>>& blocks) {
  std::string text = "kernel,device,size:n,block,time_ms\n";
  for (const auto& [name, block] : blocks) text += fmt::format("copy,{},1,{},1\n", name, block);
  return folder.write("times.csv", text);
}

}  // namespace

TEST_CASE("the engine's look-up and warptune lookup give what the compiled header gives") {
  const scratch folder;
  drawn_table drawn(GENERATE(1U, 2U, 3U, 4U));
  std::string lines = json_text(encode(drawn.records.schemas[0])) + "\n";
  for (const decision& each : drawn.records.decisions) lines += json_text(encode(each)) + "\n";
  for (const launch_bounds& each : drawn.records.bounds) lines += json_text(encode(each)) + "\n";
  folder.write("config.hpp", drawn_config);
  run({built("warptune"), "emit", folder.write("r.jsonl", lines), "--output", folder / "t.hpp"}).ok();
  const kernel_table table = table_for(record_store(folder / "r.jsonl").records(), {drawn.records.schemas[0], {}}, {});

  std::string assertions;
  std::set<match_level> levels;
  int commands = 0;
  for (int check = 0; check < 800; ++check) {
    const named_device device = drawn.any_device();
    const size_row at = {drawn.below(40) << drawn.below(19), drawn.below(4)};
    const looked_up found = look_up(table, {device.second, device.first, "", ""}, at, checks_at(at));
    levels.insert(found.level);
    assertions += lookup_assertion(device, at, scalar_text(table.configs[found.config].values[0].value),
                                   match_level_names.at(static_cast<std::size_t>(found.level)));
    // Real boxes lie within what the shape allows, but drawn ones need not.
    const bool is_unreal = std::ranges::count(found.rejected, rejection::shape_too_large, &rejected_config::why) > 0;
    if (check % 8 != 0 || device.second.empty() || is_unreal) continue;
    const words arch = device.first != 0 ? words{"--arch", std::to_string(device.first)} : words{};
    const json said = run(words{built("warptune"), "lookup", folder / "r.jsonl", "--json", "--device", device.second,
                                fmt::format("--size=n={},flag={}", at[0], at[1])} +
                          arch)
                          .value();
    const bool asks_valid = table.schema.valid_sizes > 0;
    CHECK((std::ranges::count(said["not_evaluated"], "valid") == 1) == asks_valid);
    if (said["not_evaluated"].size() > (asks_valid && at[0] % 512 == 0 ? 1 : 0)) continue;
    assertions += lookup_assertion(device, at, said["config"]["block"].dump(), said["level"].get<std::string>());
    ++commands;
  }
  CHECK(levels.size() >= 4);
  CHECK(commands > 25);
  compile_assertions(folder, assertions);
}

TEST_CASE("the engine's look-up beside a heuristic gives what the compiled header gives") {
  const scratch folder;
  const unsigned seed = GENERATE(1U, 2U, 3U, 5U, 6U);
  drawn_table drawn(seed);
  kernel_table table = table_for(drawn.records, {drawn.records.schemas[0], {}}, {});
  random_source random(seed);
  drawn_rules rules(random, table.schema);
  std::vector<std::pair<named_device, size_row>> places;
  for (device_table& each : table.devices) {
    if (!each.estimated && drawn.below(2) == 0) rules.add_rule(each);
  }
  rules.add_departures(table);
  // Departures are rare, and a box that is wrong by one shows at its corners.
  for (const device_table& each : table.devices) {
    std::vector<size_row> named = tuned_sizes(each);
    std::vector<size_box> boxes;
    std::ranges::transform(each.departures, std::back_inserter(boxes), &listed_departure::supported);
    if (each.learned && each.learned->departure) {
      boxes.push_back(each.learned->departure->supported);
      std::ranges::copy(each.learned->departure->exceptions, std::back_inserter(named));
    }
    for (const size_box& box : boxes) {
      const std::int64_t most = std::min<std::int64_t>(box.most[0], 1 << 24);
      for (const std::int64_t n : {std::max<std::int64_t>(box.least[0] - 1, 0), box.least[0], most, most + 1})
        named.push_back({n, box.least[1]});
    }
    for (const size_row& at : named) {
      for (const std::string& name : {each.device.name, std::string()})
        places.push_back({{each.device.arch, name}, at});
    }
  }
  for (int count = 0; count < 300; ++count)
    places.push_back({drawn.any_device(), {drawn.below(40) << drawn.below(15), drawn.below(4)}});

  std::string assertions;
  std::map<std::string, int> outcomes;
  for (const auto& [device, at] : places) {
    const fields choice = drawn_heuristic(device.first, at);
    const looked_up found = look_up_beside(&choice, table, {device.second, device.first, "", ""}, at, checks_at(at));
    assertions += lookup_assertion(device, at, scalar_text(table.configs[found.config].values[0].value),
                                   match_level_names.at(static_cast<std::size_t>(found.level)));
    if (!usable_choice(table, choice, {device.second, device.first, "", ""}, checks_at(at))) {
      ++outcomes["cannot run"];
    } else if (found.level == match_level::heuristic) {
      ++outcomes[found.rejected.empty() ? "stays" : "stays, since the table's config cannot run"];
    } else {
      ++outcomes[found.entry != nullptr ? "listed departure" : "learned departure"];
    }
  }
  INFO(fmt::format("seed {}: {}", seed, outcomes));
  CHECK(outcomes.size() == 5);
  folder.write("config.hpp", std::string(drawn_config) + drawn_heuristic_code);
  write_header(folder / "t.hpp", {table}, "t");
  compile_assertions(folder, assertions);
}

TEST_CASE("the closest name of an architecture serves, and CPUs, AMD's cards and unknown ones keep apart") {
  const scratch folder;
  const std::string file = imported_blocks(folder, {{"NVIDIA A100-SXM4-80GB", 1},
                                                    {"NVIDIA A800 40GB", 2},
                                                    {"NVIDIA H100 80GB HBM3", 3},
                                                    {"NVIDIA H20", 4},
                                                    {"NVIDIA H200", 5},
                                                    {"RTX 4070 Ti", 6},
                                                    {"RTX 4070", 7},
                                                    {"L40", 11},
                                                    {"L4", 12},
                                                    {"AMD EPYC 9654", 8},
                                                    {"AMD Instinct MI250X", 9},
                                                    {"Some card", 10}});
  run({built("warptune"), "emit", file, "--output", folder / "t.hpp"}).ok();
  const std::vector<std::tuple<named_device, int, std::string>> wanted = {
      {{80, "NVIDIA A800-SXM4-80GB"}, 2, "architecture"},
      {{90, "NVIDIA H20-3e"}, 4, "architecture"},
      {{90, "NVIDIA H200 NVL"}, 5, "architecture"},
      {{90, "h100 pcie"}, 3, "architecture"},
      {{89, "NVIDIA GeForce RTX 4070 Laptop GPU"}, 7, "architecture"},
      {{0, "Intel Xeon 8480"}, 8, "architecture"},
      {{89, "NVIDIA L40S"}, 11, "architecture"},
      {{0, "gfx90a"}, 9, "architecture"},
      {{0, "AMD Instinct MI100"}, 9, "generation"},
      {{0, "AMD Instinct MI300X"}, 1, "baseline"},
      {{0, "Some card"}, 10, "device"},
      {{0, "Other card"}, 1, "baseline"}};
  std::string assertions = lookup_assertion({0, ""}, {1}, "8", "architecture");
  for (const auto& [device, block, level] : wanted) {
    const json said =
        run({built("warptune"), "lookup", file, "--json", "--size", "n=1", "--device", device.second}).value();
    INFO(device.second);
    CHECK(said["level"] == level);
    CHECK((said["config"]["block"] == block || level == "baseline"));
    assertions += lookup_assertion(device, {1}, said["config"]["block"].dump(), level);
  }
  compile_assertions(folder, assertions);
}

TEST_CASE("0 is not 1, and an exact size matches before any other is near") {
  const scratch folder;
  kernel_schema schema = sample_schema();
  schema.sizes = {"n", "radius"};
  schema.exact_sizes = {"radius"};
  record_set records;
  for (const auto& [n, radius, block] : {std::array<std::int64_t, 3>{1, 0, 64}, {1, 1, 256}, {1'000'000, 2, 512}}) {
    records.decisions.push_back(sample_decision(sample_context(0), {{block, 5}}));
    records.decisions.back().where.problem = {{"n", n}, {"radius", radius}};
  }
  emit_header(records, {{schema, {}}}, {folder / "t.hpp", "", {}, false, {}});
  compile_assertions(folder, lookup_assertion({80, "A100"}, {1, 0}, "64", "device") +
                                 lookup_assertion({80, "A100"}, {1'000'000, 1}, "256", "device") +
                                 lookup_assertion({80, "A100"}, {1, 2}, "512", "device") +
                                 lookup_assertion({80, "A100"}, {1, 3}, "256", "device"));
  const std::string flags = folder.write(
      "flags.csv", "kernel,device,size:on,block,time_ms\nk,A100,0,32,1\nk,A100,0,96,2\nk,A100,1,32,2\nk,A100,1,96,1\n");
  CHECK(run({built("warptune"), "export", flags, "--format", "vllm"}).value() ==
        parse_json(R"({"0": {"block": 32}, "1": {"block": 96}})"));
}

TEST_CASE("dispatch refuses invalid sizes when a flag is 0, but not when there is no work") {
  const scratch folder;
  kernel_schema schema = sample_schema();
  std::tie(schema.config_type, schema.include, schema.valid_sizes) = std::tuple("my::config", "config.hpp", 2);
  schema.sizes = {"n", "flag"};
  schema.exact_sizes = {"flag"};
  folder.write("config.hpp", replaced(drawn_config, "n % c.block == 0", "n == c.block"));
  emit_header({}, {{schema, {}}}, {folder / "t.hpp", "", {}, false, {}});
  const std::string source = folder.write("use.cpp", R"(#include "t.hpp"
    bool throws(t::sizes at) try { return t::dispatch({}, at, [](auto) { return false; }); } catch (const std::invalid_argument&) { return true; }
    int main() { return throws({5, 0}) && throws({5, 1}) && !throws({0, 1}) && !throws({128, 0}) ? 0 : 1; })");
  run(cxx_command() + words{source, "-o", folder / "use"}).ok();
  run({folder / "use"}).ok();
}

TEST_CASE("warptune lookup says why the other configs were passed over, and refuses what it cannot answer") {
  const scratch folder;
  const std::string file = imported_blocks(folder, {{"A100", 64}, {"H100", 256}, {"L4", 512}});
  const words lookup = {built("warptune"), "lookup", file};
  CHECK_THAT(run(lookup + words{"--device", "sm_87", "--size", "n=9"}).ok().out,
             mentions("not block=64: it is of A100 (sm_80), which is less like this device") &&
                 mentions("copy on sm_87 at n=9: block=512\n  level generation: the entry of L4 (sm_89) at n=1"));
  CHECK_THAT(run(lookup + words{"--device", "A10", "--size", "n=9"}).ok().out,
             mentions("block=512\n") && mentions("not block=256: it is of a device that is not related"));
  CHECK_THAT(run(lookup + words{"--device", "A10"}).err, mentions("--size needs a value for each of n"));
  CHECK_THAT(run(lookup + words{"--device", "A10", "--size", "m=1"}).err, mentions("--size m names no size of copy"));
  CHECK_THAT(run(lookup + words{"--device", "A10", "--size", "n=-1"}).err, mentions("0 or more"));
  CHECK_THAT(run(lookup + words{"--device", "A10", "--kernel", "other"}).err,
             mentions("no kernel matches 'other'; it has copy"));
  CHECK_THAT(run(lookup + words{"--size", "n=1"}).err, mentions("--device is required"));
}
