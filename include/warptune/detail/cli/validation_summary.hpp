// What a run's validations found, for people and as JSON.
#pragma once

#include <warptune/detail/engine/tune.hpp>
#include <warptune/detail/records/encode.hpp>

namespace warptune::detail {

inline double validating_share(const run_report& report) {
  return report.run_seconds > 0 ? report.validating_seconds / report.run_seconds : 0;
}

/// Each is as its record.
inline json validation_list(const run_report& report) {
  json all = json::array();
  for (const validation& each : report.validations) {
    json& entry = all.emplace_back(encode(each));
    entry.erase("warptune");
    entry.erase("type");
  }
  return all;
}

inline json failure_list(const run_report& report) {
  json all = json::array();
  for (const kernel_failure& each : report.failures) all.push_back(with_kernel(each.kernel, {{"reason", each.reason}}));
  return all;
}

inline json validations_json(const run_report& report) {
  json all = {
      {"results", validation_list(report)}, {"failures", failure_list(report)}, {"seconds", report.validating_seconds}};
  if (report.header) all["header_changed"] = report.header->changed;
  return all;
}

/// "n=3, n=5 and 12 more".
inline std::string sizes_list_text(const validation& record, const std::vector<size_row>& sizes) {
  constexpr std::size_t shown = 2;
  std::vector<std::string> parts;
  for (const size_row& each : std::span(sizes).first(std::min(shown, sizes.size())))
    parts.push_back(fields_text(named_sizes(record.sizes, each)));
  return joined(parts, ", ") + (sizes.size() > shown ? fmt::format(" and {} more", sizes.size() - shown) : "");
}

inline std::vector<std::vector<std::string>> validation_rows(const validation& record) {
  const std::string config = fields_text(record.config);
  if (!record.ok()) {
    const std::string place = record.where.problem.empty() ? "" : " at " + fields_text(record.where.problem);
    return {
        {"  rejected", fmt::format("{}: {}{}: {}", config, name_of(record.result.state), place, record.result.reason)}};
  }
  if (record.covered().empty() && !record.at_other_sizes) return {{"  passed", config + ": it has no new sizes"}};
  std::vector<std::vector<std::string>> rows = {
      {"  passed", fmt::format("{}: {}, {} launches{}", config, counted(std::ssize(record.passed), "size"),
                               grouped(record.launches), record.unmapped_pages ? ", unmapped pages" : "")}};
  if (!record.unchecked.empty())
    rows.push_back(
        {"", fmt::format("unchecked at {}: there is no reference", sizes_list_text(record, record.unchecked))});
  for (const size_group& each : record.skipped)
    rows.push_back({"", fmt::format("skipped {}: {}", sizes_list_text(record, each.sizes), each.reason)});
  std::vector<size_row> refused;
  for (const size_group& each : record.bounds) refused.insert(refused.end(), each.sizes.begin(), each.sizes.end());
  if (!refused.empty())
    rows.push_back(
        {"", fmt::format("cannot launch at {}: {}", sizes_list_text(record, refused), record.bounds.front().reason)});
  return rows;
}

inline std::string validations_text(const run_report& report) {
  std::string text;
  std::string last_title;
  std::vector<std::vector<std::string>> rows;
  for (const validation& each : report.validations) {
    const std::string title =
        printable(fmt::format("validating {} on {}", each.where.kernel, device_text(each.where.device)));
    if (std::exchange(last_title, title) != title) text += columns(std::exchange(rows, {})) + title + "\n";
    std::ranges::move(validation_rows(each), std::back_inserter(rows));
  }
  return text + columns(rows);
}

}  // namespace warptune::detail
