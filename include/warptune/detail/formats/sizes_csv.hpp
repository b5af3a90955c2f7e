// Reads a CSV file of sizes, as an application's capture or a spreadsheet saves it.
#pragma once

#include <map>
#include <set>

#include <warptune/detail/formats/csv_numbers.hpp>
#include <warptune/detail/records/kernel_id.hpp>
#include <warptune/detail/support/csv.hpp>
#include <warptune/detail/support/gzip.hpp>
#include <warptune/detail/support/text_file.hpp>
#include <warptune/problem/sources.hpp>

namespace warptune::detail {

inline constexpr std::size_t most_problems = 20'000;

class sizes_csv {
 public:
  sizes_csv(std::string file, kernel_id kernel, std::vector<std::string> names)
      : file_(std::move(file)), kernel_(std::move(kernel)), names_(std::move(names)) {}

  /// In order of size, with the weights of equal rows added up. It is empty if the file is not about this kernel.
  /// A family's member gets the rows that have its keys in their `key:` columns. An empty cell there suits all.
  std::vector<listed_sizes> read() {
    const std::string text = read_input(file_);
    std::optional<csv_reader> reader = find_header(text);
    if (!reader) return {};
    try {
      read_titles();
      for (auto cells = reader->next(); cells; cells = reader->next()) take(*cells);
    } catch (const error& failure) {
      refuse("{}: line {}: {}", file_, reader->line(), failure.what());
    }
    for (const std::string& each : unused_)
      note(fmt::format("passed over the column '{}', which is no size of {}", printable(each), kernel_.name()));
    if (foreign_rows_ > 0 && !weights_.empty())
      note(fmt::format("for {}, passed over {} of other kernels, such as '{}'", kernel_.name(),
                       counted(foreign_rows_, "row"), printable(foreign_kernel_)));
    if (idle_ > 0) note(fmt::format("passed over {} with a size or a weight of 0", counted(idle_, "row")));
    std::vector<listed_sizes> rows;
    rows.reserve(weights_.size());
    for (const auto& [sizes, weight] : weights_) rows.push_back({sizes, weight, counts_calls_.value_or(false)});
    if (rows.size() <= most_problems) return rows;
    warn(fmt::format("{}: of its {} sizes, only the {} of the greatest weight count", file_, grouped(std::ssize(rows)),
                     grouped(most_problems)));
    std::ranges::stable_sort(rows, std::greater{}, &listed_sizes::weight);
    rows.resize(most_problems);
    return rows;
  }

  /// The keys of the rows that `read` has left to other members of the family, each with the sizes of its first row.
  const std::map<kernel_id, std::vector<std::int64_t>>& other_members() const { return other_members_; }

 private:
  static constexpr std::size_t none = SIZE_MAX;

  void note(const std::string& text) const { warn_once_for_family(kernel_, file_ + ": " + text); }

  static std::string title_of(const std::string& cell) {
    return std::string(trimmed(lowered(cell).starts_with("size:") ? cell.substr(5) : cell));
  }

  /// "size:" marks a size whose name is also that of another column. Letter case counts only where two titles differ
  /// in nothing else.
  std::size_t column_of(const std::vector<std::string>& titles, const std::string& name) const {
    auto found = std::ranges::find(titles, "size:" + name);
    if (found == titles.end()) found = std::ranges::find(titles, name, title_of);
    if (found == titles.end())
      found = std::ranges::find_if(titles, [&](const std::string& each) {
        return lowered(title_of(each)) == lowered(name) && std::ranges::count(names_, title_of(each)) == 0;
      });
    return found == titles.end() ? none : static_cast<std::size_t>(found - titles.begin());
  }

  bool is_header(const std::vector<std::string>& cells) const {
    return std::ranges::all_of(names_, [&](const std::string& each) { return column_of(cells, each) != none; });
  }

  /// The first row that names every size. Of delimiters that all fit, the one that gives most cells.
  std::optional<csv_reader> find_header(std::string_view text) {
    std::optional<csv_reader> best;
    for (const char delimiter : {',', ';', '\t', '|'}) {
      csv_reader reader(text, delimiter);
      try {
        for (auto cells = reader.next(); cells && (!best || reader.line() <= best->line() + 100);
             cells = reader.next()) {
          if (cells->front().starts_with('#'))
            cells->front() = trimmed(cells->front().substr(1));  // as NumPy writes it
          if (!is_header(*cells)) continue;
          if (cells->size() > titles_.size())
            std::tie(best, titles_, delimiter_) = std::tuple(reader, *cells, delimiter);
          break;
        }
      } catch (const error&) {
        continue;  // the quotes make no sense with this delimiter
      }
    }
    return best;
  }

  void read_titles() {
    columns_.clear();
    for (const std::string& each : names_) columns_.push_back(column_of(titles_, each));
    const auto other = [this](const char* name) {
      for (std::size_t i = 0; i < titles_.size(); ++i) {
        if (lowered(titles_[i]) == name && std::ranges::count(columns_, i) == 0) return i;
      }
      return none;
    };
    calls_column_ = std::min(other("calls"), other("count"));
    if (calls_column_ != none && other("weight") != none) refuse("give either calls or a weight, and not both");
    weight_column_ = std::min(calls_column_, other("weight"));
    kernel_column_ = other("kernel");
    key_columns_.clear();
    others_.clear();
    std::set<std::string> seen;
    for (std::size_t i = 0; i < titles_.size(); ++i) {
      if (titles_[i].empty()) continue;
      if (!seen.insert(titles_[i]).second) refuse("the column '{}' repeats an earlier one", printable(titles_[i]));
      const std::string key = lowered(titles_[i]).starts_with("key:") ? std::string(trimmed(titles_[i].substr(4))) : "";
      if (find_field(kernel_.keys(), key) != nullptr) {
        key_columns_.emplace_back(key, i);
      } else if (std::ranges::count(columns_, i) == 0 && i != weight_column_ && i != kernel_column_) {
        others_.insert(titles_[i]);
      }
    }
  }

  /// Semicolons go with decimal commas. A mark before exactly three digits can only group a whole number's thousands.
  double number_in(const std::vector<std::string>& cells, std::size_t column, bool whole) const {
    const std::string& cell = cells[column];
    if (cell.empty()) refuse("'{}' is empty", printable(titles_[column]));
    const auto read_with = [&](bool decimal_comma) {
      number_style style;
      style.learn(decimal_comma ? "0,5" : "0.5");
      const std::optional<double> read = to_number<double>(style.plain(cell));
      return read && whole && *read != std::floor(*read) ? std::nullopt : read;
    };
    const std::optional<double> usual = read_with(delimiter_ == ';');
    const std::optional<double> other = delimiter_ != ',' ? read_with(delimiter_ != ';') : std::nullopt;
    if (whole && usual && other > usual)
      refuse("'{}' is '{}', which may be {} or {}; write it with digits alone", printable(titles_[column]),
             printable(cell), *usual, *other);
    const std::optional<double> value = usual ? usual : other;
    if (!value || *value < 0 || (whole && *value > 0x1p53))
      refuse("'{}' is '{}', but must be a {}number of 0 or more", printable(titles_[column]), printable(cell),
             whole ? "whole " : "");
    return *value;
  }

  fields keys_in(const std::vector<std::string>& cells) const {
    fields keys;
    for (const auto& [name, column] : key_columns_) {
      if (!cells[column].empty()) keys.push_back({name, parse_scalar(cells[column])});
    }
    return keys;
  }

  void take(std::vector<std::string>& cells) {
    if (std::ranges::all_of(cells, &std::string::empty) || cells.front().starts_with('#')) return;
    const bool numeric = columns_[0] < cells.size() && to_number<double>(cells[columns_[0]]);
    if (!numeric && is_header(cells)) {  // as in logs that were joined
      titles_ = cells;
      return read_titles();
    }
    const std::string kernel = kernel_column_ < cells.size() ? lowered(cells[kernel_column_]) : "";
    if (!kernel.empty() && kernel != lowered(kernel_.name())) {
      if (kernel != "kernel" && foreign_rows_++ == 0) foreign_kernel_ = cells[kernel_column_];
      return;
    }
    while (cells.size() > titles_.size() && cells.back().empty()) cells.pop_back();
    if (cells.size() > titles_.size()) refuse("it has {} cells, and the header has {}", cells.size(), titles_.size());
    cells.resize(titles_.size());
    const bool calls = calls_column_ != none;
    if (std::exchange(counts_calls_, calls) == !calls)
      refuse("either every part of the file counts calls, or none does");
    unused_.merge(others_);
    std::vector<std::int64_t> sizes;
    sizes.reserve(columns_.size());
    for (const std::size_t each : columns_) sizes.push_back(static_cast<std::int64_t>(number_in(cells, each, true)));
    const double weight = weight_column_ != none ? number_in(cells, weight_column_, calls) : 1;
    if (weight == 0 || std::ranges::count(sizes, 0) > 0) {
      ++idle_;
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
  std::vector<std::string> titles_;
  std::vector<std::size_t> columns_;
  std::vector<std::pair<std::string, std::size_t>> key_columns_;
  std::size_t weight_column_ = none;
  std::size_t kernel_column_ = none;
  std::size_t calls_column_ = none;
  std::set<std::string> others_;  // the titles that mean nothing here
  std::set<std::string> unused_;  // those of them that stood over this kernel's rows
  std::optional<bool> counts_calls_;
  std::int64_t idle_ = 0;
  std::int64_t foreign_rows_ = 0;
  std::string foreign_kernel_;
  std::map<std::vector<std::int64_t>, double> weights_;
  std::map<kernel_id, std::vector<std::int64_t>> other_members_;
};

}  // namespace warptune::detail
