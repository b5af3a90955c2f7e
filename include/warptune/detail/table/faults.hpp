// The one rule for faults: a config that has failed stays out of every header until a validation clears that failure,
// or the edit that brought it is undone.
//
// A row also serves sizes and devices that were never tuned, so a fault anywhere rules its config out everywhere. A
// validation names the faults that it clears, so neither the order of the records nor any other pass can hide one.
#pragma once

#include <map>
#include <set>

#include <warptune/detail/support/hash.hpp>
#include <warptune/detail/table/freshness_index.hpp>

namespace warptune::detail {

struct fault {
  std::string id;
  context where;
  fields config;  // as the current space spells it
  outcome result;
  bool is_of_validation = false;
  bool is_cleared = false;
};

/// Names a fault. Records hold these names, so the hash must never change.
inline std::string fault_id(const context& where, const fields& config) {
  hasher all;
  all.add(where.device.name).add(where.code_hash).add(where.at);
  return all.add(fields_key(where.problem)).add(fields_key(config)).text();
}

/// "wrong_result at n=33".
inline std::string fault_text(const fault& found) {
  std::string text(name_of(found.result.state));
  if (!found.where.problem.empty()) text += " at " + fields_text(found.where.problem);
  return text;
}

/// Each cleared fault's id, with whether the current code is among those that have cleared it.
using clearances = std::map<std::string, bool>;

/// A release that had no validation cleared its own faults: by a later pass of other code at the same sizes.
inline void add_released_clearances(clearances& cleared, const record_set& records, const kernel_schema& schema,
                                    const freshness_index& index) {
  const auto is_released = [&](const measurement& each) {
    return each.where.how.validation == validation_need::unstated && !each.where.code_hash.empty() &&
           each.where.kernel == schema.kernel;
  };
  std::multimap<std::pair<std::uint64_t, std::uint64_t>, const measurement*> faults;
  for (const measurement& each : records.measurements) {
    if (!is_released(each) || (faults.empty() && !is_fault(each.result))) continue;
    const std::pair place(fields_hash(each.config), fields_hash(each.where.problem));
    if (is_fault(each.result)) faults.emplace(place, &each);
    if (!each.result.timed()) continue;
    for (auto [earlier, end] = faults.equal_range(place); earlier != end; ++earlier) {
      const measurement& failure = *earlier->second;
      if (failure.where.code_hash != each.where.code_hash && failure.where.device.arch == each.where.device.arch)
        cleared[fault_id(failure.where, failure.config)] |= index.is_present_code(each.where);
    }
  }
}

/// Whether the edit that brought a fault has been undone. The config's code has to differ from the code that failed,
/// and equal code that has passed the same check, at the same sizes and on the same architecture.
inline bool is_undone(const fault& found, const record_set& records, const config_resolver& resolve,
                      const freshness_index& index) {
  if (index.verdict_on(found.where, found.config) != freshness::stale) return false;
  const auto vouches = [&](const auto& pass) {
    const context& where = pass.where;
    return where.kernel == found.where.kernel && where.device.arch == found.where.device.arch &&
           where.source == found.where.source && !where.code_hash.empty() && resolve(pass.config) == found.config &&
           index.state_of(where, pass.config) == freshness::current;
  };
  const std::uint64_t sizes = fields_hash(found.where.problem);
  const auto has_validated = [&](const validation& pass) {
    const auto is_there = [&](const size_row& each) { return fields_hash(named_sizes(pass.sizes, each)) == sizes; };
    return pass.ok() && std::ranges::any_of(pass.passed, is_there) && vouches(pass);
  };
  const auto has_timed = [&](const measurement& pass) {
    return pass.result.timed() && fields_hash(pass.where.problem) == sizes && vouches(pass);
  };
  return std::ranges::any_of(records.validations, has_validated) ||
         (!found.is_of_validation && std::ranges::any_of(records.measurements, has_timed));
}

/// All faults that the kernel has ever had, the default config's too.
inline std::vector<fault> recorded_faults(const record_set& records, const kernel_schema& schema,
                                          const config_resolver& resolve) {
  clearances cleared;
  const freshness_index index(records, schema, resolve);
  add_released_clearances(cleared, records, schema, index);
  for (const validation& each : records.validations) {
    if (!each.ok() || each.where.kernel != schema.kernel) continue;
    for (const std::string& id : each.clears) cleared[id] |= index.is_present_code(each.where);
  }
  std::vector<fault> all;
  const auto note = [&]<class Record>(const Record& record) {
    if (record.where.kernel != schema.kernel) return;
    std::optional<fields> config = resolve(record.config);
    if (!config) return;
    fault& made = all.emplace_back(fault{.id = fault_id(record.where, record.config),
                                         .where = record.where,
                                         .config = std::move(*config),
                                         .result = record.result,
                                         .is_of_validation = std::is_same_v<Record, validation>});
    // Undoing the edit that mended a fault brings the fault back.
    const auto pass = cleared.find(made.id);
    made.is_cleared = pass != cleared.end() && (pass->second || !index.is_present_code(record.where));
    made.is_cleared = made.is_cleared || is_undone(made, records, resolve, index);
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
  return all;
}

inline std::vector<fault> open_faults(const record_set& records, const kernel_schema& schema,
                                      const config_resolver& resolve) {
  std::vector<fault> open = recorded_faults(records, schema, resolve);
  std::erase_if(open, [](const fault& each) { return each.is_cleared; });
  return open;
}

/// A fault's sizes as the kernel declares them now. One that the fault lacks takes its first declared value.
inline size_row sizes_of_fault(const fault& found, const kernel_schema& schema) {
  size_row sizes = ordered_sizes(schema, schema.problems.front().sizes);
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (const scalar* value = find_field(found.where.problem, schema.sizes[i]))
      sizes[i] = std::get<std::int64_t>(*value);
  }
  return sizes;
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
