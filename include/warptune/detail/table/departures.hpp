// Where a table departs from the user's heuristic. Generated headers hold the same rules as text.
#pragma once

#include <warptune/detail/table/lookup.hpp>

namespace warptune::detail {

inline bool has_heuristic(const kernel_table& table) { return table.schema.heuristic && !table.pinned; }

/// Only the device that was tuned departs. One without a name stands for any of its architecture.
inline const device_table* departing_device(const kernel_table& table, const device_info& asked) {
  const auto is_it = [&](const device_table& each) {
    if (!asked.name.empty()) return is_same_device(asked, each.device);
    return !each.estimated && asked.arch == each.device.arch && (asked.arch != 0 || each.kind.maker == vendor::cpu);
  };
  const auto found = std::ranges::find_if(table.devices, is_it);
  return found != table.devices.end() ? &*found : nullptr;
}

/// The entry that takes the place of the heuristic's config, or null. An `incumbent` that is not known may be any.
inline const table_entry* departing_entry(const device_table& device, const size_row& sizes,
                                          std::optional<std::size_t> incumbent) {
  if (const std::optional<learned_table>& learned = device.learned) {
    const bool departs = learned->departure && learned->departure->departs_at(sizes);
    return departs ? &device.entries[learned->member_for(sizes)] : nullptr;
  }
  const auto found = std::ranges::find_if(device.departures, [&](const listed_departure& each) {
    return each.supported.holds(sizes) && incumbent.value_or(each.incumbent) == each.incumbent;
  });
  return found != device.departures.end() ? &device.entries[found->entry] : nullptr;
}

/// The place of the heuristic's `choice` among the table's configs, unless the header may not give it.
inline std::optional<std::size_t> usable_choice(const kernel_table& table, const fields& choice,
                                                const device_info& device, const source_checks& source) {
  const auto found = std::ranges::find_if(table.configs, [&](const table_config& each) {
    return each.is_heuristics && fields_hash(each.values) == fields_hash(choice);
  });
  if (found == table.configs.end()) return std::nullopt;
  if (!found->only_on.empty() && std::ranges::count(found->only_on, device.arch) == 0) return std::nullopt;
  if (calls_valid(table.schema) && source.valid && !source.valid(found->values)) return std::nullopt;
  return static_cast<std::size_t>(found - table.configs.begin());
}

/// What the header gives, where `choice` is the heuristic's config. If that is null because it is not known, then so is
/// the config of a result at the level `heuristic`.
inline looked_up look_up_beside(const fields* choice, const kernel_table& table, const device_info& device,
                                const size_row& sizes, const source_checks& source = {}) {
  if (!has_heuristic(table)) return look_up(table, device, sizes, source);
  std::optional<std::size_t> incumbent;
  if (choice != nullptr) {
    incumbent = usable_choice(table, *choice, device, source);
    if (!incumbent) return look_up(table, device, sizes, source);
  }
  const device_table* tuned = departing_device(table, device);
  const table_entry* entry = tuned != nullptr ? departing_entry(*tuned, sizes, incumbent) : nullptr;
  looked_up found = entry != nullptr ? table_lookup(table, device, sizes, source).only(*entry, *tuned) : looked_up{};
  if (found.from != nullptr) return found;
  found.config = incumbent.value_or(0);
  found.exact = tuned != nullptr;
  found.level = match_level::heuristic;
  found.assumed_valid = calls_valid(table.schema) && !source.valid;
  return found;
}

/// The config that the heuristic has to give for `found` to serve. Null unless that is a list's departure.
inline const fields* beaten_config(const kernel_table& table, const looked_up& found) {
  if (found.from == nullptr) return nullptr;
  for (const listed_departure& each : found.from->departures) {
    if (&found.from->entries[each.entry] == found.entry) return &table.configs[each.incumbent].values;
  }
  return nullptr;
}

/// The heuristic's config, if the records tell it.
inline const fields* recorded_choice(const kernel_table& table, int arch, const size_row& sizes) {
  if (!has_heuristic(table)) return nullptr;
  const schema_heuristic& heuristic = table.schema.heuristic.value();
  if (heuristic.takes_sizes) return heuristic.choice_at(arch, sizes);
  const auto any = heuristic.choices.lower_bound({arch, {}});
  return any != heuristic.choices.end() && any->first.first == arch ? &heuristic.configs[any->second].values : nullptr;
}

/// The config that the header gives. Null if that depends on a choice of the heuristic that is not on record.
inline const fields* known_config(const kernel_table& table, const device_info& device, const size_row& sizes) {
  const fields* choice = recorded_choice(table, device.arch, sizes);
  const looked_up found = look_up_beside(choice, table, device, sizes);
  const bool needs_choice = found.level == match_level::heuristic || beaten_config(table, found) != nullptr;
  return needs_choice && choice == nullptr ? nullptr : &table.configs[found.config].values;
}

}  // namespace warptune::detail
