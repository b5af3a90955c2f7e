// Groups measurements into runs: those of one kernel, device, problem, mode and version of the code.
#pragma once

#include <map>

#include <warptune/detail/records/record.hpp>
#include <warptune/detail/support/name_choice.hpp>

namespace warptune::detail {

/// The latest measurement of each config. It points into the records.
using run_results = std::vector<const measurement*>;

/// Each narrows the runs, unless it is empty.
struct run_filter {
  std::string kernel = {};  // or a family
  std::string device = {};  // its name or architecture, or a part of its name
  std::string cache = {};
  fields sizes = {};
  fields keys = {};
  name_fit least_device_fit = name_fit::part;

  bool passes(const context& where) const {
    const auto has = [&](const field& each) {
      const scalar* own = find_field(where.problem, each.name);
      return own != nullptr && *own == each.value;
    };
    return (kernel.empty() || where.kernel.name() == kernel) && where.kernel.has_keys(keys) &&
           (cache.empty() || where.how.cache == cache) &&
           (device.empty() || fit_of(device, device_text(where.device), where.device.name) >= least_device_fit) &&
           std::all_of(sizes.begin(), sizes.end(), has);
  }
};

/// The filter with the kernel and the devices that its user means among those of the records.
run_filter with_best_names(run_filter filter, const record_set& records);

/// In the order of their last measurements.
std::vector<run_results> runs_of(const record_set& records, const run_filter& filter);

/// Those of this very kernel or member.
std::vector<run_results> runs_of_kernel(const record_set& records, const kernel_id& kernel);

/// The runs that a user's filter means, without those that a later version of the code, the data or the flush has
/// replaced.
std::vector<run_results> latest_runs(const record_set& records, const run_filter& filter);

run_results only_run(const record_set& records, const run_filter& filter);

/// Each parameter's values in order, the parameters as the first config has them. With alternatives it gives those of
/// all, so a config may lack some.
std::vector<parameter> parameters_of(const std::vector<const measurement*>& all);

/// A schema that has only the parameters and the alternatives of these configs.
kernel_schema schema_of_configs(const std::vector<const measurement*>& all);

}  // namespace warptune::detail
