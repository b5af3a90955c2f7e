// Writes how a generated header asks the user's heuristic, and departs from it. It mirrors departures.hpp.
#pragma once

#include <warptune/detail/table/header_departures.hpp>
#include <warptune/detail/table/header_request.hpp>

namespace warptune::detail {

/// A family's members give their table the heuristic with their sizes, since they may share that table.
inline bool has_keyed_heuristic(const kernel_table& table) {
  return has_heuristic(table) && table.schema.heuristic->takes_keys;
}

inline bool heuristic_takes_sizes(const kernel_table& table) {
  return has_heuristic(table) && table.schema.heuristic->takes_sizes;
}

/// The call for `arch` and the sizes `at`. `keys` are the template arguments, if it takes any.
inline std::string heuristic_call(const kernel_schema& schema, std::string_view keys = "") {
  const schema_heuristic& heuristic = schema.heuristic.value();
  std::string arguments = "arch";
  if (heuristic.takes_sizes) arguments += size_arguments(schema);
  return fmt::format("::{}{}({})", checked_type(heuristic.function), keys, arguments);
}

class heuristic_writer {
 public:
  explicit heuristic_writer(const kernel_table& table) : table_(&table), schema_(&table.schema) {}

  /// It follows `table_request`.
  std::string text() const {
    if (!has_heuristic(*table_)) return "";
    return incumbent() + departure();
  }

  /// The first statement of the search. Only where the heuristic gives no config that can run does the search go on.
  std::string search() const {
    if (!has_heuristic(*table_)) return "";
    return "  if (const int incumbent = incumbent_at(on, at, in_this_build); incumbent >= 0) return "
           "beside_heuristic(on, at, in_this_build, incumbent);\n";
  }

 private:
  /// A template may call a function that is not constexpr.
  std::string incumbent() const {
    std::string call = "at.heuristic_for_keys(arch, at)";
    if (!has_keyed_heuristic(*table_)) call = heuristic_call(*schema_);
    std::string tests;
    for (std::size_t i = 0; i < table_->configs.size(); ++i) {
      if (!table_->configs[i].is_heuristics) continue;
      tests += fmt::format("  if (!({})) return {};\n",
                           config_writer(*schema_).differ("chosen", fmt::format("configs[{}]", i)), if_usable(i));
    }
    return fmt::format(R"(// The place of the heuristic's config, or -1 if that cannot run.
template <class Device>
constexpr int incumbent_at(const Device& on, [[maybe_unused]] const sizes& at, [[maybe_unused]] bool in_this_build) {{
  const auto arch = on.arch;
  [[maybe_unused]] const config chosen({});
{}  return -1;
}}
)",
                       call, tests);
  }

  std::string if_usable(std::size_t config) const {
    std::vector<std::string> tests;
    if (const std::vector<int>& only_on = table_->configs[config].only_on; !only_on.empty())
      tests.push_back(fmt::format("warptune_table_6::serves(arch, {}, in_this_build)", number_list(only_on)));
    if (calls_valid(*schema_)) tests.push_back(valid_call(*table_, std::to_string(config)));
    if (tests.empty()) return std::to_string(config);
    return fmt::format("{} ? {} : -1", joined(tests, " && "), config);
  }

  std::string departure() const {
    std::string devices;
    const std::vector<std::string> names = row_names(*table_);
    const bool departs = std::ranges::any_of(table_->devices, ever_departs);
    for (std::size_t place = 0; place < names.size() && departs; ++place) devices += on_device(place, names[place]);
    return fmt::format(
        R"({0}constexpr warptune_table_6::choice<int> beside_heuristic({1}const device& on, {1}const sizes& at, {1}bool in_this_build, int incumbent) {{
{2}  return {{incumbent, level::heuristic}};
}}
)",
        departs ? box_test() : "", departs ? "" : "[[maybe_unused]] ", devices);
  }

  std::string box_test() const {
    return fmt::format(R"(constexpr bool holds(const table_box& box, const std::array<std::int64_t, {}>& at) {{
  bool inside = true;
  for (std::size_t i = 0; i != at.size(); ++i) inside &= (box.least[i] <= 0 || box.least[i] <= at[i]) && at[i] <= box.most[i];
  return inside;
}}
)",
                       schema_->sizes.size());
  }

  /// A device without a name stands for any of its architecture.
  std::string on_device(std::size_t place, const std::string& rows) const {
    const device_table& device = table_->devices[place];
    std::string is_it = fmt::format("warptune_table_6::is_named(on, groups[{}])", place);
    if (!device.estimated && (device.device.arch != 0 || device.kind.maker == vendor::cpu))
      is_it += fmt::format(" || (on.name.empty() && on.arch == {})", device.device.arch);
    if (!ever_departs(device)) return fmt::format("  if ({}) return {{incumbent, level::heuristic}};\n", is_it);
    const std::string index = device.learned ? ruled_index(rows) : listed_index(device, rows);
    std::string usable = "index >= 0";
    if (has_common_tests(*table_)) usable += " && request.allows(index)";
    if (!device.reaches.empty()) usable += fmt::format(" && request.fits_{}(index)", rows);
    return fmt::format(R"(  if ({}) {{
    const table_request request{{on, at, in_this_build, !on.name.empty()}};
    const std::array<std::int64_t, {}> asked{};
{}    if ({}) return {{index, request.same_device ? level::device : level::architecture}};
    return {{incumbent, level::heuristic}};
  }}
)",
                       is_it, schema_->sizes.size(), sizes_asked_for(*schema_), index, usable);
  }

  std::string ruled_index(const std::string& rows) const {
    return fmt::format(
        R"(    const auto rule = [&] {{ return holds(supported_{0}, asked) ? departs_{0}<warptune_table_6::rule_size>{1}() : 0; }};
    const bool departs = warptune_table_6::ruled_row<overruled_{0}>(asked, rule) == 1;
    const int index = departs ? warptune_table_6::entries<{0}>[warptune_table_6::ruled_row<exceptions_{0}>(asked, rule_{0}<warptune_table_6::rule_size>{1})].config : -1;
)",
        rows, rule_sizes(*schema_));
  }

  static std::string listed_index(const device_table& device, const std::string& rows) {
    std::string text = "    const int index =\n";
    for (std::size_t i = 0; i < device.departures.size(); ++i) {
      const listed_departure& each = device.departures[i];
      text += fmt::format("        incumbent == {} && holds(departures_{}[{}].around, asked) ? {} :\n", each.incumbent,
                          rows, i, device.entries[each.entry].config);
    }
    return text + "        -1;\n";
  }

  const kernel_table* table_;
  const kernel_schema* schema_;
};

}  // namespace warptune::detail
