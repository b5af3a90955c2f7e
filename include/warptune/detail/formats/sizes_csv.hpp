// Reads a file of sizes, as an application's capture, a spreadsheet or numpy.savetxt saves it.
#pragma once

#include <map>
#include <set>

#include <warptune/detail/formats/capture_log.hpp>
#include <warptune/detail/formats/csv_numbers.hpp>
#include <warptune/detail/formats/sizes_titles.hpp>
#include <warptune/detail/formats/thin_sizes.hpp>
#include <warptune/detail/support/gzip.hpp>

namespace warptune::detail {

inline constexpr std::size_t most_problems = 20'000;

class sizes_csv {
 public:
  sizes_csv(std::string file, kernel_id kernel, std::vector<std::string> names)
      : file_(std::move(file)), kernel_(std::move(kernel)), names_(std::move(names)) {}

  /// In order of size, with the weights of equal rows added up. It is empty if the file is not about this kernel.
  /// A family's member gets the rows that have its keys in their `key:` columns. An empty cell there suits all.
  std::vector<listed_sizes> read() {
    const mended_log log = without_torn_rows(read_input(file_));
    std::optional<sizes_header> header = find_sizes_header(log.text, names_);
    if (!header) return {};
    delimiter_ = header->delimiter;
    has_commented_titles_ = header->is_comment;
    try {
      columns_ = columns_under(header->titles, kernel_, names_);
      learn_decimal_mark(header->rows);
      for (auto cells = header->rows.next(); cells; cells = header->rows.next()) take(*cells);
    } catch (const error& failure) {
      refuse("{}: line {}: {}", file_, header->rows.line(), failure.what());
    }
    note_what_is_left_out(log.torn_lines);

    std::vector<listed_sizes> rows;
    rows.reserve(weights_.size());
    for (const auto& [sizes, weight] : weights_)
      rows.push_back({.sizes = sizes, .weight = weight, .counts_calls = counts_calls_.value_or(false)});
    if (rows.size() > most_problems) {
      note(fmt::format("of its {} sizes only {} are kept; the lighter ones hand their weight to a neighbour",
                       grouped(std::ssize(rows)), grouped(most_problems)));
    }
    return thinned(std::move(rows), most_problems);
  }

  /// The keys of the rows that `read` has left to other members of the family, each with the sizes of its first row.
  const std::map<kernel_id, std::vector<std::int64_t>>& other_members() const { return other_members_; }

 private:
  using text_row = std::vector<std::string>;

  void note(const std::string& text) const { warn_once_for_family(kernel_, file_ + ": " + text); }

  void note_what_is_left_out(const std::vector<std::size_t>& torn_lines) const {
    if (!torn_lines.empty())
      note(fmt::format("left out {} that a write has cut short, the first on line {}",
                       counted(std::ssize(torn_lines), "row"), torn_lines.front()));
    for (const std::string& each : unused_columns_)
      note(fmt::format("passed over the column '{}', which is no size of {}", printable(each), kernel_.name()));
    if (foreign_rows_ > 0 && !weights_.empty())
      note(fmt::format("for {}, passed over {} of other kernels, such as '{}'", kernel_.name(),
                       counted(foreign_rows_, "row"), printable(foreign_kernel_)));
    if (const std::string rows = unused_rows_.text(); !rows.empty()) note("passed over " + rows);
  }

  /// One cell such as 0.125 shows what the mark means in another, such as 1.250.
  void learn_decimal_mark(csv_reader rows) try {
    for (auto cells = rows.next(); cells; cells = rows.next()) {
      for (std::size_t column = 0; column < cells->size(); ++column) {
        if (column == columns_.weight || std::ranges::count(columns_.sizes, column) > 0) style_.learn((*cells)[column]);
      }
    }
  } catch (const error&) {
    style_ = {};  // reading the rows will name the line
  }

  /// Where no cell shows the decimal mark, semicolons go with decimal commas. A mark before exactly three digits can
  /// only group a whole number's thousands.
  double number_in(const text_row& cells, std::size_t column, bool whole) const {
    const std::string& cell = cells[column];
    const std::string& title = columns_.titles[column];
    if (cell.empty()) refuse("'{}' is empty", printable(title));
    const auto read_with = [&](bool decimal_comma) {
      number_style style;
      style.learn(decimal_comma ? "0,5" : "0.5");
      const std::optional<double> read = to_number<double>(style.plain(cell));
      return read && whole && *read != std::floor(*read) ? std::nullopt : read;
    };
    // A tab or a bar says nothing of the locale, unless NumPy has written it.
    const bool may_be_either = delimiter_ != ',' && delimiter_ != ' ' && !has_commented_titles_;
    const bool has_decimal_commas = delimiter_ == ';' && !has_commented_titles_;
    const bool is_shown = may_be_either && style_.decided();
    const std::optional<double> usual = read_with(is_shown ? style_.has_decimal_comma() : has_decimal_commas);
    const std::optional<double> other = may_be_either && !is_shown ? read_with(!has_decimal_commas) : std::nullopt;
    if (whole && usual && other > usual)
      refuse("'{}' is '{}', which may be {} or {}; write it with digits alone", printable(title), printable(cell),
             *usual, *other);
    const std::optional<double> value = usual ? usual : other;
    if (!value || *value < 0 || (whole && *value > 0x1p53))
      refuse("'{}' is '{}', but must be a {}number of 0 or more", printable(title), printable(cell),
             whole ? "whole " : "");
    return *value;
  }

  fields keys_in(const text_row& cells) const {
    fields keys;
    for (const auto& [name, column] : columns_.keys) {
      if (!cells[column].empty()) keys.push_back({name, parse_scalar(cells[column])});
    }
    return keys;
  }

  std::string kernel_in(const text_row& cells) const {
    return columns_.kernel < cells.size() ? lowered(cells[columns_.kernel]) : "";
  }

  /// Takes a comment, a caption, this table's titles again or another table's. False for any other row.
  bool take_text(const text_row& cells, bool follows_gap) {
    const bool is_comment = cells.front().starts_with('#');
    if (has_number(cells)) {
      if (is_comment && cells.size() == columns_.titles.size()) unused_rows_.count("row", "behind a #");
      return is_comment;
    }
    if (is_comment && !has_commented_titles_) return true;
    if (const std::optional<text_row> titles =
            titles_naming(names_, cells, delimiter_)) {  // as in files that were joined
      columns_ = columns_under(*titles, kernel_, names_);
      in_other_table_ = false;
      return true;
    }
    if (is_comment) return true;
    const std::string kernel = kernel_in(cells);
    if (kernel == lowered(kernel_.name()) && kernel != "kernel") return false;
    if (!follows_gap && kernel != "kernel") return false;
    const auto filled = std::ranges::count_if(cells, [](const std::string& each) { return !each.empty(); });
    const bool is_caption = filled == 1 && columns_.titles.size() > 1;
    in_other_table_ = in_other_table_ || !is_caption;
    follows_gap_ = is_caption;
    return true;
  }

  /// savetxt writes its header as it is given, so its rows may have another delimiter.
  void split_as_savetxt_does(text_row& cells) const {
    if (!has_commented_titles_ || cells.size() == columns_.titles.size()) return;
    const std::string line = joined(cells, std::string(1, delimiter_));
    for (const char delimiter : {' ', ',', ';', '\t'}) {
      text_row other = csv_reader(line, delimiter).next().value();
      if (other.size() != columns_.titles.size()) continue;
      cells = std::move(other);
      return;
    }
  }

  void take(text_row& cells) {
    const bool is_blank = std::ranges::all_of(cells, &std::string::empty);
    const bool follows_gap = std::exchange(follows_gap_, is_blank);
    if (is_blank) return;
    if (!cells.front().starts_with('#')) split_as_savetxt_does(cells);
    if (take_text(cells, follows_gap)) return;
    if (const std::string kernel = kernel_in(cells); !kernel.empty() && kernel != lowered(kernel_.name())) {
      if (foreign_rows_++ == 0) foreign_kernel_ = cells[columns_.kernel];
    } else if (in_other_table_) {
      unused_rows_.count("row", "of another table, whose titles are not " + joined(names_, ", "));
    } else {
      take_sizes(cells);
    }
  }

  void take_sizes(text_row& cells) {
    const std::size_t width = columns_.titles.size();
    while (cells.size() > width && cells.back().empty()) cells.pop_back();
    // Spaces cannot show which cell is empty.
    if (cells.size() > width || (delimiter_ == ' ' && cells.size() < width))
      refuse("it has {} cells, and the header has {}", cells.size(), width);
    cells.resize(width);
    if (std::ranges::all_of(columns_.sizes, [&](std::size_t each) { return cells[each].empty(); }))
      return unused_rows_.count("row", "without sizes");
    const auto is_total = [](const std::string& cell) { return is_among(" total totals sum ", lowered(cell)); };
    if (std::ranges::any_of(columns_.sizes, [&](std::size_t each) { return is_total(cells[each]); }))
      return unused_rows_.count("row", "of totals");
    if (counts_calls_.value_or(columns_.counts_calls) != columns_.counts_calls)
      refuse("either every part of the file counts calls, or none does");
    counts_calls_ = columns_.counts_calls;
    unused_columns_.merge(columns_.others);

    std::vector<std::int64_t> sizes;
    sizes.reserve(columns_.sizes.size());
    for (const std::size_t each : columns_.sizes)
      sizes.push_back(static_cast<std::int64_t>(number_in(cells, each, true)));
    const double weight = columns_.weight != no_column ? number_in(cells, columns_.weight, columns_.counts_calls) : 1;
    if (weight == 0 || std::ranges::count(sizes, 0) > 0) {
      unused_rows_.count("row", "with a size or a weight of 0");
    } else if (fields keys = keys_in(cells); !kernel_.has_keys(keys)) {
      other_members_.try_emplace(kernel_id(kernel_.name(), std::move(keys)), std::move(sizes));
    } else {
      weights_[sizes] += weight;
    }
  }

  std::string file_;
  kernel_id kernel_;
  std::vector<std::string> names_;
  char delimiter_ = ',';
  bool has_commented_titles_ = false;
  sizes_columns columns_;
  number_style style_;
  bool follows_gap_ = false;  // the last row was blank, or a caption
  bool in_other_table_ = false;
  std::optional<bool> counts_calls_;
  std::set<std::string> unused_columns_;  // that stood over this kernel's rows
  passed_over unused_rows_;
  std::int64_t foreign_rows_ = 0;
  std::string foreign_kernel_;
  std::map<std::vector<std::int64_t>, double> weights_;
  std::map<kernel_id, std::vector<std::int64_t>> other_members_;
};

}  // namespace warptune::detail
