// Records as the lines that were stored, for the commands that write files. That keeps the fields that this release
// does not know.
#pragma once

#include <set>

#include <warptune/detail/records/read.hpp>

namespace warptune::detail {

class record_lines {
 public:
  void add_text(std::string_view text, const std::string& file) {
    for (const record_line& each : lines_of_records(text, file))
      each.parse(file, [&](const json& record) { add(record, each.text); });
  }

  void add(const json& record) { add(record, json_text(record)); }

  std::size_t size() const { return lines_.size(); }

  /// How many measurements and benchmarks have been added, repeats too.
  std::size_t results() const { return results_; }

  /// In the order of `record_collector`.
  std::string text() const {
    std::string all;
    for (const auto& [at, line] : lines_) all += line + '\n';
    return all;
  }

 private:
  void add(const json& record, std::string_view text) {
    record_set checked;
    decode_into(checked, record);
    results_ += checked.measurements.size() + checked.benchmarks.size();
    lines_.emplace(member_or<std::string>(record, "at", ""), text);
  }

  std::set<std::pair<std::string, std::string>> lines_;
  std::size_t results_ = 0;
};

}  // namespace warptune::detail
