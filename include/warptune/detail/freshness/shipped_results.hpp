// Finds the generations and the configs whose results a kernel's header rests on.
#pragma once

#include <warptune/detail/freshness/generation.hpp>

namespace warptune::detail {

/// Null if the records have none.
inline const kernel_schema* latest_schema(const record_set& records, const kernel_id& kernel) {
  const auto found =
      std::ranges::find(records.schemas.rbegin(), records.schemas.rend(), kernel, &kernel_schema::kernel);
  return found != records.schemas.rend() ? &*found : nullptr;
}

/// The kernel's table, with the fallbacks that are on record.
inline kernel_table recorded_table(const kernel_entry& entry, const record_set& records, emit_options options) {
  emitted_kernel kernel = entry.for_header();
  if (const kernel_schema* recorded = latest_schema(records, entry.schema.kernel)) {
    for (const fields& each : recorded->fallbacks) {
      if (std::optional<fields> config = kernel.resolve(each)) kernel.schema.fallbacks.push_back(std::move(*config));
    }
  }
  options.table.allow_simulated = true;
  return table_for(records, kernel, options);
}

/// Gathers configs by their generations.
class generation_list {
 public:
  generation_list(const build_info& build, const record_set& records) : build_(&build), records_(&records) {}

  generation& at(const kernel_entry& entry, const context& where) {
    const auto [place, is_new] = places_.try_emplace(generation_of(where), all_.size());
    if (is_new) all_.push_back(generation_at(entry, *build_, *records_, where));
    return all_[place->second];
  }

  /// An import has no code, and so is never out of date.
  void add(const kernel_entry& entry, const context& where, const fields& config) {
    const std::optional<row> values = entry.kernel.to_row(config);
    if (values && !where.code_hash.empty()) at(entry, where).configs.insert(*values);
  }

  /// Those of the table's rows, and the latest pass on each device of a fallback or a pinned config.
  void add_table(const kernel_entry& entry, const kernel_table& table) {
    for (const device_table& device : table.devices) {
      for (const table_entry& each : device.entries) add(entry, each.where, table.configs[each.config].values);
    }
    for (const table_config& config : table.configs) {
      if (!config.validated) continue;
      std::map<std::string, const validation*> latest;
      for (const validation& each : records_->validations) {
        if (each.ok() && each.where.kernel == entry.schema.kernel && (each.pinned || !table.pinned) &&
            entry.kernel.to_row(each.config) == entry.kernel.to_row(config.values))
          latest[each.where.device.name] = &each;
      }
      for (const auto& [device, pass] : latest) add(entry, pass->where, pass->config);
    }
  }

  /// The open faults of configs that have shipped with other code, which undoing an edit may bring back.
  void add_regressions(const kernel_entry& entry) {
    const kernel_view& kernel = entry.kernel;
    for (const fault& found : open_faults(*records_, entry.schema, entry.for_header().resolve)) {
      const std::optional<row> config = kernel.to_row(found.config);
      const auto has_shipped = [&](const validation& pass) {
        return pass.ok() && pass.where.kernel == entry.schema.kernel && pass.where.code_hash != found.where.code_hash &&
               kernel.to_row(pass.config) == config;
      };
      if (config == kernel.space().default_config || std::ranges::any_of(records_->validations, has_shipped))
        add(entry, found.where, found.config);
    }
  }

  std::vector<generation>& all() { return all_; }

 private:
  const build_info* build_;
  const record_set* records_;
  std::map<std::string, std::size_t> places_;
  std::vector<generation> all_;
};

}  // namespace warptune::detail
