// Works out the constant of each target, for a kernel that has one config for all sizes.
#pragma once

#include <warptune/detail/table/departures.hpp>
#include <warptune/detail/table/reach.hpp>

namespace warptune::detail {

/// The weighted geometric mean of speed-ups. The mean of their bounds is a bound however their errors are correlated.
class overall_speedup {
 public:
  void add(const estimate& speedup, double weight) {
    if (weight <= 0) return;
    total_weight_ += weight;
    logs_.value += weight * std::log(speedup.value);
    logs_.low += weight * std::log(speedup.low);
    logs_.high += weight * std::log(speedup.high);
  }

  estimate result() const {
    if (total_weight_ == 0) return {};
    return {.value = std::exp(logs_.value / total_weight_),
            .low = std::exp(logs_.low / total_weight_),
            .high = std::exp(logs_.high / total_weight_)};
  }

 private:
  estimate logs_ = {.value = 0, .low = 0, .high = 0};
  double total_weight_ = 0;
};

/// Keeps only the winners of the device's latest constant, and drops the other configs that could stand in for it.
inline void keep_latest_constant(std::vector<winner>& winners) {
  const auto rank = [](const winner& each) {
    return std::pair(each.of_best_generation, std::string_view(each.where.at));
  };
  const fields latest = std::ranges::max_element(winners, {}, rank)->contenders.front().config;
  std::erase_if(winners, [&](const winner& each) { return each.contenders.front().config != latest; });
  for (winner& each : winners) {
    each.contenders.resize(1);
    each.run.clear();
  }
}

/// Sizes of `box` that lie in none of the `covering` boxes. Those over 2^30 do not count, since a shape's arithmetic
/// overflows a little sooner with every larger tile.
inline std::optional<size_row> sizes_left_out(size_box box, std::span<const size_box> covering) {
  constexpr std::int64_t largest = std::int64_t{1} << 30;
  for (std::size_t i = 0; i < box.most.size(); ++i) {
    box.least[i] = std::min(std::max<std::int64_t>(box.least[i], 1), box.most[i]);
    box.most[i] = std::max(std::min(box.most[i], largest), box.least[i]);
  }
  if (std::ranges::any_of(covering, [&](const size_box& each) { return each.holds(box); })) return std::nullopt;
  if (any_holds(covering, box.least)) return box.most;
  return box.least;
}

/// Why a config may not launch where the default config does, on some device that can load the code of `target`. Empty
/// if it does launch. `where` names the device and the code that were tuned.
inline std::string launch_objection(launch_index& index, const kernel_schema& schema, const context& where,
                                    const fields& config, int target) {
  const launch_history& history = index.history_of(where, config);
  const launch_bounds* usual = index.history_of(where, schema.default_config).bounds;
  if (history.bounds == nullptr || usual == nullptr) return "its launch bounds are not known";
  const launch_region* usual_here = region_for(usual->regions, where.device.arch, true);
  const launch_region* own_here = region_for(history.bounds->regions, where.device.arch, true);
  if (own_here == nullptr) return "its launch bounds are not known, since " + history.bounds->unknown;
  if (usual_here == nullptr) return "the default config's launch bounds are not known, since " + usual->unknown;

  const auto failure = [&](int arch, const size_row& sizes) {
    std::string at;
    if (!sizes.empty()) at = " at " + fields_text(named_sizes(schema.sizes, sizes));
    return fmt::format("it may not launch{} on sm_{}, which can load code for sm_{}", at, arch, target);
  };
  for (const size_row& each : history.refused) {
    if (any_holds(usual_here->boxes, each)) return failure(where.device.arch, each);
  }
  for (const architecture& each : architectures) {
    if (!may_load(schema.constant, each.number, target)) continue;
    const launch_region* own = region_for(history.bounds->regions, each.number, false);
    const launch_region* wanted = region_for(usual->regions, each.number, false);
    if (wanted == nullptr) wanted = usual_here;
    std::span<const size_box> covering;
    if (own != nullptr) covering = own->boxes;
    for (const size_box& box : wanted->boxes) {
      if (const std::optional<size_row> sizes = sizes_left_out(box, covering)) return failure(each.number, *sizes);
    }
  }
  return "";
}

/// Whether a device's config may be a target's constant. Nothing guards a constant when it is used, so unlike a row, it
/// has to be validated and may not be stale.
inline bool may_be_constant(const kernel_table& table, const device_table& device, launch_index& index, int target) {
  const table_entry& first = device.entries.front();
  const table_config& config = table.configs[first.config];
  const auto is_sound = [](const table_entry& each) {
    const bool is_validated = each.validated.state == validation_state::passed && !each.validated.at_other_sizes;
    return each.state <= freshness::accepted && (is_validated || each.config == 0);
  };
  if (!std::ranges::all_of(device.entries, is_sound)) return false;
  if (first.config == 0) return true;
  if (!config.only_on.empty() && std::ranges::count(config.only_on, target) == 0) return false;
  return launch_objection(index, table.schema, first.where, config.values, target).empty();
}

inline device_info any_device_of(int arch) { return {.name = "", .arch = arch, .driver = "", .unit = ""}; }

/// The place of the config that the heuristic gives a target, if the table holds it.
inline std::optional<std::size_t> heuristics_constant(const kernel_table& table, int target) {
  if (!table.schema.heuristic) return std::nullopt;
  const fields* choice = table.schema.heuristic->choice_at(target, {});
  if (choice == nullptr) return std::nullopt;
  return usable_choice(table, *choice, any_device_of(target), {});
}

/// A target takes the config of the nearest device of its generation that can serve it. It keeps the heuristic's,
/// unless a device of this very architecture has beaten that.
inline void add_constants(kernel_table& table, launch_index& index) {
  if (!table.schema.has_constants()) return;
  for (const architecture& target : architectures) {
    const std::optional<std::size_t> incumbent = heuristics_constant(table, target.number);
    const std::size_t before = table.constants.size();
    for (const ranked_device& near : devices_near(table, any_device_of(target.number))) {
      const device_table& device = *near.tuned;
      if (incumbent && (device.device.arch != target.number || device.departures.empty())) continue;
      if (!may_be_constant(table, device, index, target.number)) continue;
      overall_speedup overall;
      for (const table_entry& each : device.entries) overall.add(each.chosen.speedup, each.weight);
      table.constants.push_back({.target = target.number,
                                 .config = device.entries.front().config,
                                 .tuned_on = device.device,
                                 .speedup = overall.result(),
                                 .baseline = device.entries.front().baseline.name});
      break;
    }
    if (incumbent && table.constants.size() == before)
      table.constants.push_back({.target = target.number, .config = *incumbent, .is_heuristics = true});
  }
  for (const int target : older_architectures) {
    if (const std::optional<std::size_t> incumbent = heuristics_constant(table, target))
      table.constants.push_back({.target = target, .config = *incumbent, .is_heuristics = true});
  }
  std::ranges::sort(table.constants, {}, &target_constant::target);
}

/// Whether a tuned device's own target is left with the default config.
inline bool lacks_constant(const kernel_table& table, const device_table& device) {
  if (!table.schema.has_constants() || table.lender || find_architecture(device.device.arch) == nullptr) return false;
  return std::ranges::count(table.constants, device.device.arch, &target_constant::target) == 0;
}

}  // namespace warptune::detail
