// Writes a table as vLLM and SGLang keep theirs: a config for each value of one size.
#pragma once

#include <set>

#include <warptune/detail/records/encode.hpp>
#include <warptune/detail/table/departures.hpp>
#include <warptune/detail/table/emit.hpp>

namespace warptune::detail {

class vllm_writer {
 public:
  vllm_writer(const record_set& records, const run_filter& filter) : fixed_(filter.sizes) {
    std::vector<kernel_schema> schemas = current_schemas(records);
    std::erase_if(schemas, [&](const kernel_schema& each) {
      return (!filter.kernel.empty() && each.kernel.name() != filter.kernel) || !each.kernel.has_keys(filter.keys);
    });
    if (schemas.size() != 1)
      refuse("{} match; choose one with --kernel or --key", counted(std::ssize(schemas), "kernel"));
    table_ = table_for(records, {schemas.front(), {}}, {"", "", {}, false, {0.02, filter.cache}});
    if (table_.devices.empty()) refuse("no record gives a winner for {}", printable(table_.schema.kernel.text()));
    std::erase_if(table_.devices, [&](const device_table& each) {
      return !contains(lowered(each.device.name), lowered(filter.device));
    });
    if (table_.devices.size() != 1)
      refuse("{} match; choose one with --device", counted(std::ssize(table_.devices), "device"));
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
      if (const fields* config = known_config(table_, device.device, at)) file[std::to_string(each)] = encode(*config);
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

}  // namespace warptune::detail
