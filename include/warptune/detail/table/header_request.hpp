// Writes a generated header's `table_request`, which asks one tuned device for a config that can run.
#pragma once

#include <warptune/detail/table/header_bounds.hpp>
#include <warptune/detail/table/header_rule.hpp>
#include <warptune/detail/table/header_search.hpp>

namespace warptune::detail {

inline bool has_request(const kernel_table& table) { return has_devices(table) || !table.fallback_reaches.empty(); }

inline bool has_restricted_configs(const kernel_table& table) {
  return std::ranges::any_of(table.configs, [](const table_config& each) { return !each.only_on.empty(); });
}

inline bool has_common_tests(const kernel_table& table) {
  return calls_valid(table.schema) || has_restricted_configs(table);
}

inline bool valid_takes_sizes(const kernel_table& table) {
  return calls_valid(table.schema) && table.schema.valid_sizes > 0;
}

/// The call of the user's valid() for the config at `index`.
inline std::string valid_call(const kernel_table& table, std::string_view index) {
  std::string keyed = fmt::format("at.valid_for_keys(configs[{}], at)", index);
  std::string sizes;
  if (valid_takes_sizes(table)) sizes = size_arguments(table.schema);
  std::string plain = fmt::format("is_valid(0, configs[{}]{})", index, sizes);
  const bool has_alternatives = !table.schema.alternatives.empty();
  // Only some alternatives may have a valid() that takes the keys.
  if (table.schema.valid_takes_keys && has_alternatives) return "(" + plain + " && " + keyed + ")";
  if (table.schema.valid_takes_keys) return keyed;
  if (has_alternatives || valid_takes_sizes(table)) return plain;
  return fmt::format("valid(configs[{}])", index);
}

/// The sizes `at`, as in `{at.m, at.n}`.
inline std::string sizes_asked_for(const kernel_schema& schema) {
  std::vector<std::string> values;
  values.reserve(schema.sizes.size());
  for (const std::string& each : schema.sizes) values.push_back("at." + identifier(each));
  return number_list(values);
}

class request_writer {
 public:
  explicit request_writer(const kernel_table& table) : table_(&table), schema_(&table.schema) {}

  std::string text() const {
    if (!has_request(*table_)) return "";
    return fmt::format(R"({}{}struct table_request {{
  const device& on; const sizes& at; bool in_this_build, same_device;
{}{}{}}};
)",
                       config_writer(*schema_).finder(), groups(), allows(), bounds_writer(*table_).text(),
                       config_from());
  }

  /// The expression that asks all devices.
  std::string search() const {
    if (!has_devices(*table_)) return "{0, level::baseline}";
    return fmt::format(
        "warptune_table_6::find<table_request, groups, warptune_table_6::{}, warptune_table_6::{}>(on, at, "
        "in_this_build, std::make_index_sequence<std::size(groups)>{{}})",
        has_named_targets(*table_) ? "named_target_of" : "target_of",
        has_twins(*table_) ? "twins<groups>" : "no_twins");
  }

 private:
  std::string groups() const {
    if (!has_devices(*table_)) return "";
    std::string lines;
    for (const device_table& each : table_->devices) {
      lines += fmt::format("    {{{}, {}, {}, /*estimated=*/{}, /*has_twin=*/{}}},\n", each.device.arch,
                           cpp_literal(each.device.name), target_text(each), each.estimated, has_twin(*table_, each));
    }
    return "inline constexpr warptune_table_6::group groups[] = {\n" + lines + "};\n";
  }

  /// The tests that a config must pass, whichever device's row it is.
  std::string allows() const {
    if (!has_devices(*table_) || !has_common_tests(*table_)) return "";
    std::string lines;
    for (std::size_t i = 0; i < table_->configs.size(); ++i) {
      const std::vector<int>& only_on = table_->configs[i].only_on;
      if (only_on.empty()) continue;
      lines +=
          fmt::format("    if (index == {} && !warptune_table_6::serves(on.arch, {}, in_this_build)) return false;\n",
                      i, number_list(only_on));
    }
    std::string result = "true";
    if (calls_valid(*schema_)) result = valid_call(*table_, "index");
    lines += fmt::format("    return {};\n", result);
    return "  constexpr bool allows(int index) const {\n" + lines + "  }\n";
  }

  /// Each device has a function of its own, so that its rows are constants to the compiler.
  std::string config_from() const {
    if (!has_devices(*table_)) return "";
    std::string text;
    if (has_choice_of_rows(*table_)) {
      text = fmt::format("  constexpr std::array<std::int64_t, {}> asked() const {{ return {}; }}\n",
                         schema_->sizes.size(), sizes_asked_for(*schema_));
    }
    text += "  // The config that a group gives, or -1 if none of its configs can run.\n";
    const std::vector<std::string> names = row_names(*table_);
    for (std::size_t place = 0; place < names.size(); ++place) {
      text += fmt::format(
          "  WARPTUNE_TABLE_6_INLINE constexpr int config_from(warptune_table_6::of_group<{}>) const {{\n{}  }}\n",
          place, choice_among(table_->devices[place], names[place]));
    }
    return text;
  }

  std::string choice_among(const device_table& device, const std::string& rows) const {
    WARPTUNE_ASSERT(!device.entries.empty(), "every device of a table has a row");
    std::vector<std::string> tests;
    if (has_common_tests(*table_)) tests.emplace_back("allows(index)");
    if (!device.reaches.empty()) tests.push_back(fmt::format("fits_{}(index)", rows));
    const std::string test = joined(tests, " && ");
    if (has_one_row(device)) {
      std::string result = "index";
      if (!tests.empty()) result = test + " ? index : -1";
      return fmt::format("    constexpr int index = place_of({}[0].tuned);\n    return {};\n", rows, result);
    }
    std::string text = "    const auto usable = [](int) { return true; };\n";
    if (!tests.empty()) text = fmt::format("    const auto usable = [this](int index) {{ return {}; }};\n", test);
    if (device.learned) text += ask_rule(rows);
    const auto winners = std::ranges::count(device.entries, false, &table_entry::is_reserve);
    return text +
           fmt::format("    return warptune_table_6::nearest<{}, /*Winners=*/{}, /*Exact=*/{}U>(asked(), usable);\n",
                       rows, winners, exact_bits());
  }

  std::string ask_rule(const std::string& rows) const {
    return fmt::format(
        R"(    const std::size_t row = warptune_table_6::ruled_row<exceptions_{0}>(asked(), rule_{0}<warptune_table_6::rule_size>{1});
    if (const int ruled = warptune_table_6::entries<{0}>[row].config; usable(ruled)) return ruled;
)",
        rows, rule_sizes(*schema_));
  }

  std::uint64_t exact_bits() const {
    std::uint64_t bits = 0;
    for (std::size_t i = 0; i < std::min<std::size_t>(schema_->sizes.size(), 64); ++i) {
      if (schema_->is_exact(i)) bits |= std::uint64_t{1} << i;
    }
    return bits;
  }

  const kernel_table* table_;
  const kernel_schema* schema_;
};

}  // namespace warptune::detail
