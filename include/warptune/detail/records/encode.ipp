// The functions of encode.hpp.
#pragma once

#include <warptune/detail/records/encode.hpp>

namespace warptune::detail {

double rounded(double value, int digits) {
  return to_number<double>(fmt::format("{:.{}g}", value, digits)).value_or(0);
}

json encode(const scalar& value) {
  return std::visit([](const auto& held) { return json(held); }, value);
}

json encode(const fields& all) {
  json object = json::object();
  for (const field& each : all) object[each.name] = encode(each.value);
  return object;
}

json encode(const device_info& device) {
  json object = {{"name", device.name}};
  if (device.arch != 0) object["arch"] = device.arch;
  if (!device.driver.empty()) object["driver"] = device.driver;
  return object;
}

void add_kernel(json& object, const kernel_id& kernel) {
  object["kernel"] = kernel.name();
  if (kernel.is_member()) object["keys"] = encode(kernel.keys());
}

json record_head(std::string_view type, const kernel_id& kernel) {
  json object = {{"warptune", 1}, {"type", type}};
  add_kernel(object, kernel);
  if (kernel.is_member()) require_version_2(object);
  return object;
}

void add_context(json& object, const context& where) {
  object["device"] = encode(where.device);
  if (!where.how.cache.empty()) object["cache"] = where.how.cache;
  if (!where.how.flush.empty()) object["flush"] = where.how.flush;
  if (where.how.streams_checked) object["streams_checked"] = true;
  if (!where.how.checks.empty()) object["checks"] = where.how.checks;
  if (where.how.retried) object["retried"] = true;
  if (where.how.validation != validation_need::unstated)
    object["validation"] = validation_need_names[static_cast<std::size_t>(where.how.validation)];
  object["source"] = name_of(where.source);
  if (!where.code_hash.empty()) object["code"] = where.code_hash;
  if (!where.inputs.empty()) object["inputs"] = where.inputs;
  if (!where.toolchain.empty()) object["toolchain"] = where.toolchain;
  if (!where.at.empty()) object["at"] = where.at;
}

void add_timing(json& object, const timing_mode& timing) {
  if (timing.ungated) object["ungated"] = true;
  if (timing.whole_device) object["whole_device"] = true;
}

void add_outcome(json& object, const outcome& result) {
  object["status"] = name_of(result.state);
  if (!result.reason.empty()) object["reason"] = result.reason;
  if (result.state == status::launch_error) object["limit"] = result.over_limit;
  if (!result.difference.empty()) object["difference"] = result.difference;
  if (result.timed()) object["time_ms"] = result.anchor_ms > 0 ? rounded(result.time_ms()) : result.time_ms();
  for (const double each : result.samples_ms) object["samples_ms"].push_back(rounded(each));
  if (result.anchor_ms > 0) object["anchor_ms"] = rounded(result.anchor_ms);
  add_timing(object, result.timing);
  if (result.identity != 0) object["identity"] = fmt::format("{:016x}", result.identity);
  if (result.uses.registers > 0 || result.uses.block > 0) {
    object["resources"] = {{"registers", result.uses.registers},
                           {"static_shared_bytes", result.uses.static_shared_bytes},
                           {"dynamic_shared_bytes", result.uses.dynamic_shared_bytes},
                           {"local_bytes", result.uses.local_bytes},
                           {"block", result.uses.block},
                           {"occupancy_percent", rounded(result.uses.occupancy_percent)}};
    if (result.uses.grid > 0) object["resources"]["grid"] = result.uses.grid;
  }
}

json encode(const measurement& record) {
  json object = record_head("measurement", record.where.kernel);
  object["problem"] = encode(record.where.problem);
  object["config"] = encode(record.config);
  require_version_for(object, record.config);
  add_outcome(object, record.result);
  if (record.pruned_by != prune_cause::other)
    object["pruned_by"] = prune_cause_names[static_cast<std::size_t>(record.pruned_by)];
  if (!record.only_on.empty()) object["only_on"] = record.only_on;
  add_context(object, record.where);
  return object;
}

json encode_contender(const contender& each) {
  json entry = {
      {"config", encode(each.config)}, {"time_ms", rounded(each.time_ms)}, {"speedup", rounded(each.speedup.value)}};
  if (each.speedup.bounded()) entry["interval"] = {rounded(each.speedup.low), rounded(each.speedup.high)};
  if (each.shared_bytes > 0) entry["shared_bytes"] = each.shared_bytes;
  if (!each.only_on.empty()) entry["only_on"] = each.only_on;
  add_timing(entry, each.timing);
  return entry;
}

json encode(const decision& record) {
  json object = record_head(record.tie ? "tie" : "decision", record.where.kernel);
  object["problem"] = encode(record.where.problem);
  for (const contender& each : record.contenders) {
    object["contenders"].push_back(encode_contender(each));
    require_version_for(object, each.config);
  }
  for (const baseline_time& each : record.baselines) {
    object["baselines"].push_back({{"name", each.name}, {"time_ms", rounded(each.time_ms)}});
    add_timing(object["baselines"].back(), each.timing);
  }
  if (record.least_occupancy > 0) object["min_occupancy"] = record.least_occupancy;
  if (!record.vllm_table.empty()) object["vllm_table"] = record.vllm_table;
  if (record.target_weight) {
    object["target_weight"] = *record.target_weight;
    require_version_2(object);
  }
  add_context(object, record.where);
  return object;
}

/// An object of those amounts that are known, under `key`. With none there is no such member.
void add_amounts(json& object, const char* key, std::initializer_list<std::pair<const char*, double>> amounts) {
  for (const auto& [name, amount] : amounts) {
    if (amount > 0) object[key][name] = amount;
  }
}

void add_peaks(json& object, const device_peaks& peaks) {
  add_amounts(object, "peaks",
              {{"bytes_per_second", rounded(peaks.bytes_per_second)},
               {"flops_per_second", rounded(peaks.flops_per_second)},
               {"launch_ms", rounded(peaks.launch_ms)},
               {"sms", peaks.sms}});
}

json encode(const benchmark& record) {
  json object = record_head("benchmark", record.where.kernel);
  const auto add_text = [&](const char* key, const std::string& text) {
    if (!text.empty()) object[key] = text;
  };
  object["problem"] = encode(record.where.problem);
  add_text("subject", record.subject);
  if (record.is_baseline) object["is_baseline"] = true;
  if (!record.config.empty()) object["config"] = encode(record.config);
  require_version_for(object, record.config);
  add_outcome(object, record.result);
  add_amounts(object, "summary", {{"samples", static_cast<double>(record.summarized)}, {"noise", record.noise}});
  if (record.is_mean != (record.summarized > 0)) object["statistic"] = record.is_mean ? "mean" : "median";
  if (!record.processes.empty()) object["processes"] = record.processes;
  for (const double each : record.probe_ms) object["probe_ms"].push_back(rounded(each, 4));
  add_text("baseline", record.baseline);
  if (!record.baseline.empty()) object["speedup"] = rounded(record.speedup.value);
  if (record.speedup.bounded()) object["interval"] = {rounded(record.speedup.low), rounded(record.speedup.high)};
  const workload& work = record.work;
  add_amounts(object, "work",
              {{"items", work.items}, {"bytes", work.bytes}, {"flops", work.flops}, {"calls", work.calls}});
  add_peaks(object, record.peaks);
  if (record.grid > 0) object["grid"] = record.grid;
  add_text("limiter", record.limiter);
  const achieved_use& seen = record.achieved;
  add_amounts(object, "achieved_percent",
              {{"occupancy", seen.occupancy}, {"memory", seen.memory}, {"compute", seen.compute}});
  add_text("throttled", record.throttled);
  add_text("commit", record.commit);
  add_text("run", record.run);
  add_context(object, record.where);
  return object;
}

json encode(const validation& record) {
  json object = record_head("validation", record.where.kernel);
  object["problem"] = encode(record.where.problem);
  object["config"] = encode(record.config);
  require_version_for(object, record.config);
  add_outcome(object, record.result);
  object["launches"] = record.launches;
  if (record.unmapped_pages) object["unmapped_pages"] = true;
  if (record.pinned) object["pinned"] = true;
  if (!record.tables.empty()) object["tables"] = record.tables;
  if (record.at_other_sizes) object["at_other_sizes"] = true;
  if (!record.clears.empty()) object["clears"] = record.clears;
  object["sizes"] = record.sizes;
  object["passed"] = record.passed;
  if (!record.unchecked.empty()) object["unchecked"] = record.unchecked;
  for (const size_group& each : record.skipped)
    object["skipped"].push_back({{"reason", each.reason}, {"sizes", each.sizes}});
  for (const size_group& each : record.bounds)
    object["bounds"].push_back({{"reason", each.reason}, {"sizes", each.sizes}});
  add_context(object, record.where);
  return object;
}

inline json encode_key(const schema_key& key) {
  json object = {{"name", key.name}, {"type", key.type}, {"bytes", key.bytes}};
  if (key.value) object["value"] = *key.value;
  if (key.is_floating) object["floating"] = true;
  if (!key.include.empty()) object["include"] = key.include;
  if (key.is_private) object["private"] = true;
  return object;
}

inline void add_struct(json& object, const kernel_schema& record) {
  if (!record.config_type.empty()) object["config_type"] = record.config_type;
  if (!record.include.empty()) object["include"] = record.include;
  for (const parameter& each : record.parameters) {
    json entry = {{"name", each.name}, {"member", each.member}, {"values", json::array()}};
    if (!each.enum_type.empty()) entry["enum"] = each.enum_type;
    if (each.is_run_time()) entry["run_time"] = true;
    for (const scalar& value : each.values) entry["values"].push_back(encode(value));
    object["parameters"].push_back(std::move(entry));
  }
  object["baseline"] = encode(record.default_config);
}

inline void add_valid(json& object, const kernel_schema& record) {
  if (record.valid_sizes >= 0) object["valid_sizes"] = record.valid_sizes;
  if (record.valid_takes_keys) object["valid_takes_keys"] = true;
  if (!record.valid_include.empty()) object["valid_include"] = record.valid_include;
}

json encode(const kernel_schema& record) {
  json object = record_head("schema", record.kernel);
  for (const schema_key& each : record.keys) object["key_types"].push_back(encode_key(each));
  if (record.has_constants()) {
    object["per_target"] = record.constant == constant_kind::with_ptx ? "with_ptx" : "without_ptx";
    require_version_2(object);
  }
  add_struct(object, record);
  for (const kernel_schema& each : record.alternatives) {
    json& entry = object["alternatives"].emplace_back(json{{"name", each.kernel.name()}});
    add_struct(entry, each);
    add_valid(entry, each);
    require_version_2(object);
  }
  object["sizes"] = record.sizes;
  for (const schema_problem& each : record.problems) {
    json entry = {{"sizes", encode(each.sizes)}, {"weight", each.weight}};
    if (each.counts_calls) entry["counts_calls"] = true;
    if (each.bytes > 0) entry["bytes"] = each.bytes;
    if (each.flops > 0) entry["flops"] = each.flops;
    if (!each.inputs.empty()) entry["inputs"] = each.inputs;
    object["problems"].push_back(std::move(entry));
  }
  if (!record.exact_sizes.empty()) object["exact_sizes"] = record.exact_sizes;
  if (!record.shape.empty()) object["shape"] = record.shape;
  add_valid(object, record);
  for (const fields& each : record.fallbacks) object["fallbacks"].push_back(encode(each));
  for (const fields& each : record.excluded) object["excluded"].push_back(encode(each));
  for (const fields& each : record.admitted) object["admitted"].push_back(encode(each));
  for (const fields& each : record.retired) object["retired"].push_back(encode(each));
  if (record.heuristic) {
    object["heuristic"] = encode(*record.heuristic);
    require_version_2(object);
  }
  if (record.built_from_source) object["opencl"] = true;
  if (!record.cache.empty()) object["cache"] = record.cache;
  if (!record.code_hash.empty()) object["code"] = record.code_hash;
  if (!record.at.empty()) object["at"] = record.at;
  return object;
}

}  // namespace warptune::detail
