// Finds, among all of a kernel's records, the one winner that holds for each device and problem.
#pragma once

#include <map>
#include <set>

#include <warptune/detail/records/runs.hpp>
#include <warptune/detail/table/table.hpp>

namespace warptune::detail {

/// The winners of the decisions, and for each context that has none, its best measurement as an unconfirmed one.
inline std::vector<winner> all_winners(const record_set& records, const kernel_schema& schema,
                                       const config_resolver& resolve) {
  std::vector<winner> found;
  std::set<std::string> decided;
  const auto faulty = faulty_configs(records, schema);
  const auto keep_current = [&](std::vector<contender> contenders) {
    std::vector<contender> kept;
    for (contender& each : contenders) {
      auto config = resolve(each.config);
      if (!config || (faulty.contains(fields_key(*config)) && fields_key(*config) != fields_key(schema.default_config)))
        continue;
      each.config = std::move(*config);
      kept.push_back(std::move(each));
    }
    return kept;
  };
  for (auto later = records.decisions.rbegin(); later != records.decisions.rend(); ++later) {
    const decision& each = *later;
    if (each.tie || each.where.kernel != schema.kernel || !decided.insert(each.where.key()).second) continue;
    found.push_back(
        {each.where, keep_current(each.contenders), each.baselines.empty() ? baseline_time{} : each.baselines.front()});
    found.back().confirmed = !keep_current({each.contenders.front()}).empty();
  }

  const std::string default_key = fields_key(schema.default_config);
  for (const run_results& run : runs_of(records, {schema.kernel, "", "", {}})) {
    if (decided.contains(run.front()->where.key())) continue;
    winner best{run.front()->where, {}, {"the default config", 0}, false};
    for (const measurement* each : run) {
      if (!schema.code_hash.empty() && fields_key(each->config) == default_key)
        best.baseline.time_ms = each->result.time_ms;
    }
    for (const measurement* each : run) {
      best.where.at = std::max(best.where.at, each->where.at);
      if (each->result.state != status::ok) continue;
      const double time = each->result.time_ms;
      best.contenders.push_back(
          {each->config, time, {best.baseline.time_ms / time}, each->result.uses.shared_bytes(), each->only_on});
    }
    std::stable_sort(best.contenders.begin(), best.contenders.end(),
                     [](const auto& a, const auto& b) { return a.time_ms < b.time_ms; });
    best.contenders = keep_current(std::move(best.contenders));
    found.push_back(std::move(best));
  }
  std::erase_if(found, [](const winner& each) { return each.contenders.empty(); });
  return found;
}

/// A record that does not say which data it was taken on is given the benefit of the doubt.
inline bool is_stale(const context& where, const kernel_schema& schema) {
  const auto has_other_data = [&](const schema_problem& declared) {
    return !declared.inputs.empty() && declared.inputs != where.inputs &&
           fields_key(declared.sizes) == fields_key(where.problem);
  };
  return (!where.code_hash.empty() && where.code_hash != schema.code_hash) ||
         (!where.inputs.empty() && std::ranges::any_of(schema.problems, has_other_data));
}

/// Whether the winner is about a problem that this kernel's table can hold.
inline bool belongs(const winner& each, const kernel_schema& schema) {
  const auto named = [&](const std::string& size) { return find_field(each.where.problem, size) != nullptr; };
  if (each.where.problem.size() != schema.sizes.size() || !std::all_of(schema.sizes.begin(), schema.sizes.end(), named))
    return false;
  // No run would ever refresh a stale entry for sizes that the tuner has dropped.
  return !each.stale ||
         std::any_of(schema.problems.begin(), schema.problems.end(), [&](const schema_problem& declared) {
           return fields_key(declared.sizes) == fields_key(each.where.problem);
         });
}

/// Measured outranks imported, which outranks estimated. Then the kernel's default cache mode outranks the other,
/// confirmed outranks unconfirmed, current outranks stale, the reading flush outranks the writing one, and later
/// outranks earlier.
inline bool outranks(const winner& a, const winner& b, const kernel_schema& schema) {
  const auto rank = [&](const winner& each) {
    return std::tuple(-static_cast<int>(each.where.source), each.where.cache == schema.cache, each.confirmed,
                      !each.stale, !each.where.flush.empty(), std::string_view(each.where.at));
  };
  return rank(a) > rank(b);
}

/// For each device, in order of architecture and name, its winners. All of a device's share one cache mode. Their
/// flushes may differ, since a table never compares one problem's times with another's.
inline std::vector<std::vector<winner>> current_winners(const record_set& records, const kernel_schema& schema,
                                                        const config_resolver& resolve, const table_options& options) {
  std::map<std::pair<int, std::string>, std::vector<winner>> by_device;
  for (winner& each : all_winners(records, schema, resolve)) {
    if (each.where.source == origin::simulated && !options.allow_simulated) {
      refuse(
          "the records of {} on {} are simulated and not measured, so they make no header; remove them from the file",
          schema.kernel, device_text(each.where.device));
    }
    each.stale = is_stale(each.where, schema);
    const bool other_mode = !options.cache.empty() && !each.where.cache.empty() && each.where.cache != options.cache;
    if (belongs(each, schema) && !other_mode)
      by_device[{each.where.device.arch, each.where.device.name}].push_back(std::move(each));
  }
  std::set<int> timed;
  for (const auto& [device, winners] : by_device) {
    if (winners.front().where.source != origin::estimated) timed.insert(device.first);
  }
  std::vector<std::vector<winner>> devices;
  for (auto& [device, winners] : by_device) {
    if (winners.front().where.source == origin::estimated && timed.contains(device.first)) continue;
    std::stable_sort(winners.begin(), winners.end(),
                     [&](const winner& a, const winner& b) { return outranks(a, b, schema); });
    std::vector<winner>& kept = devices.emplace_back();
    std::set<std::string> problems;
    const context leader = winners.front().where;
    for (winner& each : winners) {
      const bool alike = each.where.cache == leader.cache && each.where.source == leader.source;
      if (alike && problems.insert(fields_key(each.where.problem)).second) kept.push_back(std::move(each));
    }
  }
  return devices;
}

}  // namespace warptune::detail
