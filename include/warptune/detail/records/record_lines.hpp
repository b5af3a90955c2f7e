// Records as the lines that were stored, for the commands that write files. That keeps the fields that this release
// does not know.
#pragma once

#include <set>

#include <warptune/detail/records/private_paths.hpp>
#include <warptune/detail/records/read.hpp>
#include <warptune/detail/records/writing.hpp>

namespace warptune::detail {

class record_lines {
 public:
  void add_text(std::string_view text, const std::string& file) {
    for (const std::string_view line : split(text, '\n')) {
      if (trimmed(line).starts_with('#')) comments_.emplace(line);
    }
    for (const record_line& each : lines_of_records(text, file))
      each.parse(file, [&](const json& record) { add(record, each.text); });
  }

  void add(json record) {
    remove_folders(record);
    add(record, json_text(record));
  }

  std::size_t size() const { return lines_.size(); }

  /// How many measurements and benchmarks have been added, repeats too.
  std::size_t results() const { return results_; }

  /// In the order of `record_collector`, after any comments.
  std::string text() const {
    std::string all;
    for (const std::string& each : comments_) all += each + '\n';
    for (const auto& [at, line] : lines_) all += line + '\n';
    return all;
  }

  /// Writes these lines together with those that the file holds. That has to be records: any other file would be lost.
  void merge_into(const std::string& file) {
    std::error_code ignored;
    if (fs::exists(file, ignored) && !file_exists(file)) {
      replace_file(file, text());  // a pipe or a terminal
      return;
    }
    const locked_records held(file);
    if (!held.locked()) warn(file + " is on a file system without locks, so nothing else may write to it meanwhile");
    add_text(read_text(file), file);
    // Only the lock's holder writes this draft, so it also clears away that of a writer that was killed.
    replace_file(file, text(), durability::on_disk, ".merging");
  }

 private:
  void add(const json& record, std::string_view text) {
    record_set checked;
    decode_into(checked, record);
    results_ += checked.measurements.size() + checked.benchmarks.size();
    lines_.emplace(member_or<std::string>(record, "at", ""), text);
  }

  std::set<std::pair<std::string, std::string>> lines_;
  std::set<std::string> comments_;
  std::size_t results_ = 0;
};

}  // namespace warptune::detail
