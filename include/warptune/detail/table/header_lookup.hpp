// Writes what an application calls in a generated header: a kernel's lookup and dispatch.
#pragma once

#include <warptune/detail/table/header_alternative_calls.hpp>
#include <warptune/detail/table/header_capture.hpp>
#include <warptune/detail/table/header_constants.hpp>
#include <warptune/detail/table/header_heuristic.hpp>
#include <warptune/detail/table/header_logic.hpp>

namespace warptune::detail {

inline bool has_definitions(const kernel_table& table) { return table.schema.built_from_source; }

inline std::string size_members(const kernel_schema& schema) {
  std::string text;
  for (const std::string& each : schema.sizes)
    text += fmt::format(" ::warptune_table_6::size {} = {{}};", identifier(each));
  return text;
}

// It stands in the kernel's namespace, from which a valid() is found wherever the tuner found it.
inline constexpr std::string_view header_valid_code =
    R"text(// Calls valid() with the types that it names, or else with 64-bit sizes.
template <class... Size, class = decltype(valid(configs[0], {Size{}}...))>
constexpr auto is_valid(int, const config& c, Size... at) -> decltype(valid(c, at...)) { return valid(c, at...); }
template <class... Size>
constexpr bool is_valid(long, const config& c, Size... at) { return valid(c, at.value...); }
)text";

class lookup_writer {
 public:
  explicit lookup_writer(const kernel_table& table) : table_(&table), schema_(&table.schema), variants_(table) {}

  std::string text() const {
    return fmt::format(
        R"(using warptune_table_6::device;
using warptune_table_6::level;
struct sizes {{{sizes} }};
{carrier}{captured}{valid}{request}{inlined}constexpr warptune_table_6::choice<int> find_config({unused}const device& on, {unused}const sizes& at, {unused}bool in_this_build) {{
{capture}{search}}}

/// The config for a device and sizes, and how closely the table matched the device.
constexpr warptune_table_6::choice<config> lookup(const device& on, const sizes& at = {{}}) {{
  const auto found = find_config(on, at, false);
  return {{configs[found.config], found.matched}};
}}

/// Calls `function` with the config as a constant: `[&]<config C>()`, `[&]<class C>()` or `[&](auto c)`, where the last
/// two read `C::value` or `c.value`. Each may take one more argument, the config with its run-time members.
template <{function_types}>
constexpr decltype(auto) dispatch(const device& on, const sizes& at, {functions}) {{
  {found}const auto found = find_config(on, at, true);
{refusal}{cases}  return {first_call};
}}
{definitions}{constants})",
        fmt::arg("sizes", asked_members()), fmt::arg("carrier", carrier()), fmt::arg("captured", captured()),
        fmt::arg("valid", valid_code()), fmt::arg("function_types", function_types(*schema_)),
        fmt::arg("functions", function_parameters(*schema_)),
        fmt::arg("request", request_writer(*table_).text() + heuristic_writer(*table_).text()),
        // A call would take a third of a look-up's time.
        fmt::arg("inlined", has_devices(*table_) ? "WARPTUNE_TABLE_6_INLINE " : ""),
        fmt::arg("unused", has_devices(*table_) ? "" : "[[maybe_unused]] "), fmt::arg("capture", capture()),
        fmt::arg("search", heuristic_writer(*table_).search() + search()),
        fmt::arg("found", table_->configs.size() > 1 ? "" : "[[maybe_unused]] "), fmt::arg("refusal", refusal()),
        fmt::arg("cases", cases()), fmt::arg("first_call", call(0)), fmt::arg("definitions", definitions()),
        fmt::arg("constants", constants_writer(*table_).carrier()));
  }

 private:
  /// Each member that uses this table gives its own valid() and heuristic with the sizes.
  std::string asked_members() const {
    std::string text = size_members(*schema_);
    if (calls_keyed_valid(*schema_)) text += " bool (*valid_for_keys)(const config&, const sizes&) = nullptr;";
    if (has_keyed_heuristic(*table_)) text += " config (*heuristic_for_keys)(int, const sizes&) = nullptr;";
    return text;
  }

  std::string valid_code() const {
    if (!calls_valid(*schema_)) return "";
    if (!schema_->alternatives.empty()) return alternatives_valid_code(*schema_);
    if (!valid_takes_sizes(*table_) || schema_->valid_takes_keys) return "";
    return std::string(header_valid_code);
  }

  std::string carrier_of(std::string_view list) const {
    std::string value = fmt::format("config value = {}[Index]", list);
    if (!schema_->alternatives.empty())
      value = fmt::format("auto value = std::get<{0}[Index].index()>({0}[Index])", list);
    return fmt::format("template <int Index> struct carrier {{ static constexpr {}; }};\n", value);
  }

  std::string carrier() const {
    if (!has_run_time_members(*schema_)) return carrier_of("configs");
    std::string text =
        "// What is compiled. Run-time members have their default values here.\ninline constexpr config variants[] = "
        "{\n";
    for (const fields& each : variants_.distinct) text += fmt::format("    {},\n", config_writer(*schema_).whole(each));
    return text + "};\n" + carrier_of("variants");
  }

  /// A family logs the sizes itself, since several members may share this table.
  bool captures() const { return has_sizes(*table_) && !schema_->kernel.is_member(); }
  std::string captured() const {
    if (!captures()) return "";
    return captured_struct(*schema_);
  }
  std::string capture() const {
    if (!captures()) return "";
    return capture_call(*schema_);
  }

  std::string search() const {
    const std::string among_devices = request_writer(*table_).search();
    if (!valid_takes_sizes(*table_)) return fmt::format("  return {};\n", among_devices);
    const auto line = [this](std::size_t config, const std::string& also) {
      return fmt::format("  if ({}{}) return {{{}, level::baseline}};\n", valid_call(*table_, std::to_string(config)),
                         also, config);
    };
    std::string text = fmt::format("  const warptune_table_6::choice<int> found = {};\n", among_devices);
    text += fmt::format("  if (found.matched != level::baseline || {}) return found;\n", valid_call(*table_, "0"));
    for (const std::size_t each : table_->fallbacks) {
      if (!table_->fallback_reaches.empty())
        text += line(each, fmt::format(" && table_request{{on, at, in_this_build, false}}.fits_as_fallback({})", each));
    }
    for (const std::size_t each : table_->fallbacks) text += line(each, "");
    return text + "  return {0, level::none};\n";
  }

  std::string call(std::size_t config) const {
    if (const std::optional<std::size_t> place = alternative_of(*schema_, table_->configs[config].values)) {
      const kernel_schema& own = schema_->alternatives[*place];
      return fmt::format("warptune_table_6::call<carrier<{}>, {}>({}, std::get<{}>(configs[{}]))",
                         variants_.of_config[config], has_run_time_members(own), function_for(own), *place, config);
    }
    return fmt::format("warptune_table_6::call<carrier<{}>, {}>(function, configs[{}])", variants_.of_config[config],
                       has_run_time_members(*schema_), config);
  }

  std::string cases() const {
    std::string lines;
    for (std::size_t i = 1; i < table_->configs.size(); ++i) {
      const std::vector<int>& only_on = table_->configs[i].only_on;
      if (only_on.empty()) {
        lines += fmt::format("    case {}: return {};\n", i, call(i));
      } else {
        lines +=
            fmt::format("    case {}:\n      if constexpr (warptune_table_6::pass_has({})) return {};\n      break;\n",
                        i, number_list(only_on), call(i));
      }
    }
    if (lines.empty()) return "";
    return "  switch (found.config) {\n" + lines + "    default: break;\n  }\n";
  }

  /// A 0 means that there is no work to get wrong, unless the size is exact or is tuned at 0.
  bool counts_work(std::size_t size) const {
    return !schema_->is_exact(size) && std::ranges::none_of(schema_->problems, [&](const schema_problem& each) {
      const scalar* value = find_field(each.sizes, schema_->sizes[size]);
      return value != nullptr && *value == scalar(std::int64_t{0});
    });
  }

  std::string refusal() const {
    if (!valid_takes_sizes(*table_)) return "";
    std::string has_work;
    for (std::size_t i = 0; i < schema_->sizes.size(); ++i) {
      if (counts_work(i)) has_work += fmt::format(" && at.{} != 0", identifier(schema_->sizes[i]));
    }
    return fmt::format("  if (found.matched == level::none{})\n    warptune_table_6::refuse({}, {});\n", has_work,
                       cpp_literal(fmt::format("warptune: no config in the header of {} is valid at {} =",
                                               schema_->kernel.name(), joined(schema_->sizes, " "))),
                       sizes_asked_for(*schema_));
  }

  /// A kernel that the application builds from source gets its config through the options of that build.
  std::string definitions() const {
    if (!has_definitions(*table_)) return "";
    std::string text =
        "\ninline ::std::string definitions([[maybe_unused]] const config& chosen) {\n  ::std::string options;\n";
    for (const parameter& each : schema_->parameters) {
      if (each.is_run_time()) continue;
      text += fmt::format("  options.append(\" -D{}=\").append(::std::to_string(static_cast<long long>(chosen.{})));\n",
                          identifier(each.name), identifier(each.member));
    }
    return text + "  return options;\n}\n";
  }

  const kernel_table* table_;
  const kernel_schema* schema_;
  table_variants variants_;
};

}  // namespace warptune::detail
