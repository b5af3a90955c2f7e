// What all of a kernel's problems on one device share.
#pragma once

#include <warptune/detail/kernels/variant_source.hpp>
#include <warptune/detail/records/store.hpp>
#include <warptune/detail/table/freshness_index.hpp>
#include <warptune/detail/tuning/run_options.hpp>

namespace warptune::detail {

inline backend_opener opener_for(const kernel_entry& entry, const run_options& options, int ordinal) {
  if (options.backend) return options.backend;
  return [open = entry.traits->open, ordinal] { return open(ordinal); };
}

/// What a command holds for all its kernels and devices.
struct run_context {
  const run_options& options;
  const build_info& build;
  record_store& store;
  std::span<const record_set> priors = {};
};

/// A search that is to repeat must not depend on how long compiles take.
inline compile_limits compile_limits_of(const run_options& options) {
  const bool unlimited = options.search.repeatable && options.compile_timeout_seconds == 0;
  return {options.jobs, unlimited ? longest_compile_seconds : options.compile_timeout_seconds, options.retry};
}

/// The mode that the user has asked for, or else the kernel's own.
inline std::string cache_mode_for(const kernel_schema& schema, const table_options& table) {
  if (table.cache.empty()) return schema.cache;
  return table.cache;
}

struct device_context : run_context {
  device_context(const run_context& run, const kernel_entry& tuned, device_info found, int ordinal)
      : run_context(run),
        entry(tuned),
        device(std::move(found)),
        open(opener_for(entry, options, ordinal)),
        variants(entry, build, device, compile_limits_of(options)),
        cache_(cache_mode_for(entry.schema, options.header.table)) {
    const freshness_index index(store.records(), entry.schema, entry.for_header().resolve);
    has_other_machine_code = is_outdated(index.state_of_generation(where()));
  }

  bool remeasures() const { return options.remeasure || has_other_machine_code; }

  /// "cold" or "warm".
  const std::string& cache() const { return cache_; }

  /// Of this run's results, at no one problem.
  context where() const {
    const method how{.cache = cache(),
                     .flush = cache() == "cold" ? entry.traits->flush : "",
                     .streams_checked = entry.picks_streams(),
                     .checks = entry.checks,
                     .retried = options.retry,
                     .validation = options.shard.count > 1 ? validation_need::sharded : validation_need::required};
    return {.kernel = entry.kernel.id(),
            .device = device,
            .problem = {},
            .how = how,
            .code_hash = entry.schema.code_hash,
            .toolchain = entry.kernel.source().compiler,
            .source = device.simulated ? origin::simulated : origin::measured,
            .at = ""};
  }

  /// Whether it is a pass of this kernel as it is now, on this kind of device.
  bool is_own(const validation& record) const {
    const context& other = record.where;
    return record.ok() && other.kernel == entry.schema.kernel && other.code_hash == entry.schema.code_hash &&
           other.how.checks == entry.checks && other.device.name == device.name &&
           (other.source == origin::simulated) == device.simulated;
  }

  const kernel_entry& entry;
  device_info device;
  backend_opener open;
  variant_source variants;
  bool has_other_machine_code = false;  // than the records of the same code hash, as after a change of the target

 private:
  std::string cache_;
};

}  // namespace warptune::detail
