// Where a table departs from the user's heuristic. Generated headers hold the same rules as text.
#pragma once

#include <warptune/detail/table/lookup.hpp>

namespace warptune::detail {

/// The tuned device that is the one asked for, or null. No other departs from the heuristic.
/// A device without a name stands for any of its architecture.
inline const device_table* departing_device(const kernel_table& table, const device_info& asked) {
  const auto is_it = [&](const device_table& each) {
    if (!asked.name.empty()) return is_same_device(asked, each.device);
    return !each.estimated && asked.arch == each.device.arch && (asked.arch != 0 || each.kind.maker == vendor::cpu);
  };
  const auto found = std::ranges::find_if(table.devices, is_it);
  if (found == table.devices.end()) return nullptr;
  return &*found;
}

/// The entry that takes the place of the heuristic's config, or null. An `incumbent` that is not known may be any.
inline const table_entry* departing_entry(const device_table& device, const size_row& sizes,
                                          std::optional<std::size_t> incumbent) {
  if (const std::optional<learned_table>& learned = device.learned) {
    if (!learned->departure || !learned->departure->departs_at(sizes)) return nullptr;
    return &device.entries[learned->member_for(sizes)];
  }
  const auto found = std::ranges::find_if(device.departures, [&](const listed_departure& each) {
    return each.supported.holds(sizes) && incumbent.value_or(each.incumbent) == each.incumbent;
  });
  if (found == device.departures.end()) return nullptr;
  return &device.entries[found->entry];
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

/// What the header gives, where `choice` is the heuristic's config. `choice` is null if that is not known, and then a
/// result at the level `heuristic` names no real config.
inline looked_up look_up_beside(const fields* choice, const kernel_table& table, const device_info& device,
                                const size_row& sizes, const source_checks& source = {}) {
  if (!has_heuristic(table)) return look_up(table, device, sizes, source);
  std::optional<std::size_t> incumbent;
  if (choice != nullptr) {
    incumbent = usable_choice(table, *choice, device, source);
    if (!incumbent) return look_up(table, device, sizes, source);
  }
  const device_table* tuned = departing_device(table, device);
  looked_up found;
  if (tuned != nullptr) {
    if (const table_entry* entry = departing_entry(*tuned, sizes, incumbent))
      found = table_lookup(table, device, sizes, source).only(*entry, *tuned);
  }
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
  return table.schema.heuristic.value().choice_at(arch, sizes);
}

/// The config that the header gives. Null if that depends on a choice of the heuristic that is not on record.
inline const fields* known_config(const kernel_table& table, const device_info& device, const size_row& sizes) {
  const fields* choice = recorded_choice(table, device.arch, sizes);
  const looked_up found = look_up_beside(choice, table, device, sizes);
  const bool needs_choice = found.level == match_level::heuristic || beaten_config(table, found) != nullptr;
  if (needs_choice && choice == nullptr) return nullptr;
  return &table.configs[found.config].values;
}

}  // namespace warptune::detail
