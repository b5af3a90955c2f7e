// Splits the CSV of Nsight Compute, its details page or its raw page, into each launch's cells.
#pragma once

#include <map>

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
inline std::size_t nsight_header_at(std::string_view text) {
  const std::string lower = lowered(text.substr(0, std::size_t{4} << 20U));
  for (std::size_t at = lower.find("kernel name"); at != std::string::npos; at = lower.find("kernel name", at + 1)) {
    const std::size_t start = lower.rfind('\n', at) + 1;
    if (contains(std::string_view(lower).substr(start, lower.find('\n', at) - start), "process id")) return start;
  }
  return std::string_view::npos;
}

inline bool is_nsight_csv(std::string_view text) { return nsight_header_at(text) != std::string_view::npos; }

class nsight_table {
 public:
  explicit nsight_table(std::string_view text) {
    const std::size_t start = nsight_header_at(text);
    const auto before = static_cast<std::size_t>(std::count(text.begin(), text.begin() + start, '\n'));
    text.remove_prefix(start);
    csv_reader reader(text, text[std::min(text.find_first_of(",;\t|"), text.size() - 1)]);
    try {
      titles_ = *reader.next();
      for (std::string& each : titles_) each = lowered(each);
      // A summary has each metric's least, greatest and mean value over a kernel's launches.
      summary_ = std::ranges::count(titles_, "invocations") > 0;
      if (summary_) std::ranges::replace(titles_, std::string("average"), std::string("metric value"));
      for (auto cells = reader.next(); cells; cells = reader.next()) add(*cells, before + reader.line());
    } catch (const error& failure) {
      refuse("line {}: {}", before + reader.line(), failure.what());
    }
    if (!style_.decided() && whole_style_.decided()) style_ = whole_style_;
    if (!style_.decided()) style_.learn("0.5");
  }

  const std::map<std::string, nsight_launch>& launches() const { return launches_; }

  bool is_summary() const { return summary_; }

  double number(const nsight_cell& cell, std::string_view what) const {
    const auto value = to_number<double>(style_.plain(cell.value));
    if (!value || *value < 0 || *value > 1e15)
      refuse("line {}: {} is '{}', which is no amount", cell.line, what, printable(cell.value));
    return *value;
  }

 private:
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
        keep(details ? "column " + titles_[i] : titles_[i], cells[i], units_[i]);
    }
    if (details) keep(lowered(cell("metric name")), cell("metric value"), cell("metric unit"));
  }

  std::vector<std::string> titles_;
  std::vector<std::string> units_;
  std::map<std::string, nsight_launch> launches_;
  number_style style_;
  number_style whole_style_;
  bool summary_ = false;
  int profiles_ = 0;
};

}  // namespace warptune::detail
