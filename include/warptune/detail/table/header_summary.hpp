// Writes the lines at the top of a generated header that say how each table stands. The build's check reads them.
#pragma once

#include <warptune/detail/table/identifiers.hpp>
#include <warptune/detail/table/quality_text.hpp>

namespace warptune::detail {

/// In the order of `freshness`. No other line of a header starts with one of these.
inline constexpr std::array<std::string_view, 4> summary_titles = {"Tuned", "Accepted", "Perhaps stale", "Stale"};

/// What follows a kernel's name on its line, if no device has a row.
inline std::string untuned_ending(const kernel_schema& schema) {
  if (schema.heuristic) return " keeps its heuristic";
  return "";
}

inline std::string summary_lines(const kernel_table& table) {
  const auto line = [&](std::string_view title, const std::string& rest) {
    return fmt::format("// {}: {}\n", title, comment_text(table.schema.kernel.text() + rest));
  };
  if (table.pinned) return line("Pinned", " to " + fields_text(table.configs.front().values));
  if (table.devices.empty()) return line("Untuned", untuned_ending(table.schema));
  std::string text;
  for (const device_table& device : table.devices) {
    freshness worst = freshness::current;
    for (const table_entry& each : device.entries) worst = std::max(worst, each.state);
    text += line(summary_titles.at(static_cast<std::size_t>(worst)), " on " + device_text(device.device));
    if (table.schema.heuristic) text += fmt::format("//   {}\n", departure_text(device));
  }
  return text;
}

}  // namespace warptune::detail
