// Adds the next best configs to a table, for the devices and sizes close by at which a winner cannot launch.
#pragma once

#include <warptune/detail/table/build.hpp>
#include <warptune/detail/table/nearness.hpp>
#include <warptune/detail/table/reach.hpp>

namespace warptune::detail {

class reserve_choice {
 public:
  reserve_choice(kernel_table& table, device_table& device, launch_index& launches, validation_index& validations,
                 const table_options& options)
      : table_(&table), device_(&device), launches_(&launches), validations_(&validations), options_(&options) {}

  void run() {
    const std::vector<table_entry> winners = device_->entries;
    for (const table_entry& each : winners) {
      const auto reach = device_->reaches.find(each.config);
      if (reach == device_->reaches.end() || reach->second.basis != reach_basis::probed) continue;
      std::vector<request> open = requests_near(each, winners);
      drop_served(open, reach->second);
      if (device_->learned) {
        // A rule's other configs stand in for each other, and have many sizes each to be fast at.
        for (const auto& [config, other] : device_->reaches) drop_served(open, other);
      }
      add_for(each, open);
    }
  }

 private:
  static constexpr int most_for_one_winner = 3;

  struct request {
    int arch;
    bool is_own_device;
    size_row sizes;
  };

  /// The look-ups that an entry should have an answer for: its own sizes and up to four times as much, where no other
  /// winner is nearer, on each device of its family.
  std::vector<request> requests_near(const table_entry& entry, const std::vector<table_entry>& winners) const {
    std::set<size_row> rows = {entry.sizes};
    for (const std::int64_t factor : {2, 4}) {
      size_row together = entry.sizes;
      for (std::size_t i = 0; i < together.size(); ++i) {
        if (table_->schema.is_exact(i) || together[i] > INT32_MAX / factor / 2) continue;
        size_row alone = entry.sizes;
        alone[i] *= factor;
        together[i] = alone[i];
        rows.insert(std::move(alone));
      }
      rows.insert(std::move(together));
    }
    std::vector<request> all;
    for (const size_row& sizes : rows) {
      const auto distance = [&](const table_entry& each) { return size_distance(table_->schema, each.sizes, sizes); };
      if (std::ranges::any_of(winners, [&](const table_entry& each) { return distance(each) < distance(entry); }))
        continue;
      all.push_back({.arch = device_->device.arch, .is_own_device = true, .sizes = sizes});
      for (const architecture& each : family_of(device_->device.arch))
        all.push_back({.arch = each.number, .is_own_device = false, .sizes = sizes});
    }
    return all;
  }

  /// Drops the requests that a config with this reach serves. Returns whether there was any.
  static bool drop_served(std::vector<request>& open, const config_reach& reach) {
    const auto is_served = [&](const request& each) {
      const launch_region* region = region_for(reach.regions, each.arch, each.is_own_device);
      return region != nullptr && any_holds(region->boxes, each.sizes);
    };
    return std::erase_if(open, is_served) > 0;
  }

  bool has_room_for(const fields& config) const {
    std::set<std::string> used = {fields_key(table_->schema.default_config), fields_key(config)};
    for (const fields& each : table_->schema.fallbacks) used.insert(fields_key(each));
    for (const table_entry& each : device_->entries) used.insert(fields_key(table_->configs[each.config].values));
    if (options_->most_configs > 0) return used.size() <= options_->most_configs;
    return !device_->learned || used.size() <= few_sizes;
  }

  void add_for(const table_entry& winner, std::vector<request>& open) {
    int added = 0;
    for (const contender& each : winner.runners_up) {
      if (open.empty() || added == most_for_one_winner) return;
      if (!each.only_on.empty() || !has_room_for(each.config)) continue;
      const bool has_passed = validations_->status_of(winner.where, each.config).state == validation_state::passed;
      const std::optional<config_reach> reach = launches_->probed_reach(winner.where, each.config);
      if (options_->proposed && !reach && launches_->history_of(winner.where, each.config).bounds == nullptr) {
        device_->possible_reserves.push_back(each.config);
        return;
      }
      const bool may_ship = has_passed || options_->proposed;
      if (!reach || !may_ship) continue;
      const bool is_of_use = drop_served(open, *reach);
      if (!is_of_use) continue;
      table_entry& reserve = device_->entries.emplace_back(table_entry{.sizes = winner.sizes,
                                                                       .config = add_config(*table_, each),
                                                                       .chosen = each,
                                                                       .baseline = winner.baseline,
                                                                       .weight = 0,
                                                                       .marks = winner.marks,
                                                                       .where = winner.where,
                                                                       .is_reserve = true});
      reserve.state = launches_->freshness_of_results().state_of(winner.where, each.config);
      std::erase(reserve.marks, mark_for(winner.state));
      if (reserve.state != freshness::current) reserve.marks.push_back(mark_for(reserve.state));
      if (!each.speedup.bounded() && std::ranges::count(reserve.marks, "unconfirmed") == 0)
        reserve.marks.emplace_back("unconfirmed");
      reserve.marks.emplace_back("reserve");
      device_->reaches.emplace(reserve.config, *reach);
      ++added;
    }
  }

  kernel_table* table_;
  device_table* device_;
  launch_index* launches_;
  validation_index* validations_;
  const table_options* options_;
};

}  // namespace warptune::detail
