// One side of a diff: a kernel's table, with what its records can tell about it.
#pragma once

#include <memory>

#include <warptune/detail/table/emit.hpp>
#include <warptune/detail/table/faults.hpp>

namespace warptune::detail {

struct kernel_version {
  kernel_table table;
  std::shared_ptr<const record_set> records = {};  // null for a header
  std::map<std::string, fault> faults = {};        // by their configs' keys
  std::optional<kernel_table> proposed = {};       // the table if the configs that await validation passed it
};

/// The tables that `warptune emit` would write.
inline std::vector<kernel_version> versions_of(record_set given, const emit_options& options) {
  const auto records = std::make_shared<const record_set>(std::move(given));
  emit_options hopeful = options;
  hopeful.table.proposed = true;
  std::vector<emitted_kernel> kernels;
  for (kernel_schema& each : current_schemas(*records)) kernels.push_back({.schema = std::move(each), .resolve = {}});
  std::vector<kernel_table> tables = tables_for(*records, kernels, options);
  std::vector<kernel_version> all;
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    const kernel_schema& schema = kernels[i].schema;
    kernel_version version{.table = std::move(tables[i]),
                           .records = records,
                           .faults = configs_at_fault(*records, schema, resolver_of(schema), {})};
    if (version.table.held_back > 0) version.proposed = table_for(*records, kernels[i], hopeful);
    all.push_back(std::move(version));
  }
  return all;
}

inline bool is_same_config(const fields& a, const fields& b) { return fields_key(a) == fields_key(b); }

inline bool is_named_alike(const device_info& a, const device_info& b) { return a.name == b.name && a.arch == b.arch; }

/// Null if the table has no entries of this very device.
inline const device_table* own_table(const kernel_table& table, const device_info& device) {
  const auto found = std::ranges::find_if(
      table.devices, [&](const device_table& each) { return is_named_alike(each.device, device); });
  return found != table.devices.end() ? &*found : nullptr;
}

inline bool has_mark(const table_entry& entry, std::string_view mark) {
  return std::ranges::count(entry.marks, mark) > 0;
}

/// A header has only a row's marks.
inline freshness state_of(const table_entry& entry) {
  if (entry.state != freshness::current) return entry.state;
  if (has_mark(entry, "stale")) return freshness::stale;
  if (has_mark(entry, "perhaps stale")) return freshness::unknown;
  return has_mark(entry, "accepted") ? freshness::accepted : freshness::current;
}

}  // namespace warptune::detail
