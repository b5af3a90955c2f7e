// A table for each form that a generated header can take, and a program that uses them all.
#pragma once

#include <warptune/detail/table/header.hpp>
#include <warptune/detail/table/incumbents.hpp>

#include "../support/process.hpp"
#include "../support/sample_gemm.hpp"

namespace header_forms {

inline const words strict_warnings = {"-pedantic-errors", "-Wall",    "-Wextra",
                                      "-Wconversion",     "-Wshadow", "-Wsign-conversion",
                                      "-Wold-style-cast", "-Wundef",  "-Wdouble-promotion",
                                      "-Werror"};

inline fields config_of(std::int64_t block, const scalar& how = std::string("direct"), std::int64_t passes = 1) {
  return {{"passes", passes}, {"block", block}, {"how", how}, {"prefetch", block > 128}};
}

inline kernel_table untuned() {
  kernel_table table;
  table.schema.kernel = "copy";
  table.schema.config_type = "my::config";
  table.schema.include = "form_config.hpp";
  table.schema.parameters = {{"passes", "passes", "", {std::int64_t{1}}},
                             {"block", "block", "", {std::int64_t{128}}},
                             {"how", "how", "my::staging", {std::string("direct")}},
                             {"prefetch", "prefetch", "", {false, true}}};
  table.schema.default_config = config_of(128);
  table.schema.sizes = {"m", "n"};
  table.configs = {{config_of(128), {}}};
  return table;
}

/// Each device gets one row for each of `blocks`.
inline kernel_table tuned_on(const std::vector<std::pair<std::string, int>>& devices,
                             const std::vector<std::int64_t>& blocks = {64, 256}) {
  kernel_table table = untuned();
  for (const std::int64_t block : blocks) table.configs.push_back({config_of(block, std::string("tiled")), {}});
  for (const auto& [name, arch] : devices) {
    device_table& device = table.devices.emplace_back(device_table{{name, arch, "", ""}, "cold", {}});
    device.kind = target_of(arch, name);
    for (std::size_t i = 0; i < blocks.size(); ++i)
      device.entries.push_back({{16, 100 * blocks[i]}, i + 1, {}, {}, 1, {}});
  }
  return table;
}

inline config_reach reach_up_to(std::int64_t n) {
  const std::vector<size_box> boxes = {{{1, 0}, {4096, n}}, {{1, 0}, {8192, n / 2}}};
  return {reach_basis::probed,
          {{.own_device = true, .boxes = boxes, .limits = launch_limits{1024, 4 * n, 1}},
           {.archs = {86, 89}, .boxes = {boxes[1]}}}};
}

inline void add_bounds(kernel_table& table) {
  table.configs.push_back({config_of(512, std::int64_t{1}), {}});
  device_table& device = table.devices.back();
  device.reaches = {{1, reach_up_to(9000)}, {2, reach_up_to(9000)}};
  table_entry reserve = device.entries.back();
  reserve.config = table.configs.size() - 1;
  reserve.is_reserve = true;
  reserve.marks = {"reserve"};
  device.entries.push_back(reserve);
}

inline void add_shape(kernel_table& table) { table.schema.shape = "my::shape_of"; }

inline void add_fallback(kernel_table& table) {
  table.schema.valid_sizes = 2;
  table.fallbacks = {table.configs.size()};
  table.fallback_reaches = {{table.configs.size(), reach_up_to(5000)}};
  table.configs.push_back({config_of(1), {}});
}

inline void add_run_time_member(kernel_table& table) {
  table.schema.parameters[0].when = stage::launch;
  table.configs[1].values = config_of(128, std::string("direct"), 3);
}

inline void add_restriction(kernel_table& table) { table.configs[2].only_on = {80, 90}; }

inline void give_constants(kernel_table& table) {
  table.schema.constant = constant_kind::with_ptx;
  const device_info& device = table.devices.back().device;
  for (const int target : {80, 86})
    table.constants.push_back({.target = target, .config = 1, .tuned_on = device, .speedup = {1.2, 1.1, 1.3}});
}

inline kernel_table learned(double noise) {
  kernel_table table = sample_gemm::table_from(sample_gemm::results(sample_gemm::sizes(16, 1), noise), 4);
  REQUIRE(table.devices[0].learned);
  table.schema.parameters[0].member = "block";
  return table;
}

inline kernel_table imported() {
  kernel_table table = tuned_on({{"A100", 80}});
  table.schema.config_type = table.schema.include = "";
  table.schema.parameters[0].values = {0.1};
  table.schema.parameters[2].enum_type = "";
  table.configs[1].values[0].value = 0.1;
  return table;
}

/// The heuristic gives the default config and one other, which each device's first row has beaten.
inline void add_listed_departures(kernel_table& table) {
  table.schema.heuristic = schema_heuristic{
      .function = "my::choose", .include = "form_heuristics.hpp", .configs = {{config_of(128)}, {config_of(32)}}};
  for (device_table& each : table.devices) {
    table.schema.heuristic->choices[{each.device.arch, each.entries[0].sizes}] = 1;
    each.entries[0].lead = 2;
  }
  add_heuristic(table, {});
}

inline void add_learned_departure(kernel_table& table) {
  learned_table& learned = table.devices.back().learned.emplace();
  learned.rule = {{.test = {.left = {{.size = 1}}, .limit = 9000}, .otherwise = 2}, {.config = 0}, {.config = 1}};
  learned.departure = departure_rule{
      .supported = {{8, 0}, {32, size_box::unbounded}}, .rule = learned.rule, .exceptions = {{16, 6400}}};
  add_listed_departures(table);
}

/// By the name of its header. Each needs another set of the code that headers share.
inline std::map<std::string, kernel_table> every_form() {
  const auto with = [](kernel_table table, auto... changes) {
    (changes(table), ...);
    return table;
  };
  const kernel_table plain = tuned_on({{"A100", 80}});
  const kernel_table many = tuned_on({{"AMD EPYC 9654", 0}, {"gfx90a", 0}, {"A100", 80}, {"A30", 80}, {"", 86}});
  std::map<std::string, kernel_table> forms = {
      {"empty_form", untuned()},
      {"pinned_form", with(untuned(), [](kernel_table& table) { table.pinned = true; })},
      {"one_row_form", tuned_on({{"A100", 80}}, {64})},
      {"plain_form", plain},
      {"twins_form", tuned_on({{"A100", 80}, {"A30", 80}})},
      {"amd_form", tuned_on({{"gfx90a", 0}})},
      {"bounded_form", with(plain, add_bounds)},
      {"shaped_form", with(plain, add_bounds, add_shape)},
      {"fallback_form", with(untuned(), add_fallback, add_shape)},
      {"generic_form", with(plain, add_fallback)},
      {"restricted_form", with(plain, add_restriction)},
      {"constant_form", with(tuned_on({{"A100", 80}}, {64}), add_run_time_member, give_constants)},
      {"imported_form", imported()},
      {"learned_form", learned(0.5)},
      {"no_exceptions_form", learned(0)},
      {"no_sizes_form", plain},
      {"full_form", with(many, add_bounds, add_shape, add_fallback, add_run_time_member, add_restriction)}};
  forms["generic_form"].schema.config_type = "generic::config";
  forms["no_exceptions_form"].devices[0].learned->exceptions.clear();
  forms["full_form"].schema.exact_sizes = {"m"};
  forms["full_form"].schema.built_from_source = true;
  kernel_table& no_sizes = forms["no_sizes_form"];
  no_sizes.schema.config_type = "without_sizes::config";
  no_sizes.schema.valid_sizes = 0;
  no_sizes.schema.sizes.clear();
  for (table_entry& each : no_sizes.devices[0].entries) each.sizes.clear();

  forms["heuristic_empty_form"] = with(untuned(), add_listed_departures);
  forms["heuristic_listed_form"] = with(plain, add_listed_departures);
  forms["heuristic_learned_form"] = with(plain, add_learned_departure);
  forms["heuristic_full_form"] = with(forms["full_form"], add_learned_departure,
                                      [](kernel_table& table) { table.configs.back().only_on = {80, 90}; });
  forms["heuristic_no_sizes_form"] = with(no_sizes, add_listed_departures, [](kernel_table& table) {
    table.schema.heuristic->function = "my::choose_by_arch";
    table.schema.heuristic->takes_sizes = false;
  });
  forms["run_time_form"] = with(plain, add_listed_departures, [](kernel_table& table) {
    table.schema.heuristic->function = "my::choose_at_run_time";
  });
  forms["run_time_empty_form"] = with(untuned(), add_listed_departures, [](kernel_table& table) {
    table.schema.heuristic->function = "my::choose_at_run_time";
  });
  return forms;
}

/// The same table for a member of the family `copy`, whose type has two bytes.
inline kernel_table as_member(kernel_table table, const std::string& type, std::int64_t head) {
  table.schema.kernel = kernel_id("copy", {{"type", type}, {"head", head}});
  table.schema.keys = {{.name = "type", .type = type, .bytes = 2, .is_floating = true},
                       {.name = "head", .type = "int", .value = head, .bytes = 4}};
  return table;
}

/// Members that are tuned, share a table, borrow a part of one, and are untuned. Their valid() takes the keys.
inline std::vector<kernel_table> family_form() {
  const kernel_table tuned = tuned_on({{"A100", 80}});
  std::vector<kernel_table> members = {as_member(tuned, "__half", 64), as_member(untuned(), "__nv_bfloat16", 64),
                                       as_member(untuned(), "short", 64), as_member(untuned(), "__half", 32)};
  members[1].schema.admitted = {tuned.configs[1].values, tuned.configs[2].values};
  members[2].schema.admitted = {tuned.configs[2].values};
  for (kernel_table& each : members) {
    each.schema.config_type = "keyed::config";
    each.schema.valid_sizes = 2;
    each.schema.valid_takes_keys = true;
  }
  lend_tables({}, members);
  return members;
}

/// Members with a list, with a rule, and untuned. Their heuristic is a template over the keys.
inline std::vector<kernel_table> heuristic_family_form(const std::string& function) {
  const kernel_table tuned = tuned_on({{"A100", 80}});
  std::vector<kernel_table> members = {as_member(tuned, "char16_t", 64), as_member(tuned, "short", 64),
                                       as_member(untuned(), "short", 32), as_member(untuned(), "char16_t", 32)};
  for (kernel_table& each : members) {
    (&each == &members[1] ? add_learned_departure : add_listed_departures)(each);
    each.schema.config_type = "keyed::config";
    each.schema.valid_sizes = 2;
    each.schema.valid_takes_keys = true;
    each.schema.heuristic->function = function;
    each.schema.heuristic->takes_keys = true;
  }
  return members;
}

/// It launches no kernel.
inline constexpr std::string_view use_of_family = R"(#include "family_form.hpp"
static_assert(family_form::lookup<__nv_bfloat16, 64>({80, "A100"}, {16, 6400}).config.block == 64);
static_assert(family_form::lookup<short, 64>({80, "A100"}, {16, 6400}).config.block == 256);
static_assert(family_form::lookup({80, "A100"}, {"__half", 32}, {16, 48}).matched == family_form::level::none);
int use_family_form(const family_form::device& gpu_in_use, int head_in_use, const family_form::sizes& sizes_in_use) {
  const auto add_up = [](auto constant, auto head_size) { return decltype(constant)::value.block + head_size; };
  return family_form::dispatch<__half>(gpu_in_use, {head_in_use}, sizes_in_use, add_up) +
         family_form::dispatch<short, 64>(gpu_in_use, sizes_in_use, [](auto, auto picked) { return picked.block; }) +
         family_form::lookup<short>(gpu_in_use, {head_in_use}, sizes_in_use).config.block;
}
)";

inline constexpr std::string_view use_of_heuristic_families = R"(#include "heuristic_family_form.hpp"
#include "run_time_family_form.hpp"
static_assert(heuristic_family_form::lookup<char16_t, 64>({80, "A100"}, {16, 6400}).config.block == 64);
static_assert(heuristic_family_form::lookup<char16_t, 64>({80, "A30"}, {16, 6400}).config.block == 32);
static_assert(heuristic_family_form::lookup<short, 64>({80, "A100"}, {16, 12800}).config.block == 256);
static_assert(heuristic_family_form::lookup({80, "A100"}, {"short", 32}, {16, 1280}).config.block == 128);
int use_heuristic_family_form(const run_time_family_form::device& gpu_in_use, int head_in_use) {
  const auto add_up = [](auto constant, auto head_size) { return decltype(constant)::value.block + head_size; };
  return heuristic_family_form::dispatch<char16_t>(gpu_in_use, {head_in_use}, {16, 6400}, add_up) +
         run_time_family_form::dispatch<char16_t>(gpu_in_use, {head_in_use}, {16, 6400}, add_up) +
         run_time_family_form::lookup(gpu_in_use, {"short", head_in_use}, {16, 6400}).config.block;
}
)";

/// Includes one form's header, and asks it at run time. It asks at compile time too, if the heuristic allows that.
inline std::string use_of(const std::string& form) {
  const std::string assertion = fmt::format(
      R"(static_assert({0}::lookup({{80, "A100"}}).config.block > 0 && {0}::lookup({{87, "Orin"}}).config.block > 0);)",
      form);
  return fmt::format(R"(#include "{0}.hpp"
#include "launch_form.hpp"
{1}
void use_{0}(const {0}::device& gpu_in_use, const {0}::sizes& sizes_in_use, int* output) {{
  {0}::dispatch(gpu_in_use, sizes_in_use, launch_form{{output}});
  {0}::dispatch(gpu_in_use, sizes_in_use, [&](auto constant, auto picked) {{ launch_form{{output}}(constant, picked); }});
}}
)",
                     form, form.starts_with("run_time") ? "" : assertion);
}

class project {
 public:
  project() {
    for (const auto& [name, table] : forms) {
      write_header(folder / (name + ".hpp"), {table}, name);
      source += use_of(name);
    }
    write_header(folder / "family_form.hpp", family_form(), "family_form");
    source += use_of_family;
    write_header(folder / "heuristic_family_form.hpp", heuristic_family_form("my::choose_by_keys"),
                 "heuristic_family_form");
    write_header(folder / "run_time_family_form.hpp", heuristic_family_form("my::choose_by_keys_at_run_time"),
                 "run_time_family_form");
    source += use_of_heuristic_families;
  }

  words includes() const {
    return {"-I" + folder / "", "-I" + in_source("include"), "-I" + in_source("tests/projects/portable")};
  }

  scratch folder;
  std::map<std::string, kernel_table> forms = every_form();
  std::string source;  // it uses all forms
};

inline std::size_t occurrences_in(const std::string& text, std::string_view mark) {
  return (text.size() - replaced(text, mark, "").size()) / mark.size();
}

/// How many kernels a build for NVIDIA's sm_80 has, or one for AMD, which lacks the restricted configs.
inline std::size_t kernel_count(const project& all, bool has_restricted) {
  std::size_t count = 0;
  for (const auto& [name, table] : all.forms) {
    count += table_variants(table).distinct.size();
    for (const table_config& each : table.configs) count -= !has_restricted && !each.only_on.empty() ? 1U : 0U;
  }
  return count;
}

}  // namespace header_forms
