// Splits and writes delimited text, with quotes as RFC 4180 has them.
#pragma once

#include <warptune/detail/support/format.hpp>
#include <warptune/detail/support/passed_over.hpp>

namespace warptune::detail {

class csv_reader {
 public:
  csv_reader(std::string_view text, char delimiter) : text_(text), delimiter_(delimiter) {}

  /// The line on which the last row began.
  std::size_t line() const { return row_line_; }

  /// The next row's cells, trimmed; nothing at the end.
  std::optional<std::vector<std::string>> next() {
    if (text_.empty()) return std::nullopt;
    row_line_ = line_;
    std::vector<std::string> cells(1);
    cells.reserve(width_);
    bool quoted = false;
    const bool comment = text_.starts_with('#');  // a quote in it need never close
    for (std::size_t at = 0; at <= text_.size(); ++at) {
      const char c = at < text_.size() ? text_[at] : '\n';
      line_ += c == '\n' ? 1 : 0;
      quoted = quoted && !(comment && c == '\n');
      if (quoted && at == text_.size()) refuse("a quote that opens here is never closed");
      if (quoted && text_.substr(at, 2) == "\"\"") {
        cells.back() += text_[at++];
      } else if (c == '"' && (quoted || trimmed(cells.back()).empty())) {
        quoted = !quoted;
      } else if (!quoted && c == '\n') {
        text_.remove_prefix(std::min(at + 1, text_.size()));
        break;
      } else if (!quoted && c == delimiter_) {
        if (cells.size() == most_cells) refuse("a row has more than {} cells", most_cells);
        cells.emplace_back();
      } else {
        cells.back() += c;
      }
    }
    for (std::string& each : cells) {
      if (!std::ranges::all_of(each, is_word)) each = plain(each);
    }
    width_ = cells.size();
    return cells;
  }

 private:
  static constexpr std::size_t most_cells = 16384;

  /// Without no-break spaces, and without the apostrophe that keeps a spreadsheet from reading a formula.
  static std::string plain(const std::string& cell) {
    const std::string text(trimmed(replaced(replaced(cell, "\xc2\xa0", " "), "\xe2\x80\xaf", " ")));
    return text.size() > 1 && text[0] == '\'' && contains("=+-@0123456789", text.substr(1, 1)) ? text.substr(1) : text;
  }

  std::string_view text_;
  char delimiter_;
  std::size_t line_ = 1;
  std::size_t row_line_ = 0;
  std::size_t width_ = 0;  // of the last row
};

/// Text that a spreadsheet would run as a formula gets an apostrophe.
inline std::string csv_row(const std::vector<std::string>& cells) {
  std::vector<std::string> written;
  for (std::string each : cells) {
    if (!each.empty() && contains("=+-@\t\r", each.substr(0, 1)) && !to_number<double>(each)) each.insert(0, "'");
    written.push_back(each.find_first_of(",;\"\n\r") == std::string::npos ? each
                                                                          : '"' + replaced(each, "\"", "\"\"") + '"');
  }
  return joined(written, ",") + '\n';
}

/// Whether a row is neither blank, a comment nor the header again. A comment as wide as the table is counted.
inline bool is_data_row(const std::vector<std::string>& cells, const std::vector<std::string>& titles,
                        passed_over& unused) {
  const bool comment = cells.front().starts_with('#');
  if (comment && cells.size() == titles.size()) unused.count("row", "behind a #");
  return !comment && !std::ranges::all_of(cells, &std::string::empty) && cells != titles;
}

}  // namespace warptune::detail
