// Writes, for a reviewer to read, where one device's table departs from the user's heuristic.
#pragma once

#include <warptune/detail/table/departures.hpp>
#include <warptune/detail/table/header_configs.hpp>
#include <warptune/detail/table/header_rule.hpp>

namespace warptune::detail {

inline bool ever_departs(const device_table& device) {
  if (!device.learned) return !device.departures.empty();
  const std::optional<departure_rule>& departure = device.learned->departure;
  return departure && (departure->rule_ever_departs() || !departure->exceptions.empty());
}

class departures_writer {
 public:
  explicit departures_writer(const kernel_table& table) : table_(&table), schema_(&table.schema) {}

  std::string types() const {
    if (!has_heuristic(*table_) || std::ranges::none_of(table_->devices, ever_departs)) return "";
    return fmt::format(
        "struct table_box {{ std::array<std::int64_t, {}> least, most; }};\n"
        "struct table_departure {{ std::size_t row; table_box around; {} beaten; }};\n",
        schema_->sizes.size(), config_writer(*schema_).tuned_type());
  }

  /// `rows` is the name of the device's rows.
  std::string text(const device_table& device, const std::string& rows) const {
    if (!has_heuristic(*table_)) return "";
    if (!ever_departs(device))
      return "// No gain is well supported, so the heuristic stays wherever its config can run.\n";
    if (device.learned) return ruled(*device.learned->departure, rows);
    return listed(device, rows);
  }

 private:
  std::string box(const size_box& sizes) const {
    return fmt::format("{{{}, {}}}", size_initialiser(*schema_, sizes.least), number_list(sizes.most));
  }

  std::string listed(const device_table& device, const std::string& rows) const {
    std::string lines;
    for (const listed_departure& each : device.departures) {
      lines += fmt::format("    {{/*row=*/{}, {}, {}}},\n", each.entry, box(each.supported),
                           config_writer(*schema_).tuned_values(table_->configs[each.incumbent].values));
    }
    return fmt::format(
        R"(// A row serves between these sizes, where the heuristic gives the config that it has beaten. Elsewhere the heuristic stays.
inline constexpr table_departure departures_{}[] = {{
{}}};
)",
        rows, lines);
  }

  std::string ruled(const departure_rule& departure, const std::string& rows) const {
    std::vector<served_size> exceptions;
    exceptions.reserve(departure.exceptions.size());
    for (const size_row& each : departure.exceptions)
      exceptions.push_back({.sizes = each, .member = departure.departs_at(each) ? 1U : 0U});
    const rule_writer writer(*schema_, departure.rule, exceptions);
    return fmt::format(
        R"(// Between these sizes the table serves where the next rule gives 1. Elsewhere the heuristic stays.
inline constexpr table_box supported_{}{};
{}// The tuned sizes at which the times say otherwise.
{})",
        rows, box(departure.supported), writer.rule("departs_" + rows),
        writer.exceptions("overruled_" + rows, "departs"));
  }

  const kernel_table* table_;
  const kernel_schema* schema_;
};

}  // namespace warptune::detail
