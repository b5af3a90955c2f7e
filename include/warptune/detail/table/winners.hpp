// Finds, among all of a kernel's records, the one verdict that holds for each device and problem.
#pragma once

#include <map>
#include <set>

#include <warptune/detail/records/runs.hpp>
#include <warptune/detail/table/table.hpp>

namespace warptune::detail {

/// The configs that the current code has shown to be wrong or to crash. An entry also serves untuned sizes and devices,
/// so a fault anywhere rules a config out everywhere.
inline std::map<std::string, fields> faulty_configs(const record_set& records, const schema& names) {
  std::map<std::string, fields> faulty;
  for (const run_results& run :
       names.code.empty() ? std::vector<run_results>{} : runs_of(records, {names.kernel, "", "", {}})) {
    for (const measurement* each : run) {
      if (each->where.code == names.code && is_fault(each->result.state))
        faulty[fields_key(each->config)] = each->config;
    }
  }
  return faulty;
}

/// The verdicts of the decisions, and for each context that has none, its best measurement as an unconfirmed one.
inline std::vector<verdict> all_verdicts(const record_set& records, const schema& names,
                                         const config_resolver& resolve) {
  std::vector<verdict> found;
  std::set<std::string> decided;
  const auto faulty = faulty_configs(records, names);
  const auto keep_current = [&](std::vector<contender> contenders) {
    std::vector<contender> kept;
    for (contender& each : contenders) {
      auto config = resolve(each.config);
      if (!config || (faulty.contains(fields_key(*config)) && fields_key(*config) != fields_key(names.baseline)))
        continue;
      each.config = std::move(*config);
      kept.push_back(std::move(each));
    }
    return kept;
  };
  for (auto later = records.decisions.rbegin(); later != records.decisions.rend(); ++later) {
    const decision& each = *later;
    if (each.tie || each.where.kernel != names.kernel || !decided.insert(each.where.key()).second) continue;
    found.push_back(
        {each.where, keep_current(each.contenders), each.baselines.empty() ? baseline_time{} : each.baselines.front()});
    found.back().confirmed = !keep_current({each.contenders.front()}).empty();
  }

  const std::string usual = fields_key(names.baseline);
  for (const run_results& run : runs_of(records, {names.kernel, "", "", {}})) {
    if (decided.contains(run.front()->where.key())) continue;
    verdict best{run.front()->where, {}, {"the default config", 0}, false};
    for (const measurement* each : run) {
      if (!names.code.empty() && fields_key(each->config) == usual) best.baseline.time_ms = each->result.time_ms;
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
  std::erase_if(found, [](const verdict& each) { return each.contenders.empty(); });
  return found;
}

/// A record that does not say which data it was taken on is given the benefit of the doubt.
inline bool is_stale(const context& where, const schema& names) {
  const auto has_other_data = [&](const schema_problem& declared) {
    return !declared.inputs.empty() && declared.inputs != where.inputs &&
           fields_key(declared.sizes) == fields_key(where.problem);
  };
  return (!where.code.empty() && where.code != names.code) ||
         (!where.inputs.empty() && std::ranges::any_of(names.problems, has_other_data));
}

/// Whether the verdict is about a problem that this kernel's table can hold.
inline bool belongs(const verdict& each, const schema& names) {
  const auto named = [&](const std::string& size) { return find_field(each.where.problem, size) != nullptr; };
  if (each.where.problem.size() != names.sizes.size() || !std::all_of(names.sizes.begin(), names.sizes.end(), named))
    return false;
  // No run would ever refresh a stale entry for sizes that the tuner has dropped.
  return !each.stale || std::any_of(names.problems.begin(), names.problems.end(), [&](const schema_problem& declared) {
    return fields_key(declared.sizes) == fields_key(each.where.problem);
  });
}

/// Measured outranks imported, which outranks estimated. Then the kernel's usual cache mode outranks the other,
/// confirmed outranks unconfirmed, current outranks stale, the reading flush outranks the writing one, and later
/// outranks earlier.
inline bool outranks(const verdict& a, const verdict& b, const schema& names) {
  const auto rank = [&](const verdict& each) {
    return std::tuple(-static_cast<int>(each.where.source), each.where.cache == names.cache, each.confirmed,
                      !each.stale, !each.where.flush.empty(), std::string_view(each.where.at));
  };
  return rank(a) > rank(b);
}

/// For each device, in order of architecture and name, its verdicts. All of a device's share one cache mode. Their
/// flushes may differ, since a table never compares one problem's times with another's.
inline std::vector<std::vector<verdict>> current_verdicts(const record_set& records, const schema& names,
                                                          const config_resolver& resolve,
                                                          const table_options& options) {
  std::map<std::pair<int, std::string>, std::vector<verdict>> by_device;
  for (verdict& each : all_verdicts(records, names, resolve)) {
    if (each.where.source == origin::simulated && !options.allow_simulated) {
      refuse(
          "the records of {} on {} are simulated and not measured, so they make no header; remove them from the file",
          names.kernel, device_text(each.where.device));
    }
    each.stale = is_stale(each.where, names);
    const bool other_mode = !options.cache.empty() && !each.where.cache.empty() && each.where.cache != options.cache;
    if (belongs(each, names) && !other_mode)
      by_device[{each.where.device.arch, each.where.device.name}].push_back(std::move(each));
  }
  std::set<int> timed;
  for (const auto& [device, verdicts] : by_device) {
    if (verdicts.front().where.source != origin::estimated) timed.insert(device.first);
  }
  std::vector<std::vector<verdict>> devices;
  for (auto& [device, verdicts] : by_device) {
    if (verdicts.front().where.source == origin::estimated && timed.contains(device.first)) continue;
    std::stable_sort(verdicts.begin(), verdicts.end(),
                     [&](const verdict& a, const verdict& b) { return outranks(a, b, names); });
    std::vector<verdict>& kept = devices.emplace_back();
    std::set<std::string> problems;
    const context leader = verdicts.front().where;
    for (verdict& each : verdicts) {
      const bool alike = each.where.cache == leader.cache && each.where.source == leader.source;
      if (alike && problems.insert(fields_key(each.where.problem)).second) kept.push_back(std::move(each));
    }
  }
  return devices;
}

}  // namespace warptune::detail
