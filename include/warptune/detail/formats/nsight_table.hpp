// Splits the CSV of Nsight Compute, its details page or its raw page, into each launch's cells.
#pragma once

#include <map>
#include <set>

#include <warptune/detail/formats/csv_numbers.hpp>
#include <warptune/detail/support/csv.hpp>

namespace warptune::detail {

struct nsight_cell {
  std::string value;
  std::string unit;
  std::size_t line = 0;
  mutable bool used = false;
};

/// A launch's columns and metrics, by their names in lower case.
using nsight_launch = std::multimap<std::string, nsight_cell>;

/// Where the header starts, after whatever the profiler and the program printed.
inline std::optional<header_place> find_nsight_header(std::string_view text) {
  return find_header_with(text, "kernel name", [](const std::vector<std::string>& cells) {
    return std::ranges::count(cells, "kernel name", lowered) > 0 &&
           std::ranges::count(cells, "process id", lowered) > 0;
  });
}

/// With --print-metric-name label-name, a metric is "Duration (gpu__time_duration.sum)". This gives the second.
inline std::string nsight_metric_name(const std::string& printed) {
  const std::size_t open = printed.rfind('(');
  if (open == std::string::npos || !printed.ends_with(')') || !contains(printed.substr(open), "__")) return printed;
  return printed.substr(open + 1, printed.size() - open - 2);
}

class nsight_table {
 public:
  explicit nsight_table(std::string_view text) {
    csv_reader reader = find_nsight_header(text).value().reader_of(text);
    try {
      titles_ = *reader.next();
      for (std::string& each : titles_) each = lowered(each);
      // A summary has each metric's least, greatest and mean value over a kernel's launches.
      summary_ = std::ranges::count(titles_, "invocations") > 0;
      if (summary_) std::ranges::replace(titles_, std::string("average"), std::string("metric value"));
      for (auto cells = reader.next(); cells; cells = reader.next()) add(*cells, reader.line());
    } catch (const error& failure) {
      refuse("line {}: {}", reader.line(), failure.what());
    }
    if (!style_.decided() && whole_style_.decided()) style_ = whole_style_;
    if (!style_.decided()) style_.learn("0.5");
  }

  const std::map<std::string, nsight_launch>& launches() const { return launches_; }

  bool is_summary() const { return summary_; }

  /// How many rows belong to no launch.
  std::int64_t other_rows() const { return other_rows_; }

  /// With --print-metric-instances values, the instances' values follow in brackets.
  double number(const nsight_cell& cell, std::string_view what) const {
    const auto value = to_number<double>(style_.plain(cell.value.substr(0, cell.value.find(" ("))));
    if (!value || *value < 0 || *value > 1e15)
      refuse("line {}: {} is '{}', which is no amount", cell.line, what, printable(cell.value));
    return *value;
  }

 private:
  /// With --print-details all, sentences and tables with other columns stand between a launch's rows. Each such table
  /// starts with its titles, and lasts until a row names a known process or a block.
  bool is_of_launch(const std::string& process, const std::string& block_size) {
    const bool is_number = !process.empty() && is_digit(process.front());
    const bool is_certain = processes_.contains(process) || block_size.starts_with('(');
    in_other_table_ = !is_certain && (in_other_table_ || !is_number);
    if (!in_other_table_) processes_.insert(process);
    return !in_other_table_;
  }

  void add(std::vector<std::string>& cells, std::size_t line) {
    if (cells.front().starts_with("==") || cells.front().starts_with('#')) return;
    if (std::all_of(cells.begin(), cells.end(), [](const std::string& each) { return each.empty(); })) return;
    const bool whole = cells.size() >= titles_.size();
    const std::size_t given = cells.size();
    cells.resize(titles_.size());
    const auto place = [&](std::string_view title) {
      return static_cast<std::size_t>(std::find(titles_.begin(), titles_.end(), title) - titles_.begin());
    };
    const auto cell = [&](std::string_view title) { return place(title) < cells.size() ? cells[place(title)] : ""; };
    const bool details = place("metric name") < titles_.size();
    if (lowered(cell("kernel name")) == "kernel name") {
      ++profiles_;
      in_other_table_ = false;
      return;
    }
    if (details && !is_of_launch(cell("process id"), cell("block size"))) {
      ++other_rows_;
      return;
    }
    if (details ? given <= place("metric value") && !cell("kernel name").empty()
                : !whole && !cell("kernel name").empty())
      refuse("the row is cut short");
    if (cell("kernel name").empty()) {
      if (!details && launches_.empty()) units_ = cells;
      if (details && !cell("metric name").empty()) refuse("the kernel's name is empty");
      return;
    }
    units_.resize(titles_.size());
    // Profiles that were joined may use an id again, and a summary has none.
    nsight_launch& launch =
        launches_[fmt::format("{} {} {:0>12} {} {} {} {}", profiles_, cell("process id"), cell("id"),
                              cell("kernel name"), cell("grid size"), cell("block size"), cell("device"))];
    const auto keep = [&](const std::string& name, const std::string& value, const std::string& unit) {
      if (contains("||n/a|(!) n/a|nan|-nan|inf|", "|" + lowered(value) + "|")) return;
      if (!unit.empty()) style_.learn(value);
      // The profiler writes two decimals or none, so three digits after a mark in a count are thousands.
      if (unit.empty() ? contains(name, "grid") : is_among(" ns nsecond byte cycle inst thread ", lowered(unit)))
        whole_style_.learn_from_whole(value);
      launch.insert({name, {value, lowered(unit), line}});
    };
    if (launch.empty()) {
      for (std::size_t i = 0; i < titles_.size(); ++i)
        keep(details ? "column " + titles_[i] : nsight_metric_name(titles_[i]), cells[i], units_[i]);
    }
    if (details) keep(lowered(nsight_metric_name(cell("metric name"))), cell("metric value"), cell("metric unit"));
  }

  std::vector<std::string> titles_;
  std::vector<std::string> units_;
  std::map<std::string, nsight_launch> launches_;
  number_style style_;
  number_style whole_style_;
  bool summary_ = false;
  int profiles_ = 0;
  std::set<std::string> processes_;
  bool in_other_table_ = false;
  std::int64_t other_rows_ = 0;
};

}  // namespace warptune::detail
