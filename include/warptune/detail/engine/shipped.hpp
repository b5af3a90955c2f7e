// The config that an application would run, by the rules of a generated header's look-up.
#pragma once

#include <warptune/detail/tuning/problem_state.hpp>

namespace warptune::detail {

/// 0 for the same device, then the same architecture, then others of its generation. Nothing for any other.
inline std::optional<int> remoteness(const device_table& tuned, const device_info& device) {
  if (tuned.device.name == device.name) return 0;
  if (device.arch / 10 != tuned.device.arch / 10) return std::nullopt;
  const int gap = device.arch - tuned.device.arch;
  return gap > 0 ? 2 * gap + (tuned.estimated ? 100 : 0) : gap == 0 ? 1 : 1 - 2 * gap + (tuned.estimated ? 100 : 0);
}

/// Adds a note if the records hold no current winner for this very device and problem.
inline row shipped_config(const kernel_table& table, const problem_state& work, const description& problem,
                          std::set<std::string>& notes) {
  const kernel_view& kernel = work.kernel();
  const device_info& device = work.where().device;
  row chosen = kernel.to_row(table.configs.front().values).value_or(kernel.space().default_config);
  if (!valid_at(problem, kernel.config_bytes(chosen.data()).data())) chosen = kernel.space().default_config;
  std::pair<int, double> nearest = {INT_MAX, 0};
  for (const device_table& tuned : table.devices) {
    for (const table_entry& entry : tuned.entries) {
      const std::optional<int> rank = remoteness(tuned, device);
      const std::optional<row> values = kernel.to_row(table.configs[entry.config].values);
      const std::vector<int>& only = table.configs[entry.config].only_on;
      const architecture* arch = find_architecture(device.arch);
      if (!rank || !values || !valid_at(problem, kernel.config_bytes(values->data()).data())) continue;
      if (!only.empty() && std::find(only.begin(), only.end(), device.arch) == only.end()) continue;
      if (*rank > 1 && arch != nullptr && entry.chosen.shared_bytes > arch->shared_bytes_per_block()) continue;
      double distance = 0;
      for (std::size_t i = 0; i < entry.sizes.size(); ++i)
        distance += std::abs(
            std::log((1 + static_cast<double>(entry.sizes[i])) / (1 + static_cast<double>(work.problem().sizes[i]))));
      if (std::pair(*rank, distance) < nearest)
        std::tie(nearest, chosen) = std::pair(std::pair(*rank, distance), *values);
    }
  }
  if (!table.pinned && nearest != std::pair(0, 0.0)) {
    notes.insert(fmt::format("{} is not tuned on this device, so \"tuned\" is what its header falls back to: {}",
                             work.title(), fields_text(kernel.to_fields(chosen))));
  }
  if (table.stale_entries > 0) notes.insert(fmt::format("the winners of {} are stale; tune it again", kernel.name()));
  return chosen;
}

inline kernel_table shipped_table(const device_context& place, const emitted_kernel& emitted) {
  if (const auto pinned = pinned_config(place.options.header.pins, emitted.schema, emitted.resolve))
    return pinned_table(emitted.schema, *pinned);
  table_options options = place.options.header.table;
  options.allow_simulated = place.device.simulated;
  options.cache.clear();  // the header holds one mode, whichever the benchmark is run in
  return build_table(place.store.records(), emitted.schema, emitted.resolve, options);
}

}  // namespace warptune::detail
