// A tuning run's results, for people and as JSON.
#pragma once

#include <warptune/detail/cli/validation_summary.hpp>
#include <warptune/detail/engine/tune.hpp>
#include <warptune/detail/records/encode.hpp>
#include <warptune/detail/table/quality_text.hpp>

namespace warptune::detail {

/// A gain below this is within the noise of a search's few samples.
inline constexpr double least_late_gain = 0.02;

inline bool still_improving(const search_extent& extent) {
  return extent.tried < extent.configs && extent.late_gain >= least_late_gain;
}

inline double busy_share(const run_report& report) {
  return report.job_seconds > 0 ? std::min(1.0, report.work.compile_seconds / report.job_seconds) : 0;
}

inline json summary_json(const run_report& report) {
  json all = {{"measured", report.counts.measured},
              {"reused", report.counts.reused},
              {"compiled", report.work.compiled},
              {"seconds",
               {{"search", report.search_seconds},
                {"compiling", report.work.compile_seconds},
                {"measuring", std::max(0.0, report.work.measuring_seconds - report.work.set_up_seconds)},
                {"setting_up", report.work.set_up_seconds},
                {"choosing", report.choosing_seconds},
                {"confirming", report.confirming_seconds},
                {"validating", report.validating_seconds}}},
              {"validating_share", validating_share(report)},
              {"busy_share", busy_share(report)},
              {"results", json::array()},
              {"tables", json::array()},
              {"validations", validation_list(report)},
              {"failures", failure_list(report)}};
  for (const learned_table& each : report.tables) all["tables"].push_back(quality_json(each));
  for (const problem_report& each : report.problems) {
    const context& where = each.result.where;
    const contender& winner = each.result.contenders.front();
    json entry = with_kernel(
        where.kernel, {{"problem", encode(where.problem)},
                       {"config", encode(winner.config)},
                       {"baseline", each.result.baselines.front().name},
                       {"baseline_ms", each.result.baselines.front().time_ms},
                       {"best_ms", winner.time_ms},
                       {"speedup", winner.speedup.value},
                       {"interval", winner.speedup.bounded() ? json{winner.speedup.low, winner.speedup.high} : json()},
                       {"baselines", encode(each.result)["baselines"]},
                       {"device", encode(where.device)},
                       {"cache", where.how.cache},
                       {"flush", where.how.flush.empty() ? json() : json(where.how.flush)},
                       {"tried", each.extent.tried},
                       {"configs", each.extent.configs},
                       {"still_improving", still_improving(each.extent)},
                       {"source", name_of(where.source)}});
    for (const auto& [state, count] : each.statuses) entry["statuses"][std::string(name_of(state))] = count;
    all["results"].push_back(std::move(entry));
  }
  if (report.header) all["header_changed"] = report.header->changed;
  return all;
}

inline std::string extent_text(const search_extent& extent) {
  const auto number = [](std::uint64_t count) { return grouped(static_cast<std::int64_t>(count)); };
  if (extent.tried >= extent.configs)
    return fmt::format("all {}", counted(static_cast<std::int64_t>(extent.configs), "config"));
  const std::string seen =
      fmt::format("{} of {} configs ({:.2g}%)", number(extent.tried), number(extent.configs),
                  std::min(99.0, 100 * static_cast<double>(extent.tried) / static_cast<double>(extent.configs)));
  if (still_improving(extent))
    return fmt::format("{}; still improving: the last third gained {:.0f}%", seen, 100 * extent.late_gain);
  return seen + (extent.tried < 12 ? "; too few to tell whether more would gain" : "; the last third gained under 2%");
}

inline std::string account_text(const run_report& report) {
  const auto shown = [](double seconds) { return fmt::format("{:.1f} s", std::max(0.0, seconds)); };
  const work_account& work = report.work;
  std::string text = fmt::format("searched for {}: {} setting up, {} measuring, {} choosing",
                                 shown(report.search_seconds), shown(work.set_up_seconds),
                                 shown(work.measuring_seconds - work.set_up_seconds), shown(report.choosing_seconds));
  if (work.compile_seconds > 0)
    text += fmt::format(", {} compiling (jobs {:.0f}% busy)", shown(work.compile_seconds), 100 * busy_share(report));
  return fmt::format("{}; confirmed in {}; validated in {} ({:.0f}% of the run)\n", text,
                     shown(report.confirming_seconds), shown(report.validating_seconds),
                     100 * validating_share(report));
}

inline std::string problem_text(const problem_report& report) {
  const context& where = report.result.where;
  const contender& winner = report.result.contenders.front();
  std::string best = time_text(winner.time_ms);
  if (report.facts.flops > 0 && winner.time_ms > 0)
    best += fmt::format(", {:.1f} GFLOP/s", report.facts.flops / winner.time_ms / 1e6);
  if (report.facts.bytes > 0 && winner.time_ms > 0)
    best += fmt::format(", {:.1f} GB/s", report.facts.bytes / winner.time_ms / 1e6);
  std::vector<std::vector<std::string>> rows = {{"  winner", fmt::format("{}: {}", fields_text(winner.config), best)}};
  for (const baseline_time& each : report.result.baselines) {
    const estimate speedup = rows.size() == 1 ? winner.speedup : estimate{each.time_ms / winner.time_ms};
    rows.push_back(
        {"  speed-up", fmt::format("{} over {} ({})", speedup_text(speedup), each.name, time_text(each.time_ms))});
  }
  std::vector<std::string> counts;
  counts.reserve(report.statuses.size());
  for (const auto& [state, count] : report.statuses) counts.push_back(fmt::format("{} {}", count, name_of(state)));
  rows.push_back({"  searched", extent_text(report.extent)});
  rows.push_back({"  candidates", joined(counts, ", ")});
  for (const std::string& each : report.examples)
    rows.push_back({"", each.substr(0, std::min<std::size_t>(each.find('\n'), 240))});
  return fmt::format("{} on {}, {} cache{}\n{}", trimmed(where.kernel.text() + " " + fields_text(where.problem)),
                     printable(device_text(where.device)), where.how.cache,
                     where.source == origin::simulated ? " (SIMULATED times)" : "", columns(rows));
}

/// Empty if the heuristic serves every size, since the table's configs then serve none.
inline std::string members_text(const learned_table& table) {
  if (table.departure && !table.departure->rule_ever_departs() && table.departure->exceptions.empty()) return "";
  std::vector<std::vector<std::string>> rows = {{"  config", "typical sizes", "time", "speed-up"}};
  for (const table_member& each : table.members) {
    rows.push_back(
        {"  " + fields_text(each.at_typical.config), fields_text(named_sizes(table.sizes, each.typical)),
         time_text(each.at_typical.time_ms),
         each.baseline.time_ms > 0 ? speedup_text(each.at_typical.speedup) + " over " + each.baseline.name : ""});
    if (table.awaits_confirming(each)) rows.back().back() += " (unconfirmed)";
  }
  return columns(rows);
}

/// The summary's last line, from the place of the records on.
inline std::string destinations_text(const run_report& report, const run_options& options) {
  std::string text = options.records.empty() ? "no records kept (see --records)" : "records in " + options.records;
  if (options.shard.count > 1)
    text += fmt::format("; this is shard {} of {}: merge them all, and tune once more to confirm", options.shard.index,
                        options.shard.count);
  if (report.header) text += fmt::format("; {} {}", report.header->changed ? "wrote" : "kept", options.header.header);
  return text + "\n";
}

inline std::string summary_text(const run_report& report, const run_options& options) {
  std::string text;
  for (const problem_report& each : report.problems) text += problem_text(each);
  for (const learned_table& each : report.tables) text += quality_text(each) + members_text(each);
  text += validations_text(report);
  if (report.counts.measured > 0 || !report.validations.empty()) text += account_text(report);
  text += fmt::format("{} measured, {} reused", report.counts.measured, report.counts.reused);
  if (report.work.compiled > 0) text += fmt::format(", {} compiled", report.work.compiled);
  return text + "; " + destinations_text(report, options);
}

}  // namespace warptune::detail
