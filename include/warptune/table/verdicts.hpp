// Finds, among all of a kernel's records, the one verdict that holds for each device and problem.
#pragma once

#include <map>
#include <set>

#include <warptune/table/table.hpp>

namespace warptune::detail {

/// The verdicts of the decisions, and for each context that has none, its best measurement as an unconfirmed one.
inline std::vector<verdict> all_verdicts(const record_set& records, const schema& names,
                                         const config_resolver& resolve) {
  std::vector<verdict> found;
  std::set<std::string> decided;
  const auto keep_current = [&](std::vector<contender> contenders) {
    std::vector<contender> kept;
    for (contender& each : contenders) {
      auto config = resolve(each.config);
      if (!config) continue;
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
    found.back().confirmed = resolve(each.contenders.front().config).has_value();
  }

  std::map<std::string, std::map<std::string, const measurement*>> latest;
  for (const measurement& each : records.measurements) {
    if (each.where.kernel != names.kernel) continue;
    const std::string key = each.where.key();
    if (!decided.contains(key)) latest[key][fields_key(each.config)] = &each;
  }
  for (const auto& [key, configs] : latest) {
    verdict best{configs.begin()->second->where, {}, {"the default config", 0}, false};
    const auto usual = configs.find(fields_key(names.baseline));
    if (usual != configs.end()) best.baseline.time_ms = usual->second->result.time_ms;
    for (const auto& [config, each] : configs) {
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

/// Measured outranks imported, which outranks estimated. Then confirmed outranks unconfirmed, current outranks stale,
/// and later outranks earlier.
inline bool outranks(const verdict& a, const verdict& b) {
  const auto rank = [](const verdict& each) {
    return std::tuple(-static_cast<int>(each.where.source), each.confirmed, !each.stale,
                      std::string_view(each.where.at));
  };
  return rank(a) > rank(b);
}

/// For each device, in order of architecture and name, its verdicts. All of a device's share one cache mode.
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
    each.stale = !each.where.code.empty() && each.where.code != names.code;
    const bool other_mode = !options.cache.empty() && !each.where.cache.empty() && each.where.cache != options.cache;
    if (belongs(each, names) && !other_mode)
      by_device[{each.where.device.arch, each.where.device.name}].push_back(std::move(each));
  }
  std::vector<std::vector<verdict>> devices;
  for (auto& [device, verdicts] : by_device) {
    std::stable_sort(verdicts.begin(), verdicts.end(), outranks);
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
