// Has the launch bounds found that a header's configs lack on one device, and records them.
#pragma once

#include <warptune/detail/table/reach.hpp>
#include <warptune/detail/tuning/device_context.hpp>
#include <warptune/detail/tuning/evaluator.hpp>

namespace warptune::detail {

class table_bounds {
 public:
  table_bounds(device_context& on, evaluator& measuring) : on_(&on), evaluator_(&measuring) {}

  /// Returns whether it has recorded any, after which the tables have to be built again.
  bool complete(const std::vector<kernel_table>& tables, std::set<std::string>& notes) {
    return complete(configs_to_bound(tables), notes);
  }

  bool complete(const std::set<row>& wanted, std::set<std::string>& notes) {
    if (!on_->entry.launches && !on_->entry.picks_streams()) return false;
    std::vector<launch_bounds> found;
    std::vector<bounds_order> orders;
    launch_index index(on_->store.records(), on_->entry.schema, on_->entry.for_header().resolve);
    for (const row& config : wanted) {
      const fields values = on_->entry.kernel.to_fields(config);
      const launch_history& history = index.history_of(on_->where(), values);
      const std::set<size_row>& launched = history.timed.empty() ? history.validated : history.timed;
      if (launched.empty() || is_covered(history) || !asked_.insert(config).second) continue;
      if (history.uses_other_streams && on_->entry.picks_streams()) {
        found.push_back(
            {on_->where(), values, on_->entry.schema.sizes, {}, "it may use streams that a capture does not see"});
      } else {
        orders.push_back({config, {launched.rbegin(), launched.rend()}});
      }
    }
    std::vector<row> configs;
    std::ranges::transform(orders, std::back_inserter(configs), &bounds_order::config);
    if (!configs.empty()) evaluator_->prepare_validation(configs);
    for (const bounds_order& each : orders) found.push_back(evaluator_->find_bounds(each));
    for (const launch_bounds& each : found) {
      on_->store.append(each);
      if (each.unknown.empty() || each.sizes.empty()) continue;
      notes.insert(
          fmt::format("{}: {} serves only up to the sizes at which it has launched; its needs are not known, since {}",
                      on_->entry.kernel.name(), fields_text(each.config), each.unknown));
    }
    return !found.empty();
  }

 private:
  bool is_covered(const launch_history& history) const {
    if (history.bounds == nullptr || on_->has_other_machine_code) return false;
    const launch_region* own = region_for(history.bounds->regions, on_->device.arch, true);
    if (own == nullptr) return !on_->options.retry;
    // Bounds from before the kernel had constants name no later generation.
    const int newest = std::rbegin(architectures)->number;
    const auto names_newest = [&](const launch_region& each) { return std::ranges::count(each.archs, newest) > 0; };
    const bool needs_newest = on_->entry.schema.has_constants() && on_->device.arch != 0 && on_->device.arch <= newest;
    if (needs_newest && std::ranges::none_of(history.bounds->regions, names_newest)) return false;
    return std::ranges::all_of(history.timed, [&](const size_row& each) { return any_holds(own->boxes, each); });
  }

  std::set<row> configs_to_bound(const std::vector<kernel_table>& tables) const {
    std::set<row> all;
    const auto add = [&](const fields& config) { all.insert(on_->entry.kernel.to_row(config).value()); };
    for (const kernel_table& table : tables) {
      for (const std::size_t each : table.fallbacks) {
        if (table.fallbacks.size() > 1) add(table.configs[each].values);
      }
      for (const device_table& device : table.devices) {
        if (device.device.name != on_->device.name) continue;
        for (const table_entry& each : device.entries) add(table.configs[each.config].values);
        std::ranges::for_each(device.possible_reserves, add);
      }
    }
    all.erase(on_->entry.kernel.space().default_config);
    return all;
  }

  device_context* on_;
  evaluator* evaluator_;
  std::set<row> asked_;
};

}  // namespace warptune::detail
