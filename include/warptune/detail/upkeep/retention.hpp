// Which of one kernel's records stay whatever its header needs: history, faults, and each device's latest results.
#pragma once

#include <ranges>

#include <warptune/detail/upkeep/record_roles.hpp>

namespace warptune::detail {

using record_selection = std::unordered_set<const stored_record*>;

/// On each device that has results: the code that it measured last, and the present code.
inline std::set<std::string> latest_generations(const record_list& records) {
  std::map<std::pair<device_key, origin>, const context*> last_results;
  for (const stored_record* each : records) {
    if (is_result(*each)) last_results[{device_of(*each), each->where.source}] = &each->where;
  }
  const std::string present = schema_code(records);
  std::set<std::string> latest;
  for (const auto& [device, last] : last_results) {
    context where = *last;
    latest.insert(generation_of(where));
    where.code_hash = present;
    latest.insert(generation_of(where));
  }
  return latest;
}

/// Tells, of records that it meets from the last to the first, whether a later one has taken their place.
class successor_index {
 public:
  bool is_superseded(const stored_record& record) {
    const std::string run = record.where.key();
    if (const measurement* one = record.as(&record_set::measurements))
      return has_older_data(record.where) || repeats("measurement", run, fields_key(one->config));
    if (const decision* one = record.as(&record_set::decisions)) {
      if (has_older_data(record.where) || decided_.contains(run)) return true;
      if (!one->tie) decided_.insert(run);
      return false;
    }
    if (const launch_bounds* one = record.as(&record_set::bounds))
      return repeats("bounds", run, fields_key(one->config));
    return record.as(&record_set::tables) != nullptr && repeats("table", run, "");
  }

 private:
  bool repeats(std::string_view type, const std::string& run, const std::string& config) {
    return !seen_.insert(fmt::format("{}\n{}\n\n{}", type, run, config)).second;
  }

  bool has_older_data(context where) {
    const std::string inputs = std::exchange(where.inputs, "");
    return latest_inputs_.try_emplace(where.key(), inputs).first->second != inputs;
  }

  std::unordered_set<std::string> seen_;
  std::unordered_set<std::string> decided_;
  std::map<std::string, std::string> latest_inputs_;
};

/// Each failure's latest record. A cleared one stays too, since undoing the edit that mended it brings it back.
inline std::set<std::string> latest_fault_ids(const record_list& records) {
  std::map<std::pair<std::string, bool>, std::string> latest;
  for (const fault& each : faults_in(records)) latest[{fault_site(each), each.is_cleared}] = each.id;
  std::set<std::string> ids;
  for (const auto& [site, id] : latest) ids.insert(id);
  return ids;
}

/// Adds the last validation that clears each of the kept faults.
inline void add_clearances(record_selection& kept, const record_list& records) {
  std::set<std::string> ids;
  for (const stored_record* each : kept) ids.insert(fault_id_of(*each));
  for (const stored_record* each : std::views::reverse(records)) {
    const validation* pass = each->as(&record_set::validations);
    if (pass == nullptr || !pass->ok()) continue;
    for (const std::string& id : pass->clears) {
      if (ids.erase(id) > 0) kept.insert(each);
    }
  }
}

/// The records that may go if no header needs them. Descriptions are not among them: see `without_unused_descriptions`.
inline record_list spare_records(const record_list& records) {
  const std::set<std::string> latest = latest_generations(records);
  const std::set<std::string> faults = latest_fault_ids(records);
  successor_index successors;
  record_selection kept;
  for (const stored_record* each : std::views::reverse(records)) {
    const bool is_prior = latest.contains(generation_of(each->where)) && !successors.is_superseded(*each);
    const bool is_history = each->as(&record_set::benchmarks) != nullptr;
    if (is_prior || is_history || is_description(*each) || faults.contains(fault_id_of(*each))) kept.insert(each);
  }
  add_clearances(kept, records);
  record_list spare = records;
  std::erase_if(spare, [&](const stored_record* each) { return kept.contains(each); });
  return spare;
}

/// The last schema of each code, and each earlier one that has a choice of the heuristic that no later one has. Every
/// machine records only the choices at its own results.
inline record_selection telling_schemas(const record_list& records) {
  std::map<std::string, std::set<std::pair<int, size_row>>> choices_by_code;
  record_selection telling;
  for (const stored_record* each : std::views::reverse(records)) {
    const kernel_schema* schema = each->as(&record_set::schemas);
    if (schema == nullptr) continue;
    const auto [known, is_last] = choices_by_code.try_emplace(schema->code_hash);
    if (is_last) telling.insert(each);
    if (!schema->heuristic) continue;
    for (const auto& [place, config] : schema->heuristic->choices) {
      if (known->second.insert(place).second) telling.insert(each);
    }
  }
  return telling;
}

/// Leaves out the schemas, fingerprints and judgements that say nothing about the other records.
inline record_list without_unused_descriptions(record_list records) {
  const std::string present = schema_code(records);
  std::set<std::pair<device_key, std::string>> recorded;
  std::set<std::string> codes_in_use = {present};
  const record_selection schemas = telling_schemas(records);
  for (const stored_record* each : records) {
    const bool is_history = each->as(&record_set::benchmarks) != nullptr && fault_id_of(*each).empty();
    if (is_description(*each) || is_history) continue;
    recorded.emplace(device_of(*each), each->where.code_hash);
    if (is_result(*each)) codes_in_use.insert(each->where.code_hash);
  }
  std::erase_if(records, [&](const stored_record* each) {
    const std::string& code = each->where.code_hash;
    if (each->as(&record_set::schemas) != nullptr) {
      // An imported kernel has the values of all its schemas.
      if (code.empty() || present.empty()) return false;
      return !codes_in_use.contains(code) || !schemas.contains(each);
    }
    const judgement* verdicts = each->as(&record_set::judgements);
    if (verdicts != nullptr && verdicts->under != present) return true;
    return is_description(*each) && !recorded.contains({device_of(*each), code});
  });
  return records;
}

}  // namespace warptune::detail
