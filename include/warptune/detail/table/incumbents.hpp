// Gives a table the configs of the user's heuristic, and a list of winners the sizes at which each departs from it.
#pragma once

#include <warptune/detail/table/contenders.hpp>
#include <warptune/detail/table/winners.hpp>

namespace warptune::detail {

/// Adds one of the heuristic's configs, and gives its place in the table.
inline std::size_t add_heuristic_config(kernel_table& table, const heuristic_config& config) {
  const std::size_t place = find_or_add(table, {.values = config.values, .only_on = config.only_on});
  table.configs[place].is_heuristics = true;
  return place;
}

/// The heuristic's time in a confirming run that it lost. It is infinite if its config does not run, and else 0.
inline double beaten_heuristic_ms(const winner& at, const kernel_schema& schema) {
  const fields* choice = heuristic_choice(at.where, schema);
  if (choice == nullptr || !at.decided) return 0;
  if (const contender* incumbent = find_contender(at.contenders, fields_key(*choice))) {
    const bool has_lost = incumbent != &at.contenders.front() && was_heuristics(incumbent, at.baseline);
    if (!has_lost) return 0;
    return incumbent->time_ms;
  }
  const measurement* tried = incumbent_in(at, schema);
  const bool fails = tried != nullptr && !tried->result.timed() && tried->result.state != status::unstable;
  if (fails) return infinity;
  return 0;
}

/// A config's confirmed speed-up over the heuristic: 0 if it has none, and infinite if the heuristic's config fails.
/// A constant has won over all sizes, so it may be behind at one.
inline double lead_over_heuristic(const winner& at, const contender& chosen, const kernel_schema& schema) {
  const bool leads = schema.has_constants() || at.heuristic_ms == infinity || chosen.speedup.low > 1;
  if (!leads) return 0;
  return at.heuristic_ms / chosen.time_ms;
}

/// The sizes at which an entry may depart: up to twice and half its own, and at most half the way to any other entry.
inline size_box box_around(const table_entry& entry, const device_table& device, const kernel_schema& schema) {
  if (schema.has_constants()) return size_box::everything(entry.sizes.size());
  const log_row own = log_sizes(entry.sizes);
  double octaves = std::log2(supported_factor);
  for (const table_entry& other : device.entries) {
    if (other.sizes == entry.sizes) continue;
    const log_row theirs = log_sizes(other.sizes);
    double apart = 0;
    for (std::size_t i = 0; i < own.size(); ++i) {
      if (entry.sizes[i] == other.sizes[i]) continue;
      apart = std::max(apart, std::abs(own[i] - theirs[i]));
      if (schema.is_exact(i)) apart = infinity;
    }
    octaves = std::min(octaves, apart / 2);
  }
  size_box box{.least = entry.sizes, .most = entry.sizes};
  for (std::size_t i = 0; i < own.size(); ++i) {
    const auto size = static_cast<double>(entry.sizes[i]);
    if (schema.is_exact(i) || size == 0 || size > 0x1p52) continue;
    box.least[i] = std::min(entry.sizes[i], static_cast<std::int64_t>(size / std::exp2(octaves) + 1e-6) + 1);
    box.most[i] = static_cast<std::int64_t>(size * std::exp2(octaves) + 1e-6);
  }
  return box;
}

/// Adds the heuristic's configs, less those with a fault, and the departures of each list.
inline void add_heuristic(kernel_table& table, const std::map<std::string, fault>& faults) {
  if (!has_heuristic(table)) return;
  const schema_heuristic& heuristic = *table.schema.heuristic;
  std::map<std::string, const heuristic_config*> in_order;
  for (const heuristic_config& each : heuristic.configs) in_order.emplace(fields_key(each.values), &each);
  std::map<std::string, std::size_t> places;
  for (const auto& [key, config] : in_order) {
    if (const auto found = faults.find(key); found != faults.end()) {
      table.heuristic_faults.push_back(
          fmt::format("{} has a fault, {}", fields_text(config->values), fault_text(found->second)));
    } else {
      places[key] = add_heuristic_config(table, *config);
    }
  }
  for (device_table& device : table.devices) {
    if (device.learned) continue;
    for (std::size_t place = 0; place < device.entries.size(); ++place) {
      const table_entry& entry = device.entries[place];
      if (entry.lead == 0) continue;
      const fields* choice = heuristic.choice_at(device.device.arch, entry.sizes);
      if (choice == nullptr) continue;
      const auto incumbent = places.find(fields_key(*choice));
      if (incumbent != places.end())
        device.departures.push_back(
            {.supported = box_around(entry, device, table.schema), .entry = place, .incumbent = incumbent->second});
    }
  }
}

}  // namespace warptune::detail
