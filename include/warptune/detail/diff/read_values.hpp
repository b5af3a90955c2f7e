// Reads the values of a generated header, and what the comment of a row says.
#pragma once

#include <warptune/detail/diff/header_cursor.hpp>
#include <warptune/detail/support/units.hpp>
#include <warptune/detail/table/table.hpp>

namespace warptune::detail {

/// Undoes `cpp_literal`. A formatter may have cut the literal in several.
inline std::string literal_value(std::span<const std::string> literals) {
  std::string text;
  for (const std::string_view literal : literals) {
    for (std::size_t at = 1; at + 1 < literal.size(); ++at) {
      const bool is_escape = literal[at] == '\\';
      if (is_escape) ++at;
      if (is_escape && is_digit(literal[at]) && at + 2 < literal.size()) {
        text += static_cast<char>(64 * (literal[at] - '0') + 8 * (literal[at + 1] - '0') + (literal[at + 2] - '0'));
        at += 2;
      } else {
        text += literal[at];
      }
    }
  }
  return text;
}

/// A number, a string, `type::name`, or `static_cast<type>(number)`.
inline scalar member_value(std::span<const std::string> tokens) {
  if (tokens.front().starts_with('"')) return literal_value(tokens);
  const std::string text = joined(tokens, "");
  if (text.ends_with(')')) return parse_scalar(replaced(text.substr(text.rfind('(') + 1), ")", ""));
  if (contains(text, "::")) return tokens.back();
  return parse_scalar(text);
}

/// Each value has a designator, or else they stand in the order of `members`.
inline fields config_values(const list_element& list, const std::vector<std::string>& members) {
  fields config;
  for (const list_element& each : list.elements) {
    const std::span<const std::string> tokens = each.tokens;
    if (tokens.size() > 3 && tokens[0] == ".") {
      config.push_back({tokens[1], member_value(tokens.subspan(3))});
    } else if (!tokens.empty() && list.elements.size() == members.size()) {
      config.push_back({members[config.size()], member_value(tokens)});
    } else {
      refuse("{}: a config needs one value for each member", each.line);
    }
  }
  return config;
}

/// The elements of a `std::array`, which has two pairs of braces unless it is empty.
inline std::vector<list_element> array_in(const header_cursor& code, const std::string& name) {
  const list_element outer = code.after("> " + name + " {").list();
  return outer.elements.empty() ? outer.elements : outer[0].elements;
}

inline size_row row_sizes(const list_element& list, std::size_t count) {
  if (list.elements.size() != count) refuse("{}: a row needs one value for each size", list.line);
  size_row sizes;
  for (const list_element& each : list.elements) sizes.push_back(each.number());
  return sizes;
}

/// What follows `mark`; empty if it is not there.
inline std::string_view text_after(std::string_view text, std::string_view mark) {
  const std::size_t at = text.find(mark);
  return at == std::string_view::npos ? "" : text.substr(at + mark.size());
}

/// In milliseconds, of a text that starts as `time_text` writes. 0 for any other.
inline double leading_time(std::string_view text) {
  const std::string_view time = text.substr(0, text.find(' ', text.find(' ') + 1));
  return to_quantity(time, {{"ns", 1e-6}, {"us", 1e-3}, {"ms", 1}, {"s", 1e3}}).value_or(0);
}

/// Such as "27.6 us  1.29x [1.27, 1.31] against 35.6 us for the default config  not validated  (simulated, stale)".
inline void read_row_note(table_entry& entry, std::string_view note) {
  entry.chosen.time_ms = leading_time(note);
  entry.baseline.time_ms = leading_time(text_after(note, " against "));
  if (contains(note, " for the default config")) entry.baseline.name = "the default config";
  if (contains(note, fmt::format(" for {}", heuristic_title))) entry.baseline.name = heuristic_title;
  if (!note.ends_with(')')) return;
  note.remove_suffix(1);
  for (const std::string_view mark : split(note.substr(note.rfind('(') + 1), ','))
    entry.marks.emplace_back(trimmed(mark));
  entry.is_reserve = std::ranges::count(entry.marks, "reserve") > 0;
}

/// From a config's comment, such as "a fallback, only on sm_80 and sm_90".
inline std::vector<int> only_on_in(std::string_view note) {
  std::vector<int> archs;
  for (const std::string_view word : split(text_after(note, "only on "), ' ')) {
    if (const auto arch = to_number<int>(replaced(text_after(word, "sm_"), ",", ""))) archs.push_back(*arch);
  }
  return archs;
}

}  // namespace warptune::detail
