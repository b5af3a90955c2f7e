// Writes the part of a generated header that chooses among a kernel's configs: lookup, dispatch and their rules.
#pragma once

#include <warptune/detail/table/header_rule.hpp>
#include <warptune/occupancy/architecture.hpp>
#include <warptune/shape.hpp>

namespace warptune::detail {

class lookup_writer {
 public:
  explicit lookup_writer(const kernel_table& table) : table_(&table), schema_(&table.schema), variants_(table) {
    for (const std::string& size : schema_->sizes) sizes_.push_back(fmt::format("at.{}.value", identifier(size)));
  }

  std::string text() const {
    std::string members;
    for (const std::string& size : schema_->sizes)
      members += fmt::format(" ::warptune_table_2::size {} = {{}};", identifier(size));
    return fmt::format(R"(using ::warptune_table_2::device;
using ::warptune_table_2::level;
struct sizes {{{members} }};
template <int Index> struct carrier {{ static constexpr config value = {variants}[Index]; }};
inline constexpr auto logs = ::warptune_table_2::logs_of(entries);
{captured}
{inlined}constexpr ::warptune_table_2::found find_entry(const device& on, [[maybe_unused]] const sizes& at,
                                               [[maybe_unused]] bool in_this_build) {{
{capture}  const auto usable = [&]([[maybe_unused]] const auto& entry, [[maybe_unused]] bool same_arch) -> bool {{
{rules}    return true;
  }};
{ruled}  const auto found = ::warptune_table_2::find<groups, entries, logs, {count}>(on, {{{values}}}, usable, std::make_index_sequence<groups.size()>{{}});
{fallbacks}}}

/// The config for a device and sizes, and how closely the table matched the device.
constexpr ::warptune_table_2::choice<config> lookup(const device& on, const sizes& at = {{}}) {{
  const auto found = find_entry(on, at, false);
  return {{configs[found.config], found.matched}};
}}

/// Calls `function` with the config as a constant: `[&]<config C>()`, `[&]<class C>()` or `[&](auto c)`, where the last
/// two read `C::value` or `c.value`. Each may take one more argument, the config with its run-time members.
template <class Function>
constexpr decltype(auto) dispatch(const device& on, const sizes& at, Function&& function) {{
  const auto found = find_entry(on, at, true);
{refusal}  switch (found.config) {{
{cases}    default: break;
  }}
  return {first_call};
}}
)",
                       fmt::arg("members", members), fmt::arg("captured", captured()), fmt::arg("capture", capture()),
                       fmt::arg("ruled", ruled()), fmt::arg("inlined", has_rule(*table_) ? always_inline : ""),
                       fmt::arg("variants", has_run_time_members(*schema_) ? "variants" : "configs"),
                       fmt::arg("rules", rules()), fmt::arg("count", sizes_.size()),
                       fmt::arg("values", joined(sizes_, ", ")), fmt::arg("fallbacks", fallbacks()),
                       fmt::arg("refusal", refusal()), fmt::arg("cases", cases()), fmt::arg("first_call", call(0))) +
           definitions();
  }

 private:
  bool depends_on_sizes() const { return calls_valid(*schema_) && schema_->valid_sizes > 0; }

  std::string captured() const {
    if (sizes_.empty()) return "";
    std::string titles = "kernel,";
    for (const std::string& each : schema_->sizes)
      titles += (each == "kernel" || each == "calls" ? "size:" : "") + identifier(each) + ",";
    return fmt::format("struct captured {{ static constexpr const char *name = \"{}\", *titles = \"{}calls\\n\"; }};\n",
                       identifier(schema_->kernel), titles);
  }

  std::string capture() const {
    if (sizes_.empty()) return "";
    return fmt::format(
        "#if defined(WARPTUNE_CAPTURE) && !defined(__CUDA_ARCH__)\n"
        "  if (!__builtin_is_constant_evaluated()) ::warptune_capture_1::counter<captured, {}>::note({});\n#endif\n",
        sizes_.size(), number_list(sizes_));
  }

  std::string ruled() const {
    if (!has_rule(*table_)) return "";
    std::string text =
        "  const auto closest = ::warptune_table_3::closest<groups>(on, std::make_index_sequence<groups.size()>{});\n";
    for (std::size_t place = 0; place < table_->devices.size(); ++place) {
      if (table_->devices[place].learned) text += rule_writer(*table_, place).step(sizes_);
    }
    return text;
  }

  std::string valid_call(std::string_view index) const {
    return fmt::format("valid(configs[{}]{})", index, depends_on_sizes() ? ", " + joined(sizes_, ", ") : "");
  }

  std::string call(std::size_t config) const {
    return fmt::format("::warptune_table_2::call<carrier<{}>, {}>(function, configs[{}])", variants_.of_config[config],
                       has_run_time_members(*schema_), config);
  }

  std::string cases() const {
    std::string text;
    for (std::size_t i = 1; i < table_->configs.size(); ++i) {
      const std::vector<int>& only_on = table_->configs[i].only_on;
      text +=
          only_on.empty()
              ? fmt::format("    case {}: return {};\n", i, call(i))
              : fmt::format(
                    "    case {}:\n      if constexpr (::warptune_table_2::pass_has({})) return {};\n      break;\n", i,
                    number_list(only_on), call(i));
    }
    return text;
  }

  std::string fallbacks() const {
    if (!depends_on_sizes()) return "  return found;\n";
    std::string text = fmt::format("  if (found.matched != level::baseline || {}) return found;\n", valid_call("0"));
    for (const std::size_t each : table_->fallbacks)
      text += fmt::format("  if ({}) return {{{}, level::baseline}};\n", valid_call(std::to_string(each)), each);
    return text + "  return {0, level::none};\n";
  }

  /// With a size of 0 there is no work to get wrong.
  std::string refusal() const {
    if (!depends_on_sizes()) return "";
    return fmt::format("  if (found.matched == level::none && {} != 0)\n    ::warptune_table_3::refuse({}, {});\n",
                       joined(sizes_, " != 0 && "),
                       cpp_literal(fmt::format("warptune: no config in the header of {} is valid at {} =",
                                               schema_->kernel, joined(schema_->sizes, " "))),
                       number_list(sizes_));
  }

  /// A kernel that the application builds from source gets its config through the options of that build.
  std::string definitions() const {
    if (!schema_->built_from_source) return "";
    std::string text =
        "\ninline ::std::string definitions([[maybe_unused]] const config& chosen) {\n  ::std::string options;\n";
    for (const schema_parameter& each : schema_->parameters) {
      if (each.run_time) continue;
      text += fmt::format("  options.append(\" -D{}=\").append(::std::to_string(static_cast<long long>(chosen.{})));\n",
                          identifier(each.name), identifier(each.member));
    }
    return text + "  return options;\n}\n";
  }

  /// The tests that an entry must pass before it serves a device and sizes that it was not measured at.
  std::string rules() const {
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
          "    if (entry.config == {0} && !(::warptune_table_2::among(on.arch, {1}) && (!in_this_build ||\n"
          "        (::warptune_table_2::build_has({1}) && ::warptune_table_2::build_targets(on.arch))))) return "
          "false;\n",
          i, number_list(table_->configs[i].only_on));
    }
    if (calls_valid(*schema_)) text += fmt::format("    if (!{}) return false;\n", valid_call("entry.config"));
    return text;
  }

  const kernel_table* table_;
  const kernel_schema* schema_;
  table_variants variants_;
  std::vector<std::string> sizes_;  // as expressions
};

}  // namespace warptune::detail
