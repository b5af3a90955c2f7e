// Reads the kernel summaries of `nsys stats --format csv`: cuda_gpu_kern_sum and cuda_gpu_kern_gb_sum.
#pragma once

#include <warptune/detail/binary/kernel_name.hpp>
#include <warptune/detail/formats/csv_columns.hpp>
#include <warptune/detail/formats/csv_numbers.hpp>
#include <warptune/detail/support/csv.hpp>

namespace warptune::detail {

/// Of the summaries that count instances, only those of kernels have a column "Name".
inline bool is_nsys_kernel_header(const std::vector<std::string>& cells) {
  const auto has = [&](std::string_view start) {
    return std::ranges::any_of(cells, [&](const std::string& each) { return lowered(each).starts_with(start); });
  };
  return has("total time") && has("instances") && std::ranges::count(cells, "name", lowered) > 0;
}

/// Where its header starts, after whatever nsys printed, and any other reports.
inline std::optional<header_place> find_nsys_header(std::string_view text) {
  return find_header_with(text, "instances", is_nsys_kernel_header);
}

class nsys_summary {
 public:
  explicit nsys_summary(std::string_view text, reader_notes& notes) : notes_(&notes) {
    csv_reader reader = find_nsys_header(text).value().reader_of(text);
    try {
      for (auto cells = reader.next(); cells; cells = reader.next()) add(*cells, reader.line());
    } catch (const error& failure) {
      refuse("line {}: {}", reader.line(), failure.what());
    }
    if (!style_.decided()) style_.learn("0.5");
  }

  /// A kernel's time is the mean of its launches, so that its share of the whole is that which nsys gives.
  std::vector<benchmark> benchmarks() const {
    std::vector<benchmark> all;
    std::map<std::string, std::set<std::string>> overloads;
    for (const summary_row& each : rows_)
      overloads[each.kernel.name + each.kernel.arguments].insert(each.kernel.parameters);
    for (const summary_row& each : rows_) {
      try {
        benchmark& made = all.emplace_back(read(each));
        if (overloads[each.kernel.name + each.kernel.arguments].size() > 1)
          made.subject = std::string(trimmed(made.subject + " " + each.kernel.parameters));
      } catch (const error& failure) {
        refuse("line {}: {}", each.line, failure.what());
      }
    }
    return all;
  }

 private:
  struct summary_cell {
    std::string text;
    std::optional<double> unit_ms;
  };

  struct summary_row {
    std::size_t line = 0;
    signature_parts kernel;
    std::map<std::string, summary_cell> cells;  // by their titles, in lower case and without the unit
  };

  /// Every report has a total, a duration or a name. What nsys prints between them is one cell.
  static bool is_other_header(const std::vector<std::string>& cells) {
    return cells.size() > 1 && std::ranges::any_of(cells, [](const std::string& each) {
             const std::string title = lowered(each);
             return title.starts_with("total") || title.starts_with("duration") || title == "name";
           });
  }

  void add(const std::vector<std::string>& cells, std::size_t line) {
    if (is_nsys_kernel_header(cells)) {
      titles_ = cells;
      return;
    }
    if (!has_number(cells)) {
      if (is_other_header(cells)) titles_.clear();
      return;
    }
    if (titles_.empty()) return notes_->unused.count("row", "of another report");
    if (cells.size() < titles_.size()) refuse("the row is cut short");
    if (!std::all_of(cells.begin() + std::ssize(titles_), cells.end(), std::mem_fn(&std::string::empty)))
      refuse("it has {} cells, and the header has {}", cells.size(), titles_.size());

    summary_row& made = rows_.emplace_back();
    made.line = line;
    for (std::size_t i = 0; i < titles_.size(); ++i) {
      std::vector<std::string> words = title_words(titles_[i]);
      const std::optional<double> unit_ms = words.size() > 1 ? time_unit(words.back()) : std::nullopt;
      if (unit_ms) words.pop_back();
      const std::string title = joined(words, "");
      made.cells[title] = {.text = cells[i], .unit_ms = unit_ms};
      if (unit_ms || title == "time%") style_.learn(cells[i]);
      if (title == "instances") style_.learn_from_whole(cells[i]);
    }
    if (made.cells["name"].text.empty()) refuse("the kernel's name is empty");
    made.kernel = split_signature(readable_signature(made.cells["name"].text));
  }

  double amount(const summary_row& from, const std::string& title, std::string_view what) const {
    const auto found = from.cells.find(title);
    if (found == from.cells.end()) refuse("no column gives the {}", what);
    const std::optional<double> value = to_number<double>(style_.plain(found->second.text));
    if (!(value >= 0 && value < 1e18)) refuse("the {} '{}' is no amount", what, printable(found->second.text));
    return *value;
  }

  double time_ms(const summary_row& from, const std::string& title, std::string_view what) const {
    const double value = amount(from, title, what);
    if (const std::optional<double> unit_ms = from.cells.at(title).unit_ms) return value * *unit_ms;
    notes_->assume_unit("nanoseconds", "add it to the titles, as in 'Total Time (us)'");
    return value * 1e-6;
  }

  /// Of three sides, as in "64 2 1". 0 if the report has no such column.
  static std::int64_t extent(const summary_row& from, const std::string& title) {
    const auto found = from.cells.find(title);
    if (found == from.cells.end()) return 0;
    double product = 1;
    for (const std::string_view side : split(found->second.text, ' ')) {
      if (!side.empty()) product *= to_number<double>(side).value_or(0);
    }
    if (!(product >= 1 && product < 1e18)) refuse("'{}' is no shape", printable(found->second.text));
    return static_cast<std::int64_t>(product);
  }

  benchmark read(const summary_row& from) const {
    benchmark made;
    made.where.kernel = kernel_id(from.kernel.name);
    made.where.how.cache = profiled_mode;
    made.subject = from.kernel.arguments;
    made.is_mean = true;
    made.work.calls = amount(from, "instances", "number of instances");
    if (made.work.calls < 1) refuse("the kernel has no instance");
    const double mean_ms = time_ms(from, "totaltime", "total time") / made.work.calls;
    made.result = mean_ms > 0 ? timed_outcome(mean_ms) : failed(status::unstable, "the timer reads zero");
    if (made.timed() && from.cells.contains("stddev")) {
      made.noise = time_ms(from, "stddev", "deviation") / mean_ms;
      made.summarized = std::llround(made.work.calls);
    }
    made.grid = extent(from, "gridxyz");
    if (made.grid > 0) {
      const std::int64_t block = extent(from, "blockxyz");
      made.subject = std::string(trimmed(fmt::format("{} grid={} block={}", made.subject, made.grid, block)));
    }
    return made;
  }

  reader_notes* notes_;
  std::vector<std::string> titles_;  // empty within another report
  std::vector<summary_row> rows_;
  number_style style_;
};

}  // namespace warptune::detail
