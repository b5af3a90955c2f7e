// What a stored record is to its kernel: a result, a fault, or neither.
#pragma once

#include <warptune/detail/table/emit.hpp>
#include <warptune/detail/table/faults.hpp>
#include <warptune/detail/upkeep/record_file.hpp>

namespace warptune::detail {

/// The architecture and the name.
using device_key = std::pair<int, std::string>;

inline device_key device_of(const stored_record& record) {
  return {record.where.device.arch, record.where.device.name};
}

/// Whether the record can give its device a row in a header.
inline bool is_result(const stored_record& record) {
  if (const measurement* one = record.as(&record_set::measurements))
    return !is_fault(one->result) && (one->result.state == status::ok || one->result.timed());
  return record.as(&record_set::decisions) != nullptr || record.as(&record_set::tables) != nullptr;
}

/// Whether the record only describes other records, and so stays or goes with them.
inline bool is_description(const stored_record& record) {
  return record.as(&record_set::schemas) != nullptr || record.as(&record_set::fingerprints) != nullptr ||
         record.as(&record_set::judgements) != nullptr;
}

/// Empty unless the record is a fault.
inline std::string fault_id_of(const stored_record& record) {
  if (const measurement* one = record.as(&record_set::measurements); one != nullptr && is_fault(one->result))
    return fault_id(one->where, one->config);
  if (const benchmark* one = record.as(&record_set::benchmarks); one != nullptr && is_fault(one->result))
    return fault_id(one->where, one->config);
  if (const validation* one = record.as(&record_set::validations); one != nullptr && !one->ok())
    return fault_id(one->where, one->config);
  return "";
}

/// The present code: that of the latest schema among one kernel's records. Empty if they have none.
inline std::string schema_code(const record_list& records) {
  std::string code;
  for (const stored_record* each : records) {
    if (each->as(&record_set::schemas) != nullptr) code = each->where.code_hash;
  }
  return code;
}

/// All faults among one kernel's records. Those of configs that have left the space count too, since they may return.
inline std::vector<fault> faults_in(const record_list& records) {
  if (records.empty()) return {};
  kernel_schema schema;
  schema.kernel = records.front()->where.kernel;
  schema.code_hash = schema_code(records);
  return recorded_faults(decoded(records), schema, [](const fields& config) { return std::optional(config); });
}

/// Equal for faults that are one failure, found again. Whatever clears one of them clears all.
inline std::string fault_site(const fault& found) {
  const context& where = found.where;
  return fmt::format("{}\n{} {} {} {}\n{}\n\n{}", where.device.name, where.device.arch, name_of(where.source),
                     name_of(found.result.state), found.is_of_validation, fields_key(where.problem),
                     fields_key(found.config));
}

}  // namespace warptune::detail
