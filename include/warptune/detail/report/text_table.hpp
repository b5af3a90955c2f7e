// Rows of text as a terminal's table, Markdown or CSV. Users' text stays text in each.
#pragma once

#include <warptune/detail/support/csv.hpp>

namespace warptune::detail {

enum class table_format : std::uint8_t { table, markdown, csv, data };

inline table_format parse_table_format(std::string_view given) {
  const std::string name = lowered(given);
  if (name == "table") return table_format::table;
  if (name == "markdown" || name == "md") return table_format::markdown;
  if (name == "csv") return table_format::csv;
  if (name == "json") return table_format::data;
  refuse("--format needs table, markdown, csv or json, not '{}'", printable(given));
}

/// The first row holds the titles.
using text_table = std::vector<std::vector<std::string>>;

inline std::string markdown_text(std::string_view text) {
  std::string made;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = static_cast<unsigned char>(text[at]) < 0x20 ? ' ' : text[at];
    const bool inside_word = c == '_' && at > 0 && at + 1 < text.size() &&
                             std::isalnum(static_cast<unsigned char>(text[at - 1])) != 0 &&
                             std::isalnum(static_cast<unsigned char>(text[at + 1])) != 0;
    if (c == '<' || c == '>' || c == '&') {
      made += c == '<' ? "&lt;" : c == '>' ? "&gt;" : "&amp;";
      continue;
    }
    if (!inside_word && contains("\\`*_[]|~$#@", std::string_view(&c, 1))) made += '\\';
    made += c;
  }
  return made;
}

inline std::string table_text(text_table rows, table_format format) {
  // A column that no row fills only takes room from people. Programs need it to stay.
  for (std::size_t column = rows.front().size(); format != table_format::csv && rows.size() > 1 && column-- > 0;) {
    if (std::any_of(rows.begin() + 1, rows.end(), [&](const auto& cells) { return !cells[column].empty(); })) continue;
    for (auto& cells : rows) cells.erase(cells.begin() + static_cast<std::ptrdiff_t>(column));
  }
  if (format == table_format::table) return columns(rows);
  std::string text;
  for (std::vector<std::string>& cells : rows) {
    if (format == table_format::csv) {
      text += csv_row(cells);
      continue;
    }
    for (std::string& cell : cells) cell = markdown_text(cell);
    text += "| " + joined(cells, " | ") + " |\n";
    if (&cells == &rows.front()) text += "| " + joined(std::vector<std::string>(cells.size(), "---"), " | ") + " |\n";
  }
  return text;
}

}  // namespace warptune::detail
