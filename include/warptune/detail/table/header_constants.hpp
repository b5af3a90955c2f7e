// Writes a generated header's constants for device code: a config for each target that nvcc compiles.
#pragma once

#include <warptune/detail/table/constants.hpp>
#include <warptune/detail/table/header_configs.hpp>

namespace warptune::detail {

class constants_writer {
 public:
  explicit constants_writer(const kernel_table& table) : table_(&table), configs_(table.schema) {}

  /// What a reviewer reads. It follows the header's `configs`.
  std::string data() const {
    if (!table_->schema.has_constants()) return "";
    return fmt::format(R"(
/// The config of code that is compiled for a target, such as 86, at all sizes.
constexpr config for_target([[maybe_unused]] int arch) {{
{}  return {};
}}

/// Whether that config was confirmed to be faster than the first baseline, on this very architecture.
constexpr bool beats_baseline([[maybe_unused]] int arch) {{ return {}; }}
)",
                       cases(), untuned_config(), winning_targets());
  }

  /// The type has one name in all of nvcc's passes, so a kernel that takes it has one name too.
  std::string carrier() const {
    if (!table_->schema.has_constants()) return "";
    return fmt::format(R"(
constexpr config config_for_target(int arch) {{ return for_target(arch); }}
constexpr config compiled_for(int arch) {{ config made = for_target(arch);{} return made; }}
/// A kernel's template argument, whose `value` follows the target that is being compiled. Host code must not read that.
struct this_target {{
#ifdef __CUDA_ARCH__
  static constexpr config value = compiled_for(__CUDA_ARCH__ / 10);
#else
  static constexpr config value = compiled_for(0);
#endif
  static constexpr config for_target(int arch) {{ return config_for_target(arch); }}
}};
)",
                       run_time_defaults());
  }

 private:
  /// For a target that has no constant. One that is newer than warptune gets what the heuristic gives the newest.
  std::string untuned_config() const {
    const std::optional<std::size_t> newest = heuristics_constant(*table_, std::rbegin(architectures)->number);
    if (!newest) return "configs[0]";
    return fmt::format("arch > {} ? configs[{}] : configs[0]", std::rbegin(architectures)->number, *newest);
  }

  /// Neighbours that one device serves share a line.
  std::string cases() const {
    std::string text;
    std::vector<std::string> tests;
    const std::vector<target_constant>& all = table_->constants;
    for (auto each = all.begin(); each != all.end(); ++each) {
      tests.push_back(fmt::format("arch == {}", each->target));
      const std::string device = device_text(each->tuned_on);
      const auto next = std::next(each);
      if (next != all.end() && device_text(next->tuned_on) == device && next->config == each->config) continue;
      std::string note(heuristic_title);
      if (!each->is_heuristics)
        note = fmt::format("{} against {} on {}", speedup_text(each->speedup), each->baseline, device);
      text += fmt::format("  if ({}) return {};  // {}\n", joined(tests, " || "),
                          configs_.whole(table_->configs[each->config].values), comment_text(note));
      tests.clear();
    }
    return text;
  }

  /// Whoever pins a config wants it used.
  std::string winning_targets() const {
    if (table_->pinned) return "true";
    std::vector<std::string> tests;
    for (const target_constant& each : table_->constants) {
      if (each.tuned_on.arch == each.target && each.speedup.low > 1)
        tests.push_back(fmt::format("arch == {}", each.target));
    }
    if (tests.empty()) return "false";
    return joined(tests, " || ");
  }

  /// The tuner has compiled the kernel with these.
  std::string run_time_defaults() const {
    if (!has_run_time_members(table_->schema)) return "";
    std::string text = fmt::format(" constexpr config usual = {};", configs_.whole(table_->schema.default_config));
    for (const parameter& each : table_->schema.parameters) {
      if (each.is_run_time()) text += fmt::format(" made.{0} = usual.{0};", identifier(each.member));
    }
    return text;
  }

  const kernel_table* table_;
  config_writer configs_;
};

/// What a family's `member<Keys...>` offers of the table in the namespace `name`.
inline std::string member_constants(const kernel_table& table, const std::string& name) {
  if (!table.schema.has_constants()) return "";
  return fmt::format(R"(  using this_target = {0}::this_target;
  static constexpr config for_target(int arch) {{ return {0}::for_target(arch); }}
  static constexpr bool beats_baseline(int arch) {{ return {0}::beats_baseline(arch); }}
)",
                     name);
}

/// The same by a family's template `parameters`, which `arguments` name.
inline std::string family_constants(const kernel_schema& schema, const std::string& parameters,
                                    const std::string& arguments) {
  if (!schema.has_constants()) return "";
  return fmt::format(R"(
/// A member's constants for device code.
template <{0}> using this_target = typename member<{1}>::this_target;
template <{0}> constexpr auto for_target(int arch) {{ return member<{1}>::for_target(arch); }}
template <{0}> constexpr bool beats_baseline(int arch) {{ return member<{1}>::beats_baseline(arch); }}
)",
                     parameters, arguments);
}

}  // namespace warptune::detail
