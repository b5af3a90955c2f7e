// What the records of both sides hold about one kernel on one device.
#pragma once

#include <warptune/detail/diff/kernel_version.hpp>
#include <warptune/detail/table/winners.hpp>

namespace warptune::detail {

/// The contender or measurement of a config, or null.
inline const contender* find_config(const std::vector<contender>& all, const fields& config) {
  const auto found =
      std::ranges::find(all, fields_hash(config), [](const auto& each) { return fields_hash(each.config); });
  return found != all.end() ? &*found : nullptr;
}

inline const measurement* find_config(const run_results& run, const fields& config) {
  const auto found =
      std::ranges::find(run, fields_hash(config), [](const auto* each) { return fields_hash(each->config); });
  return found != run.end() ? *found : nullptr;
}

/// A device's decisions and measurements of a kernel, by their sizes. The latest come first.
class device_results {
 public:
  struct at_sizes {
    std::vector<const decision*> decisions;
    std::vector<run_results> runs;
  };

  /// Only those of the cache mode and the source that the device's table has count.
  device_results(const kernel_version* version, const device_info& device) {
    if (version == nullptr || version->records == nullptr) return;
    const kernel_schema& schema = version->table.schema;
    const device_table* own = own_table(version->table, device);
    const auto counts = [&](const context& where) {
      if (where.kernel != schema.kernel || !is_named_alike(where.device, device)) return false;
      if (where.source == origin::estimated || !has_sizes_of(schema, where.problem)) return false;
      return own == nullptr || (where.how.cache == own->cache && where.source == own->entries.front().where.source);
    };
    for (const decision& each : version->records->decisions) {
      if (counts(each.where)) results_[ordered_sizes(schema, each.where.problem)].decisions.push_back(&each);
    }
    const run_filter filter{.kernel = schema.kernel.name(), .device = device.name, .keys = schema.kernel.keys()};
    for (run_results& run : runs_of(*version->records, filter)) {
      const context& where = run.front()->where;
      if (counts(where)) results_[ordered_sizes(schema, where.problem)].runs.push_back(std::move(run));
    }
    for (auto& [sizes, each] : results_) {
      std::ranges::reverse(each.decisions);
      std::ranges::reverse(each.runs);
    }
  }

  const at_sizes& at(const size_row& sizes) const {
    static const at_sizes none;
    const auto found = results_.find(sizes);
    return found != results_.end() ? found->second : none;
  }

  /// The confirming run that a row comes from, or null.
  const decision* decision_of(const table_entry& entry) const {
    for (const decision* each : at(entry.sizes).decisions) {
      if (!each->tie && each->where.key() == entry.where.key()) return each;
    }
    return nullptr;
  }

  /// A config's result in the search that a row comes from, or null.
  const measurement* measurement_beside(const table_entry& entry, const fields& config) const {
    for (const run_results& run : at(entry.sizes).runs) {
      if (run.front()->where.key() == entry.where.key()) return find_config(run, config);
    }
    return nullptr;
  }

 private:
  std::map<size_row, at_sizes> results_;
};

/// A kernel on one device, on both sides. A side that lacks the kernel is null.
struct device_sides {
  device_sides(const kernel_version* old_version, const kernel_version* new_version, const device_info& asked)
      : before(old_version),
        after(new_version),
        device(asked),
        old_results(old_version, asked),
        new_results(new_version, asked) {}

  const kernel_version* before;
  const kernel_version* after;
  device_info device;
  device_results old_results;
  device_results new_results;
};

}  // namespace warptune::detail
