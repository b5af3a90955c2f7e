// Works out which configs a header would give one device, and the sizes at which each has to be validated.
#pragma once

#include <warptune/detail/table/lookup.hpp>
#include <warptune/detail/tuning/fault_review.hpp>
#include <warptune/detail/validation/config_validation.hpp>

namespace warptune::detail {

class validation_planner {
 public:
  /// A config is planned for the sizes that it serves in any of the `tables`.
  validation_planner(const device_context& on, const std::vector<kernel_table>& tables, const fault_review& faults)
      : on_(&on), tables_(&tables), faults_(faults.recorded()), reopened_(&faults.reopened()) {
    problem_ = describe(kernel(), on.entry.problems.front().sizes);
    domain_.specs = problem_.sizes;
    for (const auto* list : {&on.entry.schema.problems, &on.entry.wanted}) {
      for (const schema_problem& each : *list) domain_.declared.insert(ordered_sizes(on.entry.schema, each.sizes));
    }
    domain_.tuned_volume = tuned_volume();
  }

  /// It runs in a worker, since valid() meets sizes here that its author may never have thought of. If that fails, the
  /// plan does without valid(), and the check of each size asks it.
  std::vector<validation_order> run() {
    if (problem_.valid == nullptr) return orders();
    const auto as_json = [this] {
      json all = json::array();
      for (const validation_order& each : orders()) all.push_back(to_wire(each));
      return json{{"orders", all}};
    };
    const worker::reply reply = run_apart(as_json, 120);
    if (reply.state != status::ok) {
      problem_.valid = nullptr;
      return orders();
    }
    std::vector<validation_order> all;
    for (const json& each : reply.value["orders"]) all.push_back(order_from_wire(each));
    return all;
  }

 private:
  const kernel_view& kernel() const { return on_->entry.kernel; }
  const row& default_config() const { return kernel().space().default_config; }
  row values_of(const fields& config) const { return kernel().to_row(config).value(); }

  /// --size may have kept the search far below what the body declares.
  double tuned_volume() const {
    std::vector<size_row> tuned;
    const kernel_selection& selection = on_->options.selection;
    if (!on_->options.validate_only || !selection.sizes.empty() || !selection.size_files.empty()) {
      for (const schema_problem& each : on_->entry.wanted)
        tuned.push_back(ordered_sizes(on_->entry.schema, each.sizes));
    }
    for (const device_table& device : tables_->front().devices) {
      if (device.device.name == on_->device.name) std::ranges::copy(tuned_sizes(device), std::back_inserter(tuned));
    }
    return volume_of(tuned.empty() ? std::ranges::min(domain_.declared, {}, volume_of)
                                   : std::ranges::max(tuned, {}, volume_of));
  }

  bool is_reopened(const fault& found) const { return !found.is_cleared && reopened_->contains(found.id); }

  bool is_valid(const row& config, const size_row& sizes) {
    if (problem_.valid == nullptr) return true;
    auto found = bytes_.find(config);
    if (found == bytes_.end()) found = bytes_.emplace(config, kernel().config_bytes(config.data())).first;
    return problem_.valid(found->second.data(), sizes.data());
  }

  /// A config is also tried outside its bounds, which shows a bug, and extends one whose needs are not known. But a
  /// host function that exits at a limit is not tried past it. Where a config does not launch on some related
  /// device, the one that takes its place there is checked here.
  std::set<std::size_t> answers_at(const kernel_table& table, const size_row& sizes,
                                   const std::function<bool(const fields&)>& valid) const {
    const looked_up sure = look_up(table, on_->device, sizes, {.valid = valid});
    std::set<std::size_t> all = {sure.config};
    if (!sure.rejected.empty())
      all.insert(look_up(table, on_->device, sizes, {.valid = valid, .is_hopeful = true}).config);
    if (sure.from == nullptr || !sure.from->reaches.contains(sure.config)) return all;
    for (const architecture& each : family_of(on_->device.arch)) {
      const launch_region* region = region_for(sure.from->reaches.at(sure.config).regions, each.number, false);
      if (region != nullptr && any_holds(region->boxes, sizes)) continue;
      const looked_up there = look_up(table, {"", each.number, "", ""}, sizes, {.valid = valid});
      if (there.from == sure.from) all.insert(there.config);
    }
    return all;
  }

  /// Those that serve these sizes on this device, or as a fallback on any that was never tuned.
  const std::set<row>& configs_at(const size_row& sizes) {
    const auto [place, is_new] = served_.try_emplace(sizes);
    for (std::size_t t = 0; is_new && t < tables_->size(); ++t) {
      const kernel_table& table = (*tables_)[t];
      const auto allowed = [&](const fields& config) { return is_valid(values_of(config), sizes); };
      for (const std::size_t each : answers_at(table, sizes, allowed))
        place->second.insert(values_of(table.configs[each].values));
      if (problem_.valid != nullptr && allowed(table.configs.front().values)) continue;
      for (const std::size_t each : table.fallbacks) {
        if (!allowed(table.configs[each].values)) continue;
        place->second.insert(values_of(table.configs[each].values));
        if (problem_.valid != nullptr) break;
      }
    }
    return place->second;
  }

  /// Each with the sizes of its rows. A device that has no rows of its own is served by those of others.
  std::map<row, std::vector<size_row>> shipped_configs() {
    std::map<row, std::vector<size_row>> all;
    for (const kernel_table& table : *tables_) {
      if (table.pinned) all[values_of(table.configs.front().values)];
      for (const std::size_t each : table.fallbacks) all[values_of(table.configs[each].values)];
      for (const device_table& device : table.devices) {
        for (const table_entry& each : device.entries) {
          const row config = values_of(table.configs[each.config].values);
          const bool is_own = device.device.name == on_->device.name;
          if (is_own || configs_at(each.sizes).contains(config)) all[config].push_back(each.sizes);
        }
      }
    }
    for (const fault& each : faults_) {
      if (values_of(each.config) == default_config() && is_reopened(each)) all[default_config()];
    }
    return all;
  }

  /// A candidate is screened at ragged sizes too, and its record names only the tuned ones.
  size_row ragged_beside(const size_row& sizes) {
    for (std::size_t i = 0; i < sizes.size(); ++i) problem_.sizes[i].value = sizes[i];
    return ragged_sizes(problem_, kernel().config_bytes(default_config().data()).data());
  }

  /// Where the search has stopped the config's launch, on any device. Only a whole launch tells slow from hanging.
  std::vector<size_row> stopped_sizes(const row& config) const {
    const kernel_schema& schema = on_->entry.schema;
    std::vector<size_row> all;
    for (const measurement& each : on_->store.records().measurements) {
      if (!was_stopped(each.result) || each.where.kernel != schema.kernel || each.where.code_hash != schema.code_hash)
        continue;
      if (kernel().to_row(each.config) == config) all.push_back(ordered_sizes(schema, each.where.problem));
    }
    return all;
  }

  std::vector<validation_order> orders() {
    std::vector<validation_order> all;
    for (const auto& [config, rows] : shipped_configs()) {
      served_config served{{},
                           [this, &own = config](const size_row& sizes) { return is_valid(own, sizes); },
                           [this, &own = config](const size_row& sizes) { return configs_at(sizes).contains(own); },
                           rows};
      for (std::size_t i = 0; i < config.size(); ++i) {
        if (kernel().space().parameters[i].kind == value_kind::integer) served.values.push_back(config[i]);
      }
      served.stopped = stopped_sizes(config);
      for (const fault& each : faults_) {
        const size_row sizes = sizes_of_fault(each, on_->entry.schema);
        if (values_of(each.config) != config) {
          if (each.is_of_validation && !each.is_cleared) served.others_failed.push_back(sizes);
        } else if (each.is_cleared) {
          served.once_failed.push_back(sizes);
        } else if (is_reopened(each) || tables_->front().pinned) {
          served.failed_before.insert(served.failed_before.end(), {sizes, ragged_beside(sizes)});
        }
      }
      validation_order& order = all.emplace_back(validation_order{config, size_planner(domain_, served).run()});
      if (!order.sizes.empty()) continue;
      // It is a fallback for sizes that are out of reach, so any that it is valid at have to do.
      served.serves = served.valid;
      order.sizes = size_planner(domain_, served).run();
      order.at_other_sizes = true;
    }
    return all;
  }

  const device_context* on_;
  const std::vector<kernel_table>* tables_;
  std::vector<fault> faults_;
  const std::set<std::string>* reopened_;
  description problem_;
  size_domain domain_;
  std::map<row, std::vector<std::max_align_t>> bytes_;
  std::map<size_row, std::set<row>> served_;
};

}  // namespace warptune::detail
