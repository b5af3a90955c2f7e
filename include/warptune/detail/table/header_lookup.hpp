// Writes the part of a generated header that chooses among a kernel's configs: lookup, dispatch and their rules.
#pragma once

#include <warptune/detail/table/header_rule.hpp>

namespace warptune::detail {

class lookup_writer {
 public:
  explicit lookup_writer(const kernel_table& table) : table_(&table), schema_(&table.schema), variants_(table) {
    for (const std::string& size : schema_->sizes) sizes_.push_back(fmt::format("at.{}.value", identifier(size)));
  }

  std::string text() const {
    return fmt::format(R"(using ::warptune_table_4::device;
using ::warptune_table_4::level;
template <int Index> struct carrier {{ static constexpr config value = {variants}[Index]; }};
inline constexpr auto logs = ::warptune_table_4::logs_of(entries);
{captured}
struct tuned_devices {{
  // The config that one of them gives, or -1 if none of its configs can run.
  template <std::size_t Group>
  [[gnu::always_inline]] static constexpr int config_from([[maybe_unused]] const device& on, [[maybe_unused]] bool same_device,
                                                          [[maybe_unused]] const sizes& at, [[maybe_unused]] bool in_this_build) {{
    [[maybe_unused]] const auto allowed = [&]([[maybe_unused]] int index) -> bool {{
{rules}      return true;
    }};
    {groups}{{
      return -1;
    }}
  }}
}};

{inlined}constexpr ::warptune_table_4::found find_entry(const device& on, const sizes& at, bool in_this_build) {{
{capture}  const auto found = ::warptune_table_4::find<groups, {target}, tuned_devices>(on, at, in_this_build, std::make_index_sequence<groups.size()>{{}});
{fallbacks}}}

/// The config for a device and sizes, and how closely the table matched the device.
constexpr ::warptune_table_4::choice<config> lookup(const device& on, const sizes& at = {{}}) {{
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
                       fmt::arg("captured", captured()), fmt::arg("capture", capture()), fmt::arg("groups", groups()),
                       fmt::arg("inlined", has_rule(*table_) ? always_inline : ""),
                       fmt::arg("variants", has_run_time_members(*schema_) ? "variants" : "configs"),
                       fmt::arg("rules", rules()),
                       fmt::arg("target", has_named_targets(*table_) ? "::warptune_table_4::named_target_of"
                                                                     : "::warptune_table_4::target_of"),
                       fmt::arg("fallbacks", fallbacks()), fmt::arg("refusal", refusal()), fmt::arg("cases", cases()),
                       fmt::arg("first_call", call(0))) +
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

  /// Each device is a branch of its own, so that its entries are constants to the compiler.
  std::string groups() const {
    std::uint64_t exact = 0;
    for (std::size_t i = 0; i < std::min<std::size_t>(sizes_.size(), 64); ++i)
      exact |= schema_->is_exact(i) ? std::uint64_t{1} << i : 0;
    std::string text;
    std::size_t first = 0;
    for (std::size_t place = 0; place < table_->devices.size(); ++place) {
      const device_table& device = table_->devices[place];
      const std::string fits =
          device.reaches.empty() ? "" : fmt::format(" && fits_{}(index, on.arch, same_device, at)", place);
      text += fmt::format(R"(if constexpr (Group == {}) {{
      const auto usable = [&](int index) {{ return allowed(index){}; }};
{}      return ::warptune_table_4::nearest<entries, logs, {}, {}, {}, {}, {}>({}, usable);
    }} else )",
                          place, fits, device.learned ? rule_writer(*table_, place).step(sizes_) : "", first,
                          std::ranges::count(device.entries, false, &table_entry::is_reserve), device.entries.size(),
                          exact, sizes_.size(), number_list(sizes_));
      first += device.entries.size();
    }
    return text;
  }

  std::string valid_call(std::string_view index) const {
    return fmt::format("valid(configs[{}]{})", index, depends_on_sizes() ? ", " + joined(sizes_, ", ") : "");
  }

  std::string call(std::size_t config) const {
    return fmt::format("::warptune_table_4::call<carrier<{}>, {}>(function, configs[{}])", variants_.of_config[config],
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
                    "    case {}:\n      if constexpr (::warptune_table_4::pass_has({})) return {};\n      break;\n", i,
                    number_list(only_on), call(i));
    }
    return text;
  }

  std::string fallbacks() const {
    if (!depends_on_sizes()) return "  return found;\n";
    const auto line = [this](std::size_t config, const std::string& also) {
      return fmt::format("  if ({}{}) return {{{}, level::baseline}};\n", valid_call(std::to_string(config)), also,
                         config);
    };
    std::string text = fmt::format("  if (found.matched != level::baseline || {}) return found;\n", valid_call("0"));
    for (const std::size_t each : table_->fallbacks) {
      if (!table_->fallback_reaches.empty())
        text += line(each, fmt::format(" && fallback_fits({}, on.arch, false, at)", each));
    }
    for (const std::size_t each : table_->fallbacks) text += line(each, "");
    return text + "  return {0, level::none};\n";
  }

  /// A 0 means that there is no work to get wrong, unless the size is exact or is tuned at 0.
  bool counts_work(std::size_t size) const {
    return !schema_->is_exact(size) && std::ranges::none_of(schema_->problems, [&](const schema_problem& each) {
      const scalar* value = find_field(each.sizes, schema_->sizes[size]);
      return value != nullptr && *value == scalar(std::int64_t{0});
    });
  }

  std::string refusal() const {
    if (!depends_on_sizes()) return "";
    std::string has_work;
    for (std::size_t i = 0; i < sizes_.size(); ++i) has_work += counts_work(i) ? " && " + sizes_[i] + " != 0" : "";
    return fmt::format("  if (found.matched == level::none{})\n    ::warptune_table_4::refuse({}, {});\n", has_work,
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

  /// The tests that a config must pass, whichever device's entry it is.
  std::string rules() const {
    std::string text;
    for (std::size_t i = 1; i < table_->configs.size(); ++i) {
      if (table_->configs[i].only_on.empty()) continue;
      text += fmt::format(
          "      if (index == {0} && !(::warptune_table_4::among(on.arch, {1}) && (!in_this_build ||\n"
          "          (::warptune_table_4::build_has({1}) && ::warptune_table_4::build_targets(on.arch))))) return "
          "false;\n",
          i, number_list(table_->configs[i].only_on));
    }
    if (calls_valid(*schema_)) text += fmt::format("      if (!{}) return false;\n", valid_call("index"));
    return text;
  }

  const kernel_table* table_;
  const kernel_schema* schema_;
  table_variants variants_;
  std::vector<std::string> sizes_;  // as expressions
};

}  // namespace warptune::detail
