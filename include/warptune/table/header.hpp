// Writes tables as a C++ header: first the data, for a reviewer to read, and then the look-up.
#pragma once

#include <warptune/occupancy/architecture.hpp>
#include <warptune/shape.hpp>
#include <warptune/table/header_logic.hpp>
#include <warptune/table/identifiers.hpp>
#include <warptune/table/table.hpp>

#include <set>

namespace warptune::detail {

template <class Numbers>
std::string number_list(const Numbers& values) {
  return fmt::format("{{{}}}", fmt::join(values, ", "));
}

class kernel_writer {
 public:
  explicit kernel_writer(const kernel_table& table) : table_(&table), names_(&table.names) {}

  std::string data() const {
    std::string text = config_type();
    text += table_->pinned ? "\n// Pinned: no record changes this config.\n" : "\n";
    text += "inline constexpr config configs[] = {\n";
    for (std::size_t i = 0; i < table_->configs.size(); ++i) {
      const table_config& each = table_->configs[i];
      text += fmt::format("    {},  // {}{}{}\n", config_value(each.values), i,
                          i == 0 && !table_->pinned ? ": the default" : "",
                          each.only_on.empty() ? "" : fmt::format(": only on sm_{}", fmt::join(each.only_on, ", sm_")));
    }
    std::string groups;
    std::string entries;
    std::size_t count = 0;
    for (const device_table& each : table_->devices) {
      groups += fmt::format("    {{{}, {}, {}{}}},\n", each.device.arch, cpp_literal(each.device.name),
                            each.entries.size(), each.estimated ? ", /*estimated=*/true" : "");
      entries += fmt::format("    // {}{}.\n", printable(device_text(each.device)),
                             each.cache.empty() ? "" : ", " + printable(each.cache) + " cache");
      for (const table_entry& entry : each.entries) entries += entry_line(entry);
      count += each.entries.size();
    }
    text += fmt::format("}};\n\n// Each row is {{{}}}, a config and its shared bytes. Intervals are 95%.\n",
                        printable(joined(names_->sizes, ", ")));
    text += array_text(fmt::format("::warptune_table_1::entry<{}>", names_->sizes.size()), "entries", count, entries);
    return text + "\n" + array_text("::warptune_table_1::group", "groups", table_->devices.size(), groups);
  }

  /// An OpenCL kernel gets its config through the options of its build.
  std::string definitions() const {
    if (!names_->opencl) return "";
    std::string text = "\ninline ::std::string definitions(const config& chosen) {\n  ::std::string options;\n";
    for (const schema_parameter& each : names_->parameters) {
      text += fmt::format("  options.append(\" -D{}=\").append(::std::to_string(static_cast<long long>(chosen.{})));\n",
                          identifier(each.name), identifier(each.member));
    }
    return text + "  return options;\n}\n";
  }

  std::string logic() const {
    std::string members;
    std::vector<std::string> values;
    for (const std::string& size : names_->sizes) {
      members += fmt::format(" ::warptune_table_1::size {} = {{}};", identifier(size));
      values.push_back(fmt::format("at.{}.value", identifier(size)));
    }
    std::string cases;
    for (std::size_t i = 1; i < table_->configs.size(); ++i) {
      const std::string call = fmt::format("return ::warptune_table_1::call<carrier<{}>>(function);", i);
      const std::vector<int>& only_on = table_->configs[i].only_on;
      cases +=
          only_on.empty()
              ? fmt::format("    case {}: {}\n", i, call)
              : fmt::format("    case {}:\n      if constexpr (::warptune_table_1::pass_has({})) {}\n      break;\n", i,
                            number_list(only_on), call);
    }
    return fmt::format(R"(using ::warptune_table_1::device;
using ::warptune_table_1::level;
struct sizes {{{members} }};
template <int Index> struct carrier {{ static constexpr config value = configs[Index]; }};
inline constexpr auto logs = ::warptune_table_1::logs_of(entries);

constexpr ::warptune_table_1::found find_entry(const device& on, [[maybe_unused]] const sizes& at,
                                               [[maybe_unused]] bool in_this_build) {{
  const auto usable = [&]([[maybe_unused]] const auto& entry, [[maybe_unused]] bool same_arch) -> bool {{
{rules}    return true;
  }};
  return ::warptune_table_1::find<groups, entries, logs, {count}>(on, {{{values}}}, usable, std::make_index_sequence<groups.size()>{{}});
}}

/// The config for a device and sizes, and how closely the table matched the device.
constexpr ::warptune_table_1::choice<config> lookup(const device& on, const sizes& at = {{}}) {{
  const auto found = find_entry(on, at, false);
  return {{configs[found.config], found.matched}};
}}

/// Calls `function.template operator()<C>()`, where C is the config, or a type whose `value` is the config.
template <class Function>
constexpr decltype(auto) dispatch(const device& on, const sizes& at, Function&& function) {{
  switch (find_entry(on, at, true).config) {{
{cases}    default: break;
  }}
  return ::warptune_table_1::call<carrier<0>>(function);
}}
)",
                       fmt::arg("members", members), fmt::arg("rules", rules(values)), fmt::arg("count", values.size()),
                       fmt::arg("values", joined(values, ", ")), fmt::arg("cases", cases));
  }

 private:
  static std::string array_text(const std::string& type, const char* name, std::size_t count, const std::string& rows) {
    return fmt::format("inline constexpr std::array<{}, {}> {}{};\n", type, count, name,
                       count == 0 ? "{}" : "{{\n" + rows + "}}");
  }

  static const char* member_type(const schema_parameter& parameter) {
    const auto any = [&](auto test) { return std::any_of(parameter.values.begin(), parameter.values.end(), test); };
    if (!parameter.enum_type.empty()) return "std::string_view";
    if (any([](const scalar& each) { return std::holds_alternative<std::string>(each); })) return "const char*";
    if (any([](const scalar& each) { return std::holds_alternative<double>(each); })) return "double";
    if (!any([](const scalar& each) { return !std::holds_alternative<bool>(each); })) return "bool";
    const auto wide = [](const scalar& each) {
      return each > scalar(std::int64_t{INT32_MAX}) || each < scalar(std::int64_t{INT32_MIN});
    };
    return any(wide) ? "std::int64_t" : "int";
  }

  bool defines_config() const { return names_->config_type.empty(); }

  std::string config_type() const {
    if (!defines_config()) return fmt::format("using config = ::{};\n", checked_type(names_->config_type));
    std::string text = "struct config {\n";
    for (const schema_parameter& each : names_->parameters)
      text += fmt::format("  {} {};\n", member_type(each), identifier(each.member));
    return text + "};\n";
  }

  std::string member_value(const schema_parameter& parameter, const scalar& value) const {
    const auto* word = std::get_if<std::string>(&value);
    if (defines_config()) {
      const std::string_view type = member_type(parameter);
      return type == "const char*" || type == "std::string_view" ? cpp_literal(scalar_text(value)) : scalar_text(value);
    }
    if (parameter.enum_type.empty()) return word != nullptr ? cpp_literal(*word) : scalar_text(value);
    const std::string type = checked_type(parameter.enum_type);
    return word != nullptr ? fmt::format("::{}::{}", type, identifier(*word))
                           : fmt::format("static_cast<::{}>({})", type, scalar_text(value));
  }

  std::string config_value(const fields& config) const {
    std::vector<std::string> parts;
    parts.reserve(names_->parameters.size());
    for (const schema_parameter& each : names_->parameters) {
      parts.push_back(
          fmt::format(".{} = {}", identifier(each.member), member_value(each, *find_field(config, each.name))));
    }
    return "{" + joined(parts, ", ") + "}";
  }

  static std::string entry_line(const table_entry& entry) {
    std::vector<std::string> notes;
    if (entry.chosen.time_ms > 0) notes.push_back(time_text(entry.chosen.time_ms));
    if (entry.baseline.time_ms > 0) {
      notes.push_back(fmt::format("{} against {} for {}", speedup_text(entry.chosen.speedup),
                                  time_text(entry.baseline.time_ms), entry.baseline.name));
    }
    if (!entry.marks.empty()) notes.push_back("(" + joined(entry.marks, ", ") + ")");
    return fmt::format("    {{{}, {}, {}}},  // {}\n", number_list(entry.sizes), entry.config,
                       entry.chosen.shared_bytes, printable(joined(notes, "  ")));
  }

  /// The tests that an entry must pass before it serves a device and sizes that it was not measured at.
  std::string rules(const std::vector<std::string>& sizes) const {
    std::string text;
    const auto needs_opt_in = [](const device_table& each) {
      return std::any_of(each.entries.begin(), each.entries.end(),
                         [](const auto& e) { return e.chosen.shared_bytes > default_shared_bytes; });
    };
    if (std::any_of(table_->devices.begin(), table_->devices.end(), needs_opt_in)) {
      std::string limits;
      for (const architecture& each : architectures)
        limits += fmt::format("on.arch == {} ? {} : ", each.number, each.shared_bytes_per_block());
      text += fmt::format("    if (!same_arch && entry.shared_bytes > ({}{})) return false;\n", limits,
                          default_shared_bytes);
    }
    for (std::size_t i = 1; i < table_->configs.size(); ++i) {
      if (table_->configs[i].only_on.empty()) continue;
      text += fmt::format(
          "    if (entry.config == {0} && !(::warptune_table_1::among(on.arch, {1}) && (!in_this_build ||\n"
          "        (::warptune_table_1::build_has({1}) && ::warptune_table_1::build_targets(on.arch))))) return "
          "false;\n",
          i, number_list(table_->configs[i].only_on));
    }
    if (names_->valid_sizes >= 0 && !defines_config()) {
      text += fmt::format("    if (!valid(configs[entry.config]{})) return false;\n",
                          names_->valid_sizes == 0 ? "" : ", " + joined(sizes, ", "));
    }
    return text;
  }

  const kernel_table* table_;
  const schema* names_;
};

/// Each kernel has its own namespace inside `outer`; a header's only kernel is also visible in `outer` itself.
inline std::string header_text(const std::vector<kernel_table>& tables, const std::string& outer) {
  std::set<std::string> includes;
  std::set<std::string> kernels;
  std::string data;
  std::string logic;
  for (const kernel_table& each : tables) {
    const std::string& include = each.names.include;
    if (printable(include) != include || contains(include, "\""))
      refuse("a header cannot include '{}'", printable(include));
    if (!include.empty()) includes.insert(fmt::format("#include \"{}\"\n", include));
    const std::string name = identifier(each.names.kernel);
    if (name == outer && !each.names.config_type.empty()) {
      refuse("the header's namespace would clash with the kernel {}; name the header {}_tuned.hpp, or pass --namespace",
             name, name);
    }
    if (!kernels.insert(name).second) refuse("two kernels would both be called {} in the header", name);
    const auto enclosed = [&](const std::string& body) {
      return fmt::format("\nnamespace {0} {{\n{1}namespace {2} {{\n\n{3}\n}}  // namespace {2}\n}}  // namespace {0}\n",
                         outer, tables.size() == 1 ? "inline " : "", name, body);
    };
    data += enclosed(kernel_writer(each).data());
    logic += enclosed(kernel_writer(each).logic() + kernel_writer(each).definitions());
    if (each.names.opencl) includes.insert("#include <string>\n");
  }
  return fmt::format(R"(// Generated by warptune from tuning records. Do not edit: tune again, or pin a config.
// clang-format off
// NOLINTBEGIN
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <type_traits>
#include <utility>

{}
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wsign-conversion"
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

{}{}
// The look-up. Nothing below holds a measurement.

{}{}
#pragma GCC diagnostic pop
// NOLINTEND
)",
                     joined(includes, ""), header_types, data, header_logic, logic);
}

}  // namespace warptune::detail
