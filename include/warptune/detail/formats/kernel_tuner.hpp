// Kernel Tuner's cache files.
#pragma once

#include <warptune/detail/formats/foreign.hpp>

namespace warptune::detail {

inline bool is_kernel_tuner_bookkeeping(const std::string& key) {
  return is_among(
      " time times timestamp __error__ compile_time verification_time benchmark_time strategy_time framework_time ",
      key);
}

inline outcome kernel_tuner_outcome(const json& entry) {
  const json& time = entry.contains("__error__") ? entry["__error__"]
                     : entry.contains("time")    ? entry["time"]
                                                 : member(entry, "time");
  if (time.is_null()) return failed(status::launch_error, "");
  const auto number = loose_number(time);
  if (!number) {
    const std::string word = time.is_string() ? time.get<std::string>() : json_text(time);
    const status state = required_status(word);
    if (state == status::ok) refuse("the time '{}' is not a number", printable(word));
    return failed(state, "");
  }
  outcome result = timed_outcome(*number);
  if (result.state == status::ok) result.samples_ms = loose_times(elements(entry, "times"), 1);
  return result;
}

inline std::vector<measurement> read_kernel_tuner(const json& file, reader_notes& notes) {
  notes.check_objective(member_or<std::string>(file, "objective", "time"));
  context where;
  where.kernel = foreign_kernel(file, "kernel_name");
  where.device.name = member_or<std::string>(file, "device_name", "");
  const json size = file.value("problem_size", json());
  for (const json& each : size.is_array() ? size : json::array({size})) {
    const auto value =
        loose_number(each);  // a size that Kernel Tuner computes for each config is no size of the problem
    const std::string name = size.is_array() && size.size() > 1 ? fmt::format("size_{}", where.problem.size()) : "size";
    if (value && *value > 0 && *value < 1e18) where.problem.push_back({name, static_cast<std::int64_t>(*value)});
    if (!value && each.is_string()) notes.unused.name("computed size", each.get<std::string>());
  }
  const auto keys = member_as<std::vector<std::string>>(file, "tune_params_keys");
  std::vector<measurement> all;
  for_each_entry(member(file, "cache"), "cache", [&](const json& entry) {
    fields config;
    for (const std::string& key : keys)
      config.push_back({key, loose_scalar(entry.contains(key) ? entry[key] : member(entry, key.c_str()), key)});
    all.push_back({where, std::move(config), kernel_tuner_outcome(entry), {}});
    for (const auto& [key, value] : entry.items()) {
      if (std::ranges::count(keys, key) == 0 && !is_kernel_tuner_bookkeeping(key)) notes.unused.name("metric", key);
    }
  });
  return all;
}

inline json plain_value(const scalar& value) { return encode(parse_scalar(scalar_key(value))); }

/// Kernel Tuner takes a file for complete only if it ends in "}\n}", as indented JSON does.
inline std::string write_kernel_tuner(const std::vector<const measurement*>& all) {
  const context& where = all.front()->where;
  json sizes = json::array();
  for (const field& each : where.problem) sizes.push_back(encode(each.value));
  json file = {{"device_name", where.device.name},
               {"kernel_name", where.kernel.name()},
               {"problem_size", sizes.size() == 1 ? sizes[0]
                                : sizes.empty()   ? json(0)
                                                  : sizes},
               {"tune_params_keys", json::array()},
               {"tune_params", json::object()},
               {"objective", "time"}};
  if (where.kernel.is_member()) file["keys"] = encode(where.kernel.keys());
  const std::vector<parameter> parameters = parameters_of(all);
  for (const parameter& each : parameters) {
    file["tune_params_keys"].push_back(each.name);
    for (const scalar& value : each.values) file["tune_params"][each.name].push_back(plain_value(value));
  }
  std::vector<std::pair<std::string, json>> cache;
  for (const measurement* each : all) {
    if (each->config.size() != parameters.size())
      refuse("a Kernel Tuner cache cannot hold alternatives that have different parameters; export as csv or t4");
    json entry = json::object();
    std::vector<std::string> key;
    for (const parameter& declared : parameters) {
      entry[declared.name] = plain_value(*find_field(each->config, declared.name));
      key.push_back(scalar_key(*find_field(each->config, declared.name)));
    }
    const outcome& result = each->result;
    if (result.timed()) {
      entry.update({{"time", result.time_ms()},
                    {"times", result.samples_ms.empty() ? std::vector{result.time_ms()} : result.samples_ms}});
    } else {
      entry["time"] = result.state == status::pruned          ? "InvalidConfig"
                      : result.state == status::compile_error ? "CompilationFailedConfig"
                                                              : "RuntimeFailedConfig";
    }
    for (const char* cost : {"compile_time", "verification_time", "benchmark_time", "strategy_time", "framework_time"})
      entry[cost] = 0;
    entry["timestamp"] = each->where.at;
    cache.emplace_back(joined(key, ","), std::move(entry));
  }
  file["cache"] = json::object_t(cache.begin(), cache.end());  // inserting one by one would take quadratic time
  return json_text(file, 1) + '\n';
}

}  // namespace warptune::detail
