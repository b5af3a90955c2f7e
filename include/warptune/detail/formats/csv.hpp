// Reads a table of configs and times, as spreadsheets and scripts save it.
#pragma once

#include <warptune/detail/formats/csv_columns.hpp>
#include <warptune/detail/formats/csv_numbers.hpp>
#include <warptune/detail/formats/foreign.hpp>
#include <warptune/detail/support/csv.hpp>
#include <warptune/detail/support/parallel.hpp>

namespace warptune::detail {

class results_csv {
 public:
  explicit results_csv(std::string_view text) {
    csv_reader reader = find_header(text);
    try {
      for (auto cells = reader.next(); cells; cells = reader.next()) {
        const bool blank =
            std::all_of(cells->begin(), cells->end(), [](const std::string& each) { return each.empty(); });
        if (!blank && !cells->front().starts_with('#') && *cells != titles_)
          rows_.emplace_back(reader.line(), std::move(*cells));
      }
    } catch (const error& failure) {
      refuse("line {}: {}", reader.line(), failure.what());
    }
    // Only the times decide what a comma means: a parameter may be text such as "4,4".
    for (const auto& [line, cells] : rows_) {
      for (std::size_t i = 0; i < std::min(cells.size(), columns_.size()); ++i) {
        if (columns_[i].use == kind::time) style_.learn(cells[i]);
      }
    }
    in_parallel(columns_.size(), [this](std::size_t column) { survey(column); });
  }

  std::vector<measurement> measurements() const {
    std::vector<measurement> all(rows_.size());
    in_parallel_batches(rows_.size(), [&](std::size_t i) {
      try {
        all[i] = read_row(rows_[i].second);
      } catch (const error& failure) {
        refuse("line {}: {}", rows_[i].first, failure.what());
      }
    });
    return all;
  }

 private:
  using kind = csv_column::kind;

  /// The header is the first row, under any delimiter, that has a time column and another.
  csv_reader find_header(std::string_view text) {
    for (const char delimiter : {',', ';', '\t', '|'}) {
      csv_reader reader(text, delimiter);
      for (int line = 0; line < 100; ++line) {
        try {
          titles_ = reader.next().value_or(std::vector<std::string>{});
        } catch (const error&) {
          break;  // the quotes make no sense with this delimiter
        }
        columns_.resize(titles_.size());
        std::transform(titles_.begin(), titles_.end(), columns_.begin(), csv_column_named);
        if (count(kind::time) == 0 || count(kind::parameter) + count(kind::cache) + count(kind::source) == 0) continue;
        check_header(reader.line());
        return reader;
      }
    }
    refuse(
        "this is not warptune records, a Kernel Tuner cache, T4, KTT, Google Benchmark or NVBench results in JSON, "
        "Nsight Compute CSV, or CSV with a header that has "
        "time_ms and a parameter");
  }

  std::size_t count(kind use) const {
    return static_cast<std::size_t>(
        std::count_if(columns_.begin(), columns_.end(), [&](const csv_column& each) { return each.use == use; }));
  }

  void check_header(std::size_t line) const {
    std::set<std::pair<kind, std::string>> seen;
    for (const csv_column& each : columns_) {
      const bool named = each.use == kind::parameter || each.use == kind::size;
      if (each.use != kind::ignored && !seen.emplace(each.use, named ? each.name : "").second) {
        refuse("line {}: the column '{}' repeats an earlier one", line, printable(each.name));
      }
    }
    if (count(kind::parameter) > 64) refuse("line {}: there are more than 64 parameters", line);
  }

  bool holds_only(std::size_t index, std::string_view words) const {
    return std::all_of(rows_.begin(), rows_.end(), [&](const auto& each) {
      return index >= each.second.size() || contains(words, "|" + lowered(each.second[index]) + "|");
    });
  }

  void survey(std::size_t index) {
    csv_column& column = columns_[index];
    if ((column.use == kind::cache && !holds_only(index, "||cold|cold-read|warm|")) ||
        (column.use == kind::source && !holds_only(index, "||" + joined(origin_names, "|") + "|"))) {
      column.use = kind::parameter;
    }
    const auto numbers = std::count_if(rows_.begin(), rows_.end(), [&](const auto& each) {
      return index < each.second.size() && to_number<double>(style_.plain(each.second[index]));
    });
    column.numeric = 10 * static_cast<std::size_t>(numbers) >= 8 * rows_.size();
  }

  scalar read_value(const csv_column& column, const std::string& cell) const {
    if (cell.empty()) refuse("'{}' is empty", printable(column.name));
    scalar value = parse_scalar(column.numeric || column.use == kind::size ? style_.plain(cell) : cell);
    if (column.numeric && std::holds_alternative<std::string>(value))
      refuse("'{}' is '{}', among numbers", printable(column.name), printable(cell));
    return value;
  }

  outcome read_outcome(const std::string& time, double factor, const std::string& state) const {
    const status declared = state.empty() ? status::ok : required_status(state);
    if (declared != status::ok && declared < status::abandoned) return failed(declared, "");
    if (contains(time, ",") && !style_.decided()) {
      refuse(
          "the comma in '{}' could be a decimal mark or a thousands separator; write every time with a decimal point "
          "and no separator",
          printable(time));
    }
    const std::size_t unit = time.find_last_of("0123456789") + 1;
    const std::optional<double> scale = unit == time.size() ? factor : time_unit(time.substr(unit));
    if (const auto number = to_number<double>(style_.plain(time.substr(0, unit))); number && scale) {
      outcome result = timed_outcome(*number * *scale);
      if (declared != status::ok) result.state = declared;
      return result;
    }
    if (declared != status::ok) return failed(declared, "");
    const bool absent = contains("||-|nan|na|n/a|#n/a|null|none|inf|", "|" + lowered(time) + "|");
    const std::optional<status> written = absent ? status::launch_error : foreign_status(time);
    if (!state.empty() || !written || written == status::ok) refuse("the time '{}' is not a number", printable(time));
    return failed(*written, "");
  }

  measurement read_row(std::vector<std::string> cells) const {
    while (cells.size() > columns_.size() && cells.back().empty()) cells.pop_back();
    while (cells.size() < columns_.size() && columns_[cells.size()].use == kind::ignored) cells.emplace_back();
    if (cells.size() != columns_.size())
      refuse("it has {} cells, and the header has {}", cells.size(), columns_.size());
    measurement made;
    made.config.reserve(count(kind::parameter));
    made.where.problem.reserve(count(kind::size));
    std::size_t time = 0;
    std::string state;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const csv_column& column = columns_[i];
      if (column.use == kind::parameter) made.config.push_back({column.name, read_value(column, cells[i])});
      if (column.use == kind::size) made.where.problem.push_back({column.name, read_value(column, cells[i])});
      if (column.use == kind::kernel) made.where.kernel = cells[i];
      if (column.use == kind::device) made.where.device.name = cells[i];
      if (column.use == kind::cache) made.where.set_mode(lowered(cells[i]));
      if (column.use == kind::source && lowered(cells[i]) == name_of(origin::simulated))
        made.where.source = origin::simulated;
      if (column.use == kind::status) state = cells[i];
      if (column.use == kind::time) time = i;
    }
    check_sizes(made.where.problem);
    made.result = read_outcome(cells[time], columns_[time].factor, state);
    return made;
  }

  std::vector<std::string> titles_;
  std::vector<csv_column> columns_;
  std::vector<std::pair<std::size_t, std::vector<std::string>>> rows_;
  number_style style_;
};

}  // namespace warptune::detail
