// Finds the devices and kernels that the user retires, and takes their results out of the records.
#pragma once

#include <warptune/detail/support/name_choice.hpp>
#include <warptune/detail/upkeep/record_roles.hpp>

namespace warptune::detail {

struct retirement {
  std::map<device_key, std::string> devices = {};  // each with its text
  std::set<std::string> kernels = {};
  bool with_benchmarks = false;
  std::set<kernel_id> members = {};  // of families that stay

  bool covers(const kernel_id& kernel) const { return kernels.contains(kernel.name()) || members.contains(kernel); }

  bool covers(const stored_record& record) const {
    const bool has_device = record.as(&record_set::schemas) == nullptr;
    return covers(record.where.kernel) || (has_device && devices.contains(device_of(record)));
  }
};

inline retirement find_retired(const record_list& records, const std::vector<std::string>& devices,
                               const std::vector<std::string>& kernels, const std::string& file) {
  named_choices known_devices;
  named_choices known_kernels;
  std::map<std::string, device_key> keys;
  for (const stored_record* each : records) {
    known_kernels.emplace(each->where.kernel.name(), each->where.kernel.name());
    if (each->as(&record_set::schemas) != nullptr) continue;
    const std::string text = device_text(each->where.device);
    known_devices.emplace(text, each->where.device.name);
    keys.emplace(text, device_of(*each));
  }
  retirement found;
  for (const std::string& each : devices) {
    const std::string text = only_match(known_devices, each, "device", file);
    found.devices.emplace(keys.at(text), text);
  }
  for (const std::string& each : kernels) found.kernels.insert(only_match(known_kernels, each, "kernel", file));
  return found;
}

/// Retires only the members that have these keys, of the kernels that are `retired` if there are any.
inline void narrow_to_members(retirement& retired, const record_list& records, const fields& keys) {
  std::set<kernel_id> named;
  for (const stored_record* each : records) {
    if (retired.kernels.empty() || retired.covers(each->where.kernel)) named.insert(each->where.kernel);
  }
  check_keys(keys, {named.begin(), named.end()});
  std::erase_if(named, [&](const kernel_id& each) { return !each.has_keys(keys); });
  retired.kernels.clear();
  retired.members = std::move(named);
}

/// A pass of a release without validation clears a fault by itself. Without that pass, the fault would stand again.
inline void drop_reopened_faults(record_list& remaining, const record_list& before) {
  std::set<std::string> cleared;
  for (const fault& each : faults_in(before)) {
    if (each.is_cleared) cleared.insert(each.id);
  }
  for (const fault& each : faults_in(remaining)) {
    if (each.is_cleared) cleared.erase(each.id);
  }
  std::erase_if(remaining, [&](const stored_record* each) {
    return each->as(&record_set::benchmarks) == nullptr && cleared.contains(fault_id_of(*each));
  });
}

/// One kernel's records, less what gives the retired devices their rows. Their faults, validations, bounds and
/// judgements are still there, since those may shape the rows of the others.
inline record_list without_retired(const record_list& records, const retirement& retired) {
  record_list remaining = records;
  std::erase_if(remaining, [&](const stored_record* each) {
    if (!retired.covers(*each)) return false;
    const bool whole_kernel = retired.covers(each->where.kernel);
    if (each->as(&record_set::benchmarks) != nullptr)
      return retired.with_benchmarks && (whole_kernel || fault_id_of(*each).empty());
    return whole_kernel || is_result(*each);
  });
  if (remaining.size() < records.size()) drop_reopened_faults(remaining, records);
  return remaining;
}

}  // namespace warptune::detail
