// Reads a table of configs and times, as spreadsheets and scripts save it.
#pragma once

#include <warptune/detail/formats/csv_header.hpp>
#include <warptune/detail/formats/csv_numbers.hpp>
#include <warptune/detail/formats/foreign.hpp>
#include <warptune/detail/support/csv.hpp>
#include <warptune/detail/support/parallel.hpp>

namespace warptune::detail {

class results_csv : csv_header {
 public:
  results_csv(std::string_view text, reader_notes& notes) {
    csv_reader reader = find_header(text).value();
    check_header(reader.line());
    try {
      for (auto cells = reader.next(); cells; cells = reader.next()) {
        if (is_data_row(*cells, titles_, notes.unused)) rows_.emplace_back(reader.line(), std::move(*cells));
      }
    } catch (const error& failure) {
      refuse("line {}: {}", reader.line(), failure.what());
    }
    take_row_of_units();
    learn_style(notes);
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      if (columns_[column].guessed && tells_rows_apart(column)) columns_[column].use = kind::parameter;
    }
    in_parallel(columns_.size(), [this](std::size_t column) { survey(column); });
    notes.guessed_parameters = true;
    if (std::ranges::any_of(rows_, [this](const auto& each) { return has_time_without_unit(each.second); }))
      notes.assume_unit("milliseconds", "give the column a title such as time_ms or time_us");
    for (const csv_column& each : columns_) {
      if (each.use == kind::ignored && !each.name.empty()) notes.unused.name("column", each.name);
    }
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
  template <class Visit>
  void for_each_cell(kind use, Visit visit) const {
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      for (std::size_t at = 0; at < rows_.size() && columns_[i].use == use; ++at) {
        if (i < rows_[at].second.size()) visit(rows_[at].second[i]);
      }
    }
  }

  /// The cell of the first column with this `use`; empty if there is none.
  std::string_view cell_for(kind use, const std::vector<std::string>& cells) const {
    const auto column = static_cast<std::size_t>(std::ranges::find(columns_, use, &csv_column::use) - columns_.begin());
    return column < std::min(columns_.size(), cells.size()) ? std::string_view(cells[column]) : "";
  }

  /// A sheet may have its units in a row under the titles.
  void take_row_of_units() {
    if (rows_.empty() || has_number(rows_.front().second)) return;
    const std::optional<double> factor =
        time_unit(joined(title_words(std::string(cell_for(kind::time, rows_.front().second))), ""));
    if (!factor) return;
    csv_column& times = *std::ranges::find(columns_, kind::time, &csv_column::use);
    if (!times.lacks_unit && *factor != times.factor)
      refuse("line {}: its unit is not that of the title '{}'", rows_.front().first, printable(times.name));
    times.factor = *factor;
    times.lacks_unit = false;
    rows_.erase(rows_.begin());
  }

  bool has_time_without_unit(const std::vector<std::string>& cells) const {
    const std::string_view time = cell_for(kind::time, cells);
    return std::ranges::find(columns_, kind::time, &csv_column::use)->lacks_unit && !time.empty() &&
           is_digit(time.back()) && cell_for(kind::unit, cells).empty();
  }

  /// Only times and sizes decide what a comma means: a parameter may be text such as "4,4".
  void learn_style(reader_notes& notes) {
    for_each_cell(kind::time, [this](const std::string& cell) { style_.learn(cell); });
    if (style_.decided()) return;
    for_each_cell(kind::size, [this](const std::string& cell) { style_.learn_from_whole(cell); });
    // Semicolons are the delimiter of the locales in which a point groups thousands.
    std::string doubted;
    const auto doubt = [&](const std::string& cell) {
      doubted = delimiter_ == ';' && style_.doubts(cell) ? cell : doubted;
    };
    for_each_cell(kind::time, doubt);
    for_each_cell(kind::parameter, doubt);
    if (!doubted.empty())
      notes.warnings.insert(fmt::format(
          "the point in '{}' is read as a decimal mark; if it groups thousands, save the file without them", doubted));
  }

  bool holds_only(std::size_t index, std::string_view words) const {
    return std::all_of(rows_.begin(), rows_.end(), [&](const auto& each) {
      return index >= each.second.size() || contains(words, "|" + lowered(each.second[index]) + "|");
    });
  }

  /// Whether a column behaves as a parameter does: its whole numbers each come several times, and without it two rows
  /// would be one config.
  bool tells_rows_apart(std::size_t index) const {
    std::map<std::string_view, int> uses;
    std::map<std::string, std::string_view> configs;
    bool needed = false;
    for (const auto& [line, cells] : rows_) {
      if (index >= cells.size() || !to_number<std::int64_t>(cells[index])) return false;
      ++uses[cells[index]];
      std::string key;
      for (std::size_t i = 0; i < std::min(cells.size(), columns_.size()); ++i) {
        const kind use = columns_[i].use;
        if (use != kind::ignored && use != kind::time && use != kind::status) key += cells[i] + '\n';
      }
      needed = configs.try_emplace(key, cells[index]).first->second != cells[index] || needed;
    }
    return needed && std::ranges::all_of(uses, [](const auto& each) { return each.second > 1; });
  }

  void survey(std::size_t index) {
    csv_column& column = columns_[index];
    if ((column.use == kind::cache && !holds_only(index, "||cold|cold-read|warm|")) ||
        (column.use == kind::source && !holds_only(index, "||" + joined(origin_names, "|") + "|"))) {
      column.use = kind::parameter;
    }
    const auto names_unit = [&](const auto& each) {
      return index < each.second.size() && time_unit(each.second[index]);
    };
    if (column.use == kind::unit && std::ranges::none_of(rows_, names_unit)) column.use = kind::parameter;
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

  bool is_of_other_alternative(const csv_column& column, const std::string& cell) const {
    return cell.empty() && column.use == kind::parameter && column.name != alternative_field &&
           std::ranges::count(columns_, alternative_field, &csv_column::name) > 0;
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
    std::string unit;
    std::string state;
    std::string kernel;
    fields keys;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const csv_column& column = columns_[i];
      if (is_of_other_alternative(column, cells[i])) continue;
      if (column.use == kind::parameter) made.config.push_back({column.name, read_value(column, cells[i])});
      if (column.use == kind::size) made.where.problem.push_back({column.name, read_value(column, cells[i])});
      if (column.use == kind::kernel) kernel = cells[i];
      if (column.use == kind::key) keys.push_back({column.name, read_value(column, cells[i])});
      if (column.use == kind::device) made.where.device.name = cells[i];
      if (column.use == kind::cache) made.where.how.set_mode(lowered(cells[i]));
      if (column.use == kind::source && lowered(cells[i]) == name_of(origin::simulated))
        made.where.source = origin::simulated;
      if (column.use == kind::status) state = cells[i];
      if (column.use == kind::time) time = i;
      if (column.use == kind::unit) unit = cells[i];
    }
    made.where.kernel = kernel_id(kernel, std::move(keys));
    check_sizes(made.where.problem);
    const bool own_unit = !unit.empty() && std::ranges::any_of(cells[time], is_digit);
    const double factor = own_unit ? required_time_unit(unit) : columns_[time].factor;
    if (factor != columns_[time].factor && !columns_[time].lacks_unit)
      refuse("its unit is not that of the title '{}'", printable(columns_[time].name));
    made.result = read_outcome(cells[time], factor, state);
    return made;
  }

  std::vector<std::pair<std::size_t, std::vector<std::string>>> rows_;
  number_style style_;
};

}  // namespace warptune::detail
