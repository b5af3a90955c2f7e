// Keeps paths out of records, which get committed, and out of the pages that are made from them.
#pragma once

#include <warptune/detail/records/record.hpp>
#include <warptune/detail/support/json.hpp>
#include <warptune/detail/support/message_paths.hpp>

namespace warptune::detail {

/// For a record that is about to be written. Only these fields quote what a candidate, a compiler or a driver said.
inline void remove_folders(json& record) {
  const auto clean = [](json& holder, const char* key) {
    const auto found = holder.find(key);
    if (found != holder.end() && found->is_string()) *found = without_folders(found->get_ref<const std::string&>());
  };
  clean(record, "reason");
  clean(record, "unknown");
  for (const char* groups : {"skipped", "bounds"}) {
    if (!record.contains(groups)) continue;
    for (json& each : record[groups]) clean(each, "reason");
  }
}

/// For results that an older release or another tool has written.
inline record_set without_folders(record_set records) {
  for (measurement& each : records.measurements) each.result.reason = without_folders(each.result.reason);
  for (benchmark& each : records.benchmarks) each.result.reason = without_folders(each.result.reason);
  return records;
}

}  // namespace warptune::detail
