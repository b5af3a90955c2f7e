// Splits and writes delimited text, with quotes as RFC 4180 has them.
#pragma once

#include <warptune/detail/support/format.hpp>
#include <warptune/detail/support/passed_over.hpp>

namespace warptune::detail {

class csv_reader {
 public:
  /// If the `delimiter` is a space, any number of them counts as one.
  csv_reader(std::string_view text, char delimiter, std::size_t first_line = 1)
      : text_(text), delimiter_(delimiter), line_(first_line) {}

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
    if (delimiter_ == ' ') std::erase(cells, "");
    if (cells.empty()) cells.emplace_back();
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
  std::size_t line_;
  std::size_t row_line_ = 0;
  std::size_t width_ = 0;  // of the last row
};

/// Where a table starts, after whatever a program printed before it.
struct header_place {
  std::size_t offset = 0;
  char delimiter = ',';

  csv_reader reader_of(std::string_view text) const {
    const auto lines_before = static_cast<std::size_t>(std::ranges::count(text.substr(0, offset), '\n'));
    return {text.substr(offset), delimiter, lines_before + 1};
  }
};

/// The first line whose cells pass `is_header`, among those of the first 4 MiB that hold the lower-case `mark`.
template <class Test>
std::optional<header_place> find_header_with(std::string_view text, std::string_view mark, Test is_header) {
  const std::string lower = lowered(text.substr(0, std::size_t{4} << 20U));
  for (std::size_t at = lower.find(mark); at != std::string::npos; at = lower.find(mark, lower.find('\n', at))) {
    const std::size_t start = lower.rfind('\n', at) + 1;
    const std::string_view line = text.substr(start, text.find('\n', at) - start);
    for (const char delimiter : {',', ';', '\t', '|'}) {
      try {
        const std::vector<std::string> cells = csv_reader(line, delimiter).next().value();
        if (cells.size() > 1 && is_header(cells)) return header_place{.offset = start, .delimiter = delimiter};
      } catch (const error&) {
        continue;  // the quotes make no sense with this delimiter
      }
    }
  }
  return std::nullopt;
}

/// Whether some cell is a number, in whichever way it is written. A row of titles has none.
inline bool has_number(const std::vector<std::string>& cells) {
  return std::ranges::any_of(cells, [](const std::string& each) {
    return std::ranges::any_of(each, is_digit) && each.find_first_not_of("0123456789.,' eE+-") == std::string::npos;
  });
}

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
