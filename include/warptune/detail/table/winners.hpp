// Finds, among all of a kernel's records, the one winner that holds for each device and problem.
#pragma once

#include <map>
#include <set>
#include <span>

#include <warptune/detail/records/encode.hpp>
#include <warptune/detail/table/current_configs.hpp>

namespace warptune::detail {

/// The best `most` measurements of a context that has no decision. Ties do not depend on the order of an imported file.
inline std::vector<contender> best_measured(const winner& at, current_configs& configs, std::size_t most) {
  run_results ranked;
  std::ranges::copy_if(at.run, std::back_inserter(ranked), [&](const measurement* each) {
    return each->result.state == status::ok && configs.find(each->config);
  });
  const auto order = [](const measurement* each) { return std::pair(each->where.at, json_text(encode(each->config))); };
  const auto last = ranked.begin() + static_cast<std::ptrdiff_t>(std::min(most, ranked.size()));
  std::partial_sort(ranked.begin(), last, ranked.end(), [&](const measurement* a, const measurement* b) {
    return a->result.time_ms() != b->result.time_ms() ? a->result.time_ms() < b->result.time_ms() : order(a) < order(b);
  });
  std::vector<contender> best;
  for (const measurement* each : std::span(ranked.begin(), last)) {
    const double time = each->result.time_ms();
    best.push_back({each->config, time, {at.baseline.time_ms / time}, each->result.uses.shared_bytes(), each->only_on});
  }
  return configs.keep(std::move(best));
}

/// The measurement of the heuristic's config, or null.
inline const measurement* incumbent_in(const winner& at, const kernel_schema& schema) {
  const fields* choice = heuristic_choice(at.where, schema);
  if (choice == nullptr) return nullptr;
  const auto found = std::ranges::find(at.run, fields_hash(*choice),
                                       [](const measurement* each) { return fields_hash(each->config); });
  return found != at.run.end() ? *found : nullptr;
}

/// The winners of the decisions, and for each context that has none, its best measurement as an unconfirmed one.
inline std::vector<winner> all_winners(const record_set& records, const kernel_schema& schema,
                                       current_configs& configs) {
  std::vector<winner> found;
  std::map<std::string, std::size_t> decided;
  for (auto later = records.decisions.rbegin(); later != records.decisions.rend(); ++later) {
    const decision& each = *later;
    if (each.target_weight.has_value() != schema.has_constants()) continue;
    if (each.tie || each.where.kernel != schema.kernel || !decided.emplace(each.where.key(), found.size()).second)
      continue;
    found.push_back(
        {each.where, configs.keep(each.contenders), each.baselines.empty() ? baseline_time{} : each.baselines.front()});
    found.back().confirmed = configs.find(each.contenders.front().config).has_value();
    found.back().decided = true;
    found.back().target_weight = each.target_weight;
  }

  const std::uint64_t default_hash = fields_hash(schema.default_config);
  for (run_results& run : runs_of_kernel(records, schema.kernel)) {
    if (const auto known = decided.find(run.front()->where.key()); known != decided.end()) {
      found[known->second].run = std::move(run);
      continue;
    }
    winner& best = found.emplace_back(winner{run.front()->where, {}, {"the default config", 0}, false});
    for (const measurement* each : run) {
      if (!schema.code_hash.empty() && fields_hash(each->config) == default_hash)
        best.baseline.time_ms = each->result.measured_ms.value_or(0);
      if (each->where.at > best.where.at) best.where.at = each->where.at;
    }
    best.run = std::move(run);
    if (const measurement* incumbent = incumbent_in(best, schema); incumbent != nullptr && incumbent->result.timed())
      best.baseline = {std::string(heuristic_title), incumbent->result.time_ms()};
    best.contenders = best_measured(best, configs, 1);
  }
  std::erase_if(found, [](const winner& each) { return each.contenders.empty(); });
  // What is best at one size says nothing of the others.
  if (schema.has_constants()) std::erase_if(found, [](const winner& each) { return !each.confirmed; });
  return found;
}

/// A record that does not say which data it was taken on is given the benefit of the doubt.
inline bool is_of_other_data(const context& where, const schema_problem* declared) {
  return !where.inputs.empty() && declared != nullptr && !declared->inputs.empty() && declared->inputs != where.inputs;
}

/// Accepting a result covers its data too.
inline freshness with_data(freshness of_code, bool of_other_data) {
  return of_other_data && of_code != freshness::accepted ? freshness::stale : of_code;
}

inline void note_freshness(winner& at, const kernel_schema& schema, const declared_sizes& declared,
                           const freshness_index& index) {
  const freshness generation = index.state_of_generation(at.where);
  at.of_other_data = is_of_other_data(at.where, declared.find(at.where.problem));
  at.state = with_data(index.verdict_on(at.where, at.contenders.front().config).value_or(generation), at.of_other_data);
  const bool is_present = at.where.code_hash.empty() || at.where.code_hash == schema.code_hash;
  at.generation_rank = is_present ? 0 : 1 + static_cast<int>(std::min(generation, freshness::unknown));
}

/// The generation that holds best leads, and of equals the latest. So an edit alone never changes which one that is.
inline void note_leaders(std::vector<winner>& winners) {
  const auto rank = [](const winner& each) {
    return std::tuple(!each.where.code_hash.empty(), -each.generation_rank, std::string_view(each.where.at));
  };
  const std::string code_hash = std::ranges::max_element(winners, {}, rank)->where.code_hash;
  for (winner& each : winners) each.leads = each.where.code_hash.empty() || each.where.code_hash == code_hash;
}

/// No run would ever refresh a winner of sizes that the tuner has dropped, or that a later table search has passed
/// over. An older table stays whole until a new one can replace it, since its sizes may have come from a file.
inline void drop_forsaken(std::vector<winner>& winners, const kernel_schema& schema, const declared_sizes& declared,
                          const record_set& records, const table_options& options) {
  const auto was_searched = [&](const winner& each) {
    const learned_table* table = latest_table(records.tables, each.where);
    return each.leads && table != nullptr && table->tuning.one_search && table->where.code_hash == each.where.code_hash;
  };
  const bool searched = (options.tuning && options.tuning->one_search) || std::ranges::any_of(winners, was_searched);
  const auto is_replaced = [](const winner& each) { return !each.leads || each.of_other_data; };
  const auto leading = static_cast<std::size_t>(std::ranges::count_if(winners, std::not_fn(is_replaced)));
  const bool many = winners.size() > few_sizes;
  std::erase_if(winners, [&](const winner& each) {
    if (is_replaced(each) && each.decided && searched && leading > few_sizes) return true;
    if (!each.decided && many && each.where.code_hash != schema.code_hash)
      return !each.leads && (leading > few_sizes || (leading > 0 && leading == declared.count()));
    if (declared.find(each.where.problem) != nullptr) return false;
    return each.state == freshness::stale || (each.state != freshness::current && !each.leads);
  });
}

/// Measured outranks imported, which outranks estimated. Then the kernel's default cache mode outranks the other,
/// confirmed outranks unconfirmed, present data and code outrank older ones, the reading flush outranks the writing
/// one, and later outranks earlier.
inline bool outranks(const winner& a, const winner& b, const kernel_schema& schema) {
  const auto rank = [&](const winner& each) {
    return std::tuple(-static_cast<int>(each.where.source), each.where.how.cache == schema.cache, each.confirmed,
                      !each.of_other_data, -each.generation_rank, !each.where.how.flush.empty(),
                      std::string_view(each.where.at));
  };
  return rank(a) > rank(b);
}

/// For each device, in order of architecture and name, its winners. All of a device's share one cache mode. Their
/// flushes may differ, since a table never compares one problem's times with another's.
inline std::vector<std::vector<winner>> current_winners(const record_set& records, const kernel_schema& schema,
                                                        current_configs& configs, const freshness_index& index,
                                                        const table_options& options) {
  const declared_sizes declared(schema);
  std::map<std::pair<int, std::string>, std::vector<winner>> by_device;
  for (winner& each : all_winners(records, schema, configs)) {
    if (each.where.source == origin::simulated && !options.allow_simulated) {
      refuse(
          "the records of {} on {} are simulated and not measured, so they make no header; remove them from the file",
          schema.kernel, device_text(each.where.device));
    }
    note_freshness(each, schema, declared, index);
    const bool other_mode =
        !options.cache.empty() && !each.where.how.cache.empty() && each.where.how.cache != options.cache;
    if (has_sizes_of(schema, each.where.problem) && !other_mode)
      by_device[{each.where.device.arch, each.where.device.name}].push_back(std::move(each));
  }
  for (auto& [device, winners] : by_device) {
    note_leaders(winners);
    drop_forsaken(winners, schema, declared, records, options);
  }
  std::erase_if(by_device, [](const auto& each) { return each.second.empty(); });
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
      const bool alike = each.where.how.cache == leader.how.cache && each.where.source == leader.source;
      if (alike && problems.insert(fields_key(each.where.problem)).second) kept.push_back(std::move(each));
    }
  }
  return devices;
}

}  // namespace warptune::detail
