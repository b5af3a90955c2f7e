// The config that a generated header's lookup() gives, worked out from the table that it was written from.
#pragma once

#include <warptune/detail/table/lookup_rule.hpp>
#include <warptune/detail/table/table.hpp>
#include <warptune/occupancy/architecture.hpp>
#include <warptune/shape.hpp>

namespace warptune::detail {

// The names in this namespace are those that the rule's text uses.
namespace lookup_rule {

struct group {
  int arch;
  std::string_view name;
  std::size_t entries;
  bool estimated;
};

struct entry {
  const table_entry* config;
};

struct best {
  int rank = 1000;
  const table_entry* config = nullptr;
};

WARPTUNE_DETAIL_LOG_OF(WARPTUNE_DETAIL_AS_CODE)

inline std::vector<std::int64_t> logs_of(std::vector<std::int64_t> sizes) {
  for (std::int64_t& each : sizes) each = log_of(each);
  return sizes;
}

/// `sizes` are logarithms.
inline bool consider(const device_table& tuned, const device_info& on, const std::vector<std::int64_t>& sizes,
                     const std::function<bool(const entry&, bool same_arch)>& usable, best& so_far) {
  const group each{tuned.device.arch, tuned.device.name, tuned.entries.size(), tuned.estimated};
  const std::size_t first = 0;
  const std::size_t N = sizes.size();
  std::vector<entry> Entries;
  std::vector<std::vector<std::int64_t>> Logs;
  for (const table_entry& one : tuned.entries) {
    Entries.push_back({&one});
    Logs.push_back(logs_of(one.sizes));
  }
  WARPTUNE_DETAIL_CONSIDER(WARPTUNE_DETAIL_AS_CODE)
}

inline bool is_closer(const device_table& tuned, const device_info& on, best& so_far) {
  const group each{tuned.device.arch, tuned.device.name, tuned.entries.size(), tuned.estimated};
  WARPTUNE_DETAIL_RANK(WARPTUNE_DETAIL_AS_CODE)
  so_far.rank = rank;
  return true;
}

}  // namespace lookup_rule

struct looked_up {
  std::size_t config;  // an index into the table's
  bool exact;          // it was tuned on this very device, at these very sizes or for all sizes
};

/// `valid` is the user's valid() at these sizes.
inline looked_up look_up(const kernel_table& table, const device_info& device, const std::vector<std::int64_t>& sizes,
                         const std::function<bool(const fields& config)>& valid) {
  const architecture* arch = find_architecture(device.arch);
  const auto allowed = [&](std::size_t config) {
    return !calls_valid(table.schema) || valid(table.configs[config].values);
  };
  const auto usable = [&](const lookup_rule::entry& each, bool same_arch) {
    const std::vector<int>& only_on = table.configs[each.config->config].only_on;
    const std::int64_t most_shared = arch != nullptr ? arch->shared_bytes_per_block() : default_shared_bytes;
    return (same_arch || each.config->chosen.shared_bytes <= most_shared) &&
           (only_on.empty() || std::ranges::count(only_on, device.arch) > 0) && allowed(each.config->config);
  };
  lookup_rule::best closest;
  for (const device_table& each : table.devices) {
    if (lookup_rule::is_closer(each, device, closest))
      closest.config = each.learned ? &each.entries[each.learned->member_for(sizes)] : nullptr;
  }
  if (closest.config != nullptr && usable({closest.config}, closest.rank <= 1))
    return {closest.config->config, closest.rank == 0};
  lookup_rule::best found;
  for (const device_table& each : table.devices) {
    if (lookup_rule::consider(each, device, lookup_rule::logs_of(sizes), usable, found)) break;
  }
  if (found.config != nullptr) return {found.config->config, found.rank == 0 && found.config->sizes == sizes};
  const auto fallback = allowed(0) ? table.fallbacks.end() : std::ranges::find_if(table.fallbacks, allowed);
  return {fallback != table.fallbacks.end() ? *fallback : 0, false};
}

}  // namespace warptune::detail
