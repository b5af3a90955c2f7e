// The table that ships: it holds no config with a fault, and none that awaits validation.
#pragma once

#include <warptune/detail/table/reserves.hpp>

namespace warptune::detail {

class table_vetting {
 public:
  table_vetting(const record_set& records, const kernel_schema& schema, const config_resolver& resolve,
                const table_options& options)
      : records_(&records),
        schema_(&schema),
        resolve_(resolve),
        options_(&options),
        faults_(configs_at_fault(records, schema, resolve, options.reopened)),
        validations_(records, schema, resolve),
        launches_(records, schema, resolve, options.unjudged) {}

  /// Builds the table. If it holds configs that await validation, it is built again without their records.
  kernel_table from_records() {
    kernel_table table = built_from(*records_);
    std::set<std::string> sites;
    std::set<std::size_t> pending;
    for (const device_table& device : table.devices) {
      for (const table_entry& each : device.entries) {
        if (each.validated.state != validation_state::pending) continue;
        sites.insert(validation_site(each.where));
        pending.insert(each.config);
      }
    }
    if (!options_->proposed && !pending.empty()) {
      table = built_from(without_pending(*records_, *schema_, validations_, sites, faults_));
      table.held_back = pending.size();
    }
    return finished(std::move(table));
  }

  kernel_table pinned_to(const fields& config) {
    const table_config pin = {.values = config, .only_on = {}, .validated = validations_.status_as_pin(config)};
    return finished({.schema = *schema_, .configs = {pin}, .devices = {}, .pinned = true});
  }

 private:
  kernel_table built_from(const record_set& records) {
    kernel_table table = table_builder(records, *schema_, resolve_, faults_, *options_).run();
    for (device_table& device : table.devices) {
      add_reaches(table, device, launches_);
      reserve_choice(table, device, launches_, validations_, *options_).run();
      const std::string lookup = lookup_hash(table, device);
      for (table_entry& each : device.entries) {
        each.validated = validations_.status_of(each.where, table.configs[each.config].values);
        each.validated.at_other_sizes =
            each.validated.state == validation_state::passed && !each.validated.tables.contains(lookup);
      }
    }
    return table;
  }

  kernel_table finished(kernel_table table) {
    if (schema_->valid_sizes > 0 && !schema_->config_type.empty()) add_fallbacks(table);
    add_fallback_reaches(table, launches_);
    add_heuristic(table, faults_);
    add_constants(table, launches_);
    for (table_config& each : table.configs) {
      const auto found = faults_.find(fields_key(each.values));
      if (found != faults_.end()) each.fault = fault_text(found->second);
    }
    return table;
  }

  void add_fallbacks(kernel_table& table) {
    const auto add = [&](const fields& config) {
      const std::size_t index = add_config(table, untimed_contender(config));
      if (index != 0 && table.configs[index].only_on.empty()) table.fallbacks.push_back(index);
      return index;
    };
    add(schema_->default_config);
    for (const fields& each : schema_->fallbacks) {
      const std::optional<fields> config = resolve_(each);
      if (!config || faults_.contains(fields_key(*config))) continue;
      const validation_status status = validations_.status_anywhere(*config);
      if (status.state == validation_state::pending && !options_->proposed) {
        ++table.held_back;
      } else if (const std::size_t index = add(*config); index != 0) {
        table.configs[index].validated = status;
      }
    }
  }

  const record_set* records_;
  const kernel_schema* schema_;
  config_resolver resolve_;
  const table_options* options_;
  std::map<std::string, fault> faults_;
  validation_index validations_;
  launch_index launches_;
};

inline kernel_table build_table(const record_set& records, const kernel_schema& schema, const config_resolver& resolve,
                                const table_options& options) {
  return table_vetting(records, schema, resolve, options).from_records();
}

}  // namespace warptune::detail
