// Writes a table as vLLM and SGLang keep theirs: a config for each value of one size.
#pragma once

#include <set>

#include <warptune/detail/formats/optional_parameters.hpp>
#include <warptune/detail/formats/vllm.hpp>
#include <warptune/detail/support/name_choice.hpp>
#include <warptune/detail/table/departures.hpp>
#include <warptune/detail/table/emit.hpp>

namespace warptune::detail {

/// Writes what the header gives.
class vllm_writer {
 public:
  vllm_writer(const record_set& records, const kernel_schema& schema, const std::string& device,
              const run_filter& filter)
      : fixed_(filter.sizes) {
    emit_options options;
    options.table.cache = filter.cache;
    table_ = table_for(records, {.schema = schema, .resolve = {}}, options);
    std::erase_if(table_.devices, [&](const device_table& each) { return device_text(each.device) != device; });
    if (table_.devices.empty()) refuse("no record gives a winner for {}", printable(table_.schema.kernel.text()));
    for (const field& each : fixed_) {
      if (std::ranges::count(table_.schema.sizes, each.name) == 0)
        refuse("--size {} names no size of {}", printable(each.name), printable(table_.schema.kernel.text()));
    }
  }

  /// It has the tuned values. A rule adds those that vLLM's own tables have, unless valid() may reject its choice.
  std::string text() const {
    const device_table& device = table_.devices.front();
    const std::vector<size_row> tuned = tuned_sizes(device);
    const std::size_t key = key_of(tuned);
    size_row at = tuned.front();
    for (std::size_t i = 0; i < at.size(); ++i) {
      if (const scalar* given = find_field(fixed_, table_.schema.sizes[i])) at[i] = std::get<std::int64_t>(*given);
    }
    std::set<std::int64_t> values;
    if (device.learned && !calls_valid(table_.schema))
      values = {1, 2, 4, 8, 16, 24, 32, 48, 64, 96, 128, 256, 512, 1024, 1536, 2048, 3072, 4096};
    for (const size_row& each : tuned) {
      at[key] = each[key];
      if (at == each) values.insert(each[key]);
    }
    if (values.empty()) refuse("no tuned size has {}", printable(fields_text(fixed_)));
    json file = json::object();
    for (const std::int64_t each : values) {
      at[key] = each;
      if (const fields* config = known_config(table_, device.device, at))
        file[std::to_string(each)] = encode(without_presence_flags(table_.schema, *config));
    }
    if (has_heuristic(table_)) {
      warn(fmt::format("this format cannot call the heuristic of {}, so between its keys it may differ from the header",
                       printable(table_.schema.kernel.text())));
    }
    return json_text(file, 4) + '\n';
  }

 private:
  /// The one size that is neither fixed nor the same everywhere.
  std::size_t key_of(const std::vector<size_row>& tuned) const {
    std::vector<std::size_t> free;
    std::vector<std::size_t> varied;
    for (std::size_t i = 0; i < table_.schema.sizes.size(); ++i) {
      if (find_field(fixed_, table_.schema.sizes[i]) != nullptr) continue;
      free.push_back(i);
      if (std::ranges::any_of(tuned, [&](const size_row& each) { return each[i] != tuned.front()[i]; }))
        varied.push_back(i);
    }
    if (varied.size() > 1 || free.empty())
      refuse("this format has one size as its key; fix all others of {} with --size",
             printable(joined(table_.schema.sizes, ", ")));
    return varied.empty() ? free.front() : varied.front();
  }

  fields fixed_;
  kernel_table table_;
};

/// The one device that the `filter` leaves, as its `device_text`, and the kernels that have results there.
inline std::pair<std::string, std::set<kernel_id>> exported_device(const record_set& records, run_filter filter,
                                                                   const std::string& files) {
  const std::string wanted = std::exchange(filter.device, "");
  filter.sizes.clear();
  filter.cache.clear();
  named_choices devices;
  std::map<std::string, std::set<kernel_id>> kernels;
  const auto note = [&](const context& where) {
    if (!filter.passes(where)) return;
    // The device that the name fits best may lack this kernel, and no other stands in for it.
    if (!wanted.empty() && fit_of(wanted, device_text(where.device), where.device.name) < filter.least_device_fit)
      return;
    devices.try_emplace(device_text(where.device), where.device.name);
    kernels[device_text(where.device)].insert(where.kernel);
  };
  for (const measurement& each : records.measurements) note(each.where);
  for (const decision& each : records.decisions) note(each.where);
  if (devices.empty()) refuse("{}: no tuning result matches", files);
  if (wanted.empty() && devices.size() > 1)
    refuse("{} match; choose one with --device", counted(std::ssize(devices), "device"));
  const std::string device = wanted.empty() ? devices.begin()->first : only_match(devices, wanted, "device", files);
  return {device, kernels[device]};
}

/// The imported tables that the `filter` leaves. There are none of a kernel that has other results on the `device`.
inline std::vector<const decision*> imported_tables(const record_set& records, const std::string& device,
                                                    run_filter filter) {
  filter.device.clear();
  std::set<kernel_id> timed;
  for (const measurement& each : records.measurements) {
    if (device_text(each.where.device) == device) timed.insert(each.where.kernel);
  }
  std::map<std::string, const decision*> latest;
  for (const decision& each : records.decisions) {
    if (each.vllm_table.empty() || device_text(each.where.device) != device || timed.contains(each.where.kernel))
      continue;
    const context table = vllm_table_context(each.where);
    if (filter.passes(table)) latest[table.key()] = &each;
  }
  std::vector<const decision*> tables;
  tables.reserve(latest.size());
  for (const auto& [key, holder] : latest) tables.push_back(holder);
  return tables;
}

/// An imported table comes back as it came. `files` is for complaints.
inline std::string write_vllm(const record_set& records, const run_filter& filter, const std::string& files) {
  const auto chosen = exported_device(records, filter, files);
  const std::vector<const decision*> tables = imported_tables(records, chosen.first, filter);
  const bool is_only_choice = tables.size() == 1 && (chosen.second.size() == 1 || !filter.sizes.empty());
  if (is_only_choice) return json_text(parse_json(tables.front()->vllm_table), 4) + '\n';

  std::vector<kernel_schema> schemas = current_schemas(records);
  std::erase_if(schemas, [&](const kernel_schema& each) { return !chosen.second.contains(each.kernel); });
  if (schemas.size() != 1)
    refuse("{} match; choose one with --kernel or --key", counted(std::ssize(schemas), "kernel"));
  return vllm_writer(records, schemas.front(), chosen.first, filter).text();
}

}  // namespace warptune::detail
