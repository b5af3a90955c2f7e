// Finds the header of a CSV file of results, among title lines and comments and under any delimiter.
#pragma once

#include <warptune/detail/formats/csv_columns.hpp>
#include <warptune/detail/support/csv.hpp>

namespace warptune::detail {

class csv_header {
 public:
  /// The header is the first row, under any delimiter, that has a time column and another. NumPy writes it as a
  /// comment, so failing that it is a comment which has as many cells as the first row of data.
  std::optional<csv_reader> find_header(std::string_view text) {
    for (const header_form form : {header_form::plain, header_form::other_title, header_form::comment}) {
      for (const char delimiter : std::string_view(form == header_form::comment ? ",;\t| " : ",;\t|")) {
        if (std::optional<csv_reader> reader = header_with(text, delimiter, form)) return reader;
      }
    }
    return std::nullopt;
  }

 protected:
  using kind = csv_column::kind;

  std::size_t count(kind use) const {
    return static_cast<std::size_t>(
        std::count_if(columns_.begin(), columns_.end(), [&](const csv_column& each) { return each.use == use; }));
  }

  void check_header(std::size_t line) const {
    std::set<std::pair<kind, std::string>> seen;
    for (const csv_column& each : columns_) {
      const bool named = each.use == kind::parameter || each.use == kind::size || each.use == kind::key;
      if (each.use != kind::ignored && !seen.emplace(each.use, named ? each.name : "").second) {
        refuse("line {}: the column '{}' repeats an earlier one", line, printable(each.name));
      }
    }
    if (count(kind::parameter) > 64) refuse("line {}: there are more than 64 parameters", line);
  }

  std::vector<std::string> titles_;
  std::vector<csv_column> columns_;
  char delimiter_ = ',';

 private:
  /// A title line may pass for one of the later forms, so they are tried in this order.
  enum class header_form : std::uint8_t { plain, other_title, comment };

  std::optional<csv_reader> header_with(std::string_view text, char delimiter, header_form form) {
    const bool commented = form == header_form::comment;
    csv_reader reader(text, delimiter);
    std::optional<csv_reader> found;
    std::vector<std::string> titles;
    for (int line = 0; line < 100 && (commented || !found); ++line) {
      std::vector<std::string> cells;
      try {
        cells = reader.next().value_or(std::vector<std::string>{""});
      } catch (const error&) {
        break;  // the quotes make no sense with this delimiter
      }
      const bool comment =
          cells.front().starts_with('#') && (cells.front() != "#" || delimiter == ' ' || cells.size() == 1);
      if (found && !comment && !cells.front().empty()) {
        if (cells.size() != titles.size()) found.reset();
        break;
      }
      if (comment) cells.front() = trimmed(std::string_view(cells.front()).substr(1));
      if (comment && delimiter == ' ' && cells.front().empty()) cells.erase(cells.begin());
      if (cells.size() > 1 && cells.front() == "#") cells.front().clear();  // a column of row numbers
      if (comment != commented || !take_as_header(cells)) continue;
      if (form == header_form::plain && std::ranges::find(columns_, kind::time, &csv_column::use)->rank > 0) continue;
      found = reader;
      titles = std::move(cells);
    }
    if (!found) return found;
    take_as_header(titles);
    delimiter_ = delimiter;
    return found;
  }

  bool take_as_header(const std::vector<std::string>& cells) {
    titles_ = cells;
    columns_.resize(titles_.size());
    std::ranges::transform(titles_, columns_.begin(), csv_column_named);
    int best = INT32_MAX;
    for (const csv_column& each : columns_) best = each.use == kind::time ? std::min(best, each.rank) : best;
    for (csv_column& each : columns_) each.use = each.use == kind::time && each.rank > best ? kind::ignored : each.use;
    return count(kind::time) > 0 &&
           count(kind::parameter) + count(kind::cache) + count(kind::source) + count(kind::unit) > 0;
  }
};

}  // namespace warptune::detail
