// Finds the rows of a capture log that a full disk or a killed process has torn.
//
// An application appends a newline, a row of titles, and then its rows. So a whole append is followed by a blank line
// or by the end of the file. A torn one is followed directly by titles, or lacks its last newline.
#pragma once

#include <warptune/detail/support/strings.hpp>

namespace warptune::detail {

inline bool is_capture_titles(std::string_view line) { return line.starts_with("kernel,") && line.ends_with(",calls"); }

/// Whether an append starts with this line. Its titles may be torn as well.
inline bool starts_append(std::string_view line) {
  constexpr std::string_view first_title = "kernel,";
  if (!line.starts_with(first_title)) return !line.empty() && first_title.starts_with(line);
  return !to_number<std::int64_t>(line.substr(line.rfind(',') + 1));
}

struct mended_log {
  std::string text;                     // with a blank line for each torn row
  std::vector<std::size_t> torn_lines;  // counted from 1
};

/// A file that people wrote, or an older header, has no blank line before its titles. There a row counts as torn only
/// if it also lacks a cell.
inline mended_log without_torn_rows(std::string_view text) {
  const std::vector<std::string_view> lines = split(text, '\n');
  mended_log mended;
  std::string_view titles;
  bool has_blank_separators = false;  // of this append, since older and newer headers may share a log
  for (std::size_t i = 0; i < lines.size(); ++i) {
    std::string_view line = lines[i];
    const bool is_last = i + 1 == lines.size();
    const bool has_titles_glued_on = !titles.empty() && line.size() > titles.size() && line.ends_with(titles);
    if (has_titles_glued_on) {  // by an older header
      mended.torn_lines.push_back(i + 1);
      line = titles;
    } else if (is_capture_titles(line)) {
      const bool follows_blank = i > 0 && lines[i - 1].empty();
      has_blank_separators = follows_blank && (!titles.empty() || trimmed(mended.text).empty());
      titles = line;
    } else if (!titles.empty() && !line.empty() && !line.starts_with('#')) {
      const bool ends_append = is_last || starts_append(lines[i + 1]);
      const bool lacks_cell = line.ends_with(',') || std::ranges::count(line, ',') < std::ranges::count(titles, ',');
      const bool is_torn = has_blank_separators ? ends_append || starts_append(line) : ends_append && lacks_cell;
      if (is_torn) {
        mended.torn_lines.push_back(i + 1);
        line = {};
      }
    }
    mended.text.append(line).append("\n");
  }
  return mended;
}

}  // namespace warptune::detail
