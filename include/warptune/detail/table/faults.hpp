// The one rule for faults: a config that has failed stays out of every header until a validation clears that failure.
//
// A row also serves sizes and devices that were never tuned, so a fault anywhere rules its config out everywhere. A
// validation names the faults that it clears, so neither the order of the records nor any other pass can hide one.
#pragma once

#include <map>
#include <set>

#include <warptune/detail/support/hash.hpp>
#include <warptune/detail/table/table.hpp>

namespace warptune::detail {

struct fault {
  std::string id;
  context where;
  fields config;  // as the current space spells it
  outcome result;
  bool is_of_validation = false;
};

/// Records hold its results, so it must never change.
inline std::string fault_id(const context& where, const fields& config) {
  hasher all;
  all.add(where.device.name).add(where.code_hash).add(where.at);
  return all.add(fields_key(where.problem)).add(fields_key(config)).text();
}

/// "wrong_result at n=33".
inline std::string fault_text(const fault& found) {
  const std::string state(name_of(found.result.state));
  return found.where.problem.empty() ? state : state + " at " + fields_text(found.where.problem);
}

/// The kernel's faults that nothing has cleared, the default config's too.
inline std::vector<fault> open_faults(const record_set& records, const kernel_schema& schema,
                                      const config_resolver& resolve) {
  std::map<std::string, bool> cleared;  // true if the current code has passed
  for (const validation& each : records.validations) {
    if (!each.ok() || each.where.kernel != schema.kernel) continue;
    for (const std::string& id : each.clears) cleared[id] |= each.where.code_hash == schema.code_hash;
  }
  std::vector<fault> open;
  const auto note = [&]<class Record>(const Record& record) {
    if (record.where.kernel != schema.kernel) return;
    std::string id = fault_id(record.where, record.config);
    // Undoing the edit that mended a fault brings the fault back.
    const auto pass = cleared.find(id);
    if (pass != cleared.end() && (pass->second || record.where.code_hash != schema.code_hash)) return;
    if (std::optional<fields> config = resolve(record.config))
      open.push_back(
          {std::move(id), record.where, std::move(*config), record.result, std::is_same_v<Record, validation>});
  };
  for (const measurement& each : records.measurements) {
    if (is_fault(each.result)) note(each);
  }
  for (const benchmark& each : records.benchmarks) {
    if (is_fault(each.result) && !each.config.empty()) note(each);
  }
  for (const validation& each : records.validations) {
    if (!each.ok()) note(each);
  }
  return open;
}

/// The first open fault of each config, by the config's key. Faults whose ids are `reopened` do not count.
inline std::map<std::string, fault> configs_at_fault(const record_set& records, const kernel_schema& schema,
                                                     const config_resolver& resolve,
                                                     const std::set<std::string>& reopened) {
  std::map<std::string, fault> first;
  for (fault& each : open_faults(records, schema, resolve)) {
    if (!reopened.contains(each.id)) first.try_emplace(fields_key(each.config), std::move(each));
  }
  return first;
}

}  // namespace warptune::detail
