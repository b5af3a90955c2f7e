// KTT's results in JSON.
#pragma once

#include <warptune/detail/formats/foreign.hpp>

namespace warptune::detail {

inline std::vector<measurement> read_ktt(const json& file, reader_notes& notes) {
  const json& metadata = member(file, "Metadata");
  const double factor = required_time_unit(member_as<std::string>(metadata, "TimeUnit"));
  std::vector<measurement> all;
  for_each_entry(elements(file, "Results"), "Results", [&](const json& entry) {
    measurement& made = all.emplace_back();
    made.where.kernel = kernel_id(member_or<std::string>(entry, "KernelName", ""));
    made.where.device.name = member_or<std::string>(metadata, "Device", "");
    for (const json& each : elements(entry, "Configuration")) {
      const auto name = member_as<std::string>(each, "Name");
      made.config.push_back({name, loose_scalar(member(each, "Value"), name)});
    }
    for (const json& each : elements(entry, "ComputationResults")) {
      for (const char* key : {"ProfilingData", "PowerUsage", "EnergyConsumption"}) {
        if (each.contains(key)) notes.unused.name("measurement", key);
      }
    }
    made.result.state = required_status(member_as<std::string>(entry, "Status"));
    if (made.result.state != status::ok) return;
    const auto duration = loose_number(member(entry, "TotalDuration"));
    if (!duration) refuse("\"TotalDuration\" must be a number");
    made.result = timed_outcome(*duration * factor);
  });
  return all;
}

}  // namespace warptune::detail
