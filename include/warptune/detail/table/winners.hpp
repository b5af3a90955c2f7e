// Finds, among all of a kernel's records, the one winner that holds for each device and problem.
#pragma once

#include <map>
#include <set>
#include <span>

#include <warptune/detail/records/encode.hpp>
#include <warptune/detail/table/current_configs.hpp>

namespace warptune::detail {

inline bool has_stable_time(const outcome& result) { return result.timed() && result.state != status::unstable; }

/// A config with its time from the search. Its speed-up has no interval.
inline contender unconfirmed_contender(const fields& config, const measurement& taken, const baseline_time& baseline) {
  const double time_ms = taken.result.time_ms();
  return {.config = config,
          .time_ms = time_ms,
          .speedup = {.value = baseline.time_ms / time_ms},
          .shared_bytes = taken.result.uses.shared_bytes(),
          .only_on = taken.only_on};
}

/// The best `most` measurements of a context that has no decision. Ties do not depend on the order of an imported file.
inline std::vector<contender> best_measured(const winner& at, current_configs& configs, std::size_t most) {
  run_results ranked;
  std::ranges::copy_if(at.run, std::back_inserter(ranked), [&](const measurement* each) {
    return each->result.state == status::ok && configs.find(each->config);
  });
  const auto order = [](const measurement* each) { return std::pair(each->where.at, json_text(encode(each->config))); };
  const auto last = ranked.begin() + static_cast<std::ptrdiff_t>(std::min(most, ranked.size()));
  std::partial_sort(ranked.begin(), last, ranked.end(), [&](const measurement* a, const measurement* b) {
    if (a->result.time_ms() != b->result.time_ms()) return a->result.time_ms() < b->result.time_ms();
    return order(a) < order(b);
  });
  std::vector<contender> best;
  for (const measurement* each : std::span(ranked.begin(), last))
    best.push_back(unconfirmed_contender(each->config, *each, at.baseline));
  return configs.keep(std::move(best));
}

/// The measurement of the heuristic's config, or null.
inline const measurement* incumbent_in(const winner& at, const kernel_schema& schema) {
  const fields* choice = heuristic_choice(at.where, schema);
  if (choice == nullptr) return nullptr;
  const auto found = std::ranges::find(at.run, fields_hash(*choice),
                                       [](const measurement* each) { return fields_hash(each->config); });
  if (found == at.run.end()) return nullptr;
  return *found;
}

/// The winners of the decisions, and for each context that has none, its best measurement as an unconfirmed one.
inline std::vector<winner> all_winners(const record_set& records, const kernel_schema& schema,
                                       current_configs& configs) {
  std::vector<winner> found;
  std::map<std::string, std::size_t> decided;
  for (auto later = records.decisions.rbegin(); later != records.decisions.rend(); ++later) {
    const decision& each = *later;
    if (each.target_weight.has_value() != schema.has_constants()) continue;
    if (each.tie || each.where.kernel != schema.kernel) continue;
    const bool is_latest = decided.emplace(each.where.key(), found.size()).second;
    if (!is_latest) continue;
    winner& made = found.emplace_back(winner{.where = each.where,
                                             .contenders = configs.keep(each.contenders),
                                             .baseline = {},
                                             .confirmed = configs.find(each.contenders.front().config).has_value(),
                                             .decided = true,
                                             .target_weight = each.target_weight});
    if (!each.baselines.empty()) made.baseline = each.baselines.front();
  }

  const std::uint64_t default_hash = fields_hash(schema.default_config);
  for (run_results& run : runs_of_kernel(records, schema.kernel)) {
    if (const auto known = decided.find(run.front()->where.key()); known != decided.end()) {
      found[known->second].run = std::move(run);
      continue;
    }
    winner& best = found.emplace_back(winner{
        .where = run.front()->where, .contenders = {}, .baseline = {.name = "the default config"}, .confirmed = false});
    for (const measurement* each : run) {
      if (!schema.code_hash.empty() && fields_hash(each->config) == default_hash)
        best.baseline.time_ms = each->result.measured_ms.value_or(0);
      if (each->where.at > best.where.at) best.where.at = each->where.at;
    }
    best.run = std::move(run);
    if (const measurement* incumbent = incumbent_in(best, schema); incumbent != nullptr && incumbent->result.timed())
      best.baseline = {.name = std::string(heuristic_title), .time_ms = incumbent->result.time_ms()};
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

/// A result of other data is stale, unless it was accepted, which covers its data too.
inline freshness with_data(freshness of_code, bool of_other_data) {
  if (of_other_data && of_code != freshness::accepted) return freshness::stale;
  return of_code;
}

inline void note_freshness(winner& at, const kernel_schema& schema, const declared_sizes& declared,
                           const freshness_index& index) {
  const freshness generation = index.state_of_generation(at.where);
  at.of_other_data = is_of_other_data(at.where, declared.find(at.where.problem));
  at.state = with_data(index.verdict_on(at.where, at.contenders.front().config).value_or(generation), at.of_other_data);
  const bool is_present = at.where.code_hash.empty() || at.where.code_hash == schema.code_hash;
  at.generation_rank = 0;
  if (!is_present) at.generation_rank = 1 + static_cast<int>(std::min(generation, freshness::unknown));
}

/// Marks the winners of the best generation: the freshest one, and of equals the latest. So an edit alone never changes
/// which one that is.
inline void mark_best_generation(std::vector<winner>& winners) {
  const auto rank = [](const winner& each) {
    return std::tuple(!each.where.code_hash.empty(), -each.generation_rank, std::string_view(each.where.at));
  };
  const std::string code_hash = std::ranges::max_element(winners, {}, rank)->where.code_hash;
  for (winner& each : winners)
    each.of_best_generation = each.where.code_hash.empty() || each.where.code_hash == code_hash;
}

/// Drops the old winners that no run would ever refresh:
///
/// - A confirmed winner that is replaced, once a table search has covered many sizes.
/// - A size of an older table, once a new table can take its place. Until then the older one stays whole, since its
///   sizes may have come from a file.
/// - An outdated winner of sizes that the tuner no longer declares.
inline void drop_superseded(std::vector<winner>& winners, const kernel_schema& schema, const declared_sizes& declared,
                            const record_set& records, const table_options& options) {
  const auto was_searched = [&](const winner& each) {
    const learned_table* table = latest_table(records.tables, each.where);
    return each.of_best_generation && table != nullptr && table->tuning.one_search &&
           table->where.code_hash == each.where.code_hash;
  };
  const bool searched = (options.tuning && options.tuning->one_search) || std::ranges::any_of(winners, was_searched);
  const auto is_replaced = [](const winner& each) { return !each.of_best_generation || each.of_other_data; };
  const auto current = static_cast<std::size_t>(std::ranges::count_if(winners, std::not_fn(is_replaced)));
  const bool many = winners.size() > few_sizes;
  const bool has_new_table = current > few_sizes || (current > 0 && current == declared.count());
  std::erase_if(winners, [&](const winner& each) {
    if (is_replaced(each) && each.decided && searched && current > few_sizes) return true;
    if (!each.decided && many && each.where.code_hash != schema.code_hash)
      return !each.of_best_generation && has_new_table;
    if (declared.find(each.where.problem) != nullptr) return false;
    return each.state == freshness::stale || (each.state != freshness::current && !each.of_best_generation);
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
          "the records of {} on {} are simulated and not measured, so they make no header; remove them from the file, "
          "or pass --allow-simulated to try things out",
          schema.kernel, device_text(each.where.device));
    }
    note_freshness(each, schema, declared, index);
    const bool other_mode =
        !options.cache.empty() && !each.where.how.cache.empty() && each.where.how.cache != options.cache;
    if (has_sizes_of(schema, each.where.problem) && !other_mode)
      by_device[{each.where.device.arch, each.where.device.name}].push_back(std::move(each));
  }
  for (auto& [device, winners] : by_device) {
    mark_best_generation(winners);
    drop_superseded(winners, schema, declared, records, options);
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
