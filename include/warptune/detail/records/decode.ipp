// The functions of decode.hpp.
#pragma once

#include <warptune/detail/records/decode.hpp>

namespace warptune::detail {

scalar decode_scalar(const json& value, std::string_view name) {
  if (value.is_boolean()) return value.get<bool>();
  if (value.is_number_integer()) return value.get<std::int64_t>();
  if (value.is_number()) return parse_scalar(value.dump());
  if (value.is_string()) return parse_scalar(value.get_ref<const std::string&>());
  refuse("\"{}\" must be a number, a bool or text", name);
}

fields decode_fields(const json& object, std::string_view what) {
  if (!object.is_object()) refuse("\"{}\" must be an object", what);
  fields all;
  all.reserve(object.size());
  for (const auto& [name, value] : object.items()) all.push_back({name, decode_scalar(value, name)});
  return all;
}

void check_sizes(const fields& all) {
  for (const field& each : all) {
    const auto* size = std::get_if<std::int64_t>(&each.value);
    if (size == nullptr || *size < 0) refuse("the size \"{}\" must be a whole number of 0 or more", each.name);
  }
}

fields decode_sizes(const json& object, std::string_view what) {
  fields all = decode_fields(object, what);
  check_sizes(all);
  return all;
}

template <class Enum, std::size_t Count>
Enum decode_name(const json& object, const char* key, const std::array<std::string_view, Count>& names) {
  const std::string name = lowered(trimmed(member_as<std::string>(object, key)));
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) refuse("\"{}\" is '{}', but must be one of {}", key, name, joined(names, ", "));
  return static_cast<Enum>(found - names.begin());
}

double decode_amount(const json& object, const char* key, double fallback) {
  const double amount = member_or(object, key, fallback);
  if (amount < 0) refuse("\"{}\" must not be negative", key);
  return amount;
}

device_info decode_device(const json& object) {
  device_info device;
  device.name = member_as<std::string>(object, "name");
  device.arch = member_or(object, "arch", 0);
  device.driver = member_or<std::string>(object, "driver", "");
  return device;
}

/// Version 1 has no keys, so there a field of that name is someone else's.
inline kernel_id decode_kernel(const json& object) {
  const bool has_keys = member_or(object, "warptune", format_version) > 1;
  return kernel_id(member_as<std::string>(object, "kernel"),
                   has_keys ? decode_fields(part_of(object, "keys"), "keys") : fields{});
}

context decode_context(const json& object) {
  context where;
  where.kernel = decode_kernel(object);
  where.device = decode_device(member(object, "device"));
  where.problem = decode_sizes(member(object, "problem"), "problem");
  where.how.cache = member_or<std::string>(object, "cache", "");
  where.how.flush = member_or<std::string>(object, "flush", "");
  where.code_hash = member_or<std::string>(object, "code", "");
  where.how.streams_checked = member_or(object, "streams_checked", false);
  where.how.checks = member_or<std::string>(object, "checks", "");
  where.how.retried = member_or(object, "retried", false);
  if (object.contains("validation"))
    where.how.validation = decode_name<validation_need>(object, "validation", validation_need_names);
  where.inputs = member_or<std::string>(object, "inputs", "");
  where.toolchain = member_or<std::string>(object, "toolchain", "");
  where.source = decode_name<origin>(object, "source", origin_names);
  where.at = member_or<std::string>(object, "at", "");
  return where;
}

timing_mode decode_timing(const json& object) {
  return {.ungated = member_or(object, "ungated", false), .whole_device = member_or(object, "whole_device", false)};
}

outcome decode_outcome(const json& object) {
  outcome result;
  result.state = decode_name<status>(object, "status", status_names);
  result.reason = member_or<std::string>(object, "reason", "");
  result.over_limit = member_or(object, "limit", true);
  result.difference = member_or<std::string>(object, "difference", "");
  result.measured_ms = time_if_positive(decode_amount(object, "time_ms"));
  result.samples_ms = member_or<std::vector<double>>(object, "samples_ms", {});
  result.anchor_ms = decode_amount(object, "anchor_ms");
  result.timing = decode_timing(object);
  result.identity = std::strtoull(member_or<std::string>(object, "identity", "").c_str(), nullptr, 16);
  if (object.contains("resources")) {
    const json& uses = object["resources"];
    result.uses = {member_or(uses, "registers", 0),
                   member_or<std::int64_t>(uses, "static_shared_bytes", 0),
                   member_or<std::int64_t>(uses, "dynamic_shared_bytes", 0),
                   member_or<std::int64_t>(uses, "local_bytes", 0),
                   member_or(uses, "block", 0),
                   decode_amount(uses, "occupancy_percent"),
                   member_or<std::int64_t>(uses, "grid", 0)};
  }
  return result;
}

inline measurement decode_measurement(const json& object) {
  measurement record{decode_context(object), decode_fields(member(object, "config"), "config"), decode_outcome(object),
                     member_or<std::vector<int>>(object, "only_on", {})};
  if (record.result.state == status::ok && !record.result.timed()) refuse("an ok result needs a \"time_ms\" above 0");
  if (object.contains("pruned_by")) {
    record.pruned_by = decode_name<prune_cause>(object, "pruned_by", prune_cause_names);
  } else if (record.result.reason == "valid() rules it out at this size") {  // as earlier releases stored that cause
    record.pruned_by = prune_cause::valid;
  }
  return record;
}

inline estimate decode_speedup(const json& object) {
  const auto interval = member_or<std::vector<double>>(object, "interval", {0, infinity});
  if (interval.size() != 2) refuse("\"interval\" must hold two numbers");
  return {decode_amount(object, "speedup", 1), interval[0], interval[1]};
}

contender decode_contender(const json& object) {
  member(object, "time_ms");
  return {decode_fields(member(object, "config"), "config"),
          decode_amount(object, "time_ms"),
          decode_speedup(object),
          member_or<std::int64_t>(object, "shared_bytes", 0),
          member_or<std::vector<int>>(object, "only_on", {}),
          decode_timing(object)};
}

inline decision decode_decision(const json& object, bool tie) {
  decision record{decode_context(object), tie, {}, {}, decode_amount(object, "min_occupancy")};
  for (const json& each : elements(object, "contenders")) record.contenders.push_back(decode_contender(each));
  if (object.contains("target_weight")) record.target_weight = decode_amount(object, "target_weight");
  record.vllm_table = member_or<std::string>(object, "vllm_table", "");
  if (record.contenders.empty()) refuse("\"contenders\" is missing");
  for (const json& each : elements(object, "baselines")) {
    record.baselines.push_back(
        {member_as<std::string>(each, "name"), decode_amount(each, "time_ms"), decode_timing(each)});
  }
  return record;
}

const json& part_of(const json& object, const char* key) {
  static const json none = json::object();
  const auto found = object.find(key);
  if (found == object.end() || found->is_null()) return none;
  if (!found->is_object()) refuse("\"{}\" must be an object", key);
  return *found;
}

device_peaks decode_peaks(const json& object) {
  const json& peaks = part_of(object, "peaks");
  return {decode_amount(peaks, "bytes_per_second"), decode_amount(peaks, "flops_per_second"),
          decode_amount(peaks, "launch_ms"), member_or(peaks, "sms", 0)};
}

benchmark decode_benchmark(const json& object) {
  const auto text = [&](const char* key) { return member_or<std::string>(object, key, ""); };
  benchmark record;
  record.where = decode_context(object);
  record.subject = text("subject");
  record.is_baseline = member_or(object, "is_baseline", false);
  record.config = decode_fields(part_of(object, "config"), "config");
  record.result = decode_outcome(object);
  if (record.result.state == status::ok && !record.timed()) refuse("an ok result needs a \"time_ms\" above 0");
  record.summarized = member_or<std::int64_t>(part_of(object, "summary"), "samples", 0);
  record.noise = decode_amount(part_of(object, "summary"), "noise");
  record.is_mean = member_or<std::string>(object, "statistic", record.summarized > 0 ? "mean" : "median") == "mean";
  record.processes = member_or<std::vector<std::size_t>>(object, "processes", {});
  record.probe_ms = member_or<std::vector<double>>(object, "probe_ms", {});
  record.baseline = text("baseline");
  record.speedup = decode_speedup(object);
  const json& work = part_of(object, "work");
  record.work = {decode_amount(work, "items"), decode_amount(work, "bytes"), decode_amount(work, "flops"),
                 decode_amount(work, "calls", 1)};
  record.peaks = decode_peaks(object);
  record.grid = member_or<std::int64_t>(object, "grid", 0);
  record.limiter = text("limiter");
  const json& seen = part_of(object, "achieved_percent");
  record.achieved = {decode_amount(seen, "occupancy"), decode_amount(seen, "memory"), decode_amount(seen, "compute")};
  record.throttled = text("throttled");
  record.commit = text("commit");
  record.run = text("run");
  return record;
}

validation decode_validation(const json& object) {
  validation record{.where = decode_context(object),
                    .config = decode_fields(member(object, "config"), "config"),
                    .result = decode_outcome(object),
                    .sizes = member_or<std::vector<std::string>>(object, "sizes", {}),
                    .launches = member_or<std::int64_t>(object, "launches", 0),
                    .unmapped_pages = member_or(object, "unmapped_pages", false),
                    .pinned = member_or(object, "pinned", false),
                    .tables = member_or<std::vector<std::string>>(object, "tables", {}),
                    .at_other_sizes = member_or(object, "at_other_sizes", false),
                    .clears = member_or<std::vector<std::string>>(object, "clears", {})};
  const auto rows_in = [&](const json& holder, const char* key) {
    auto rows = member_or<std::vector<size_row>>(holder, key, {});
    for (const size_row& each : rows) {
      if (each.size() != record.sizes.size()) refuse("each row of \"{}\" needs one value for each size", key);
    }
    return rows;
  };
  record.passed = rows_in(object, "passed");
  record.unchecked = rows_in(object, "unchecked");
  for (const json& each : elements(object, "skipped"))
    record.skipped.push_back({member_as<std::string>(each, "reason"), rows_in(each, "sizes")});
  for (const json& each : elements(object, "bounds"))
    record.bounds.push_back({member_as<std::string>(each, "reason"), rows_in(each, "sizes")});
  return record;
}

inline schema_key decode_key(const json& object) {
  schema_key key{.name = member_as<std::string>(object, "name"),
                 .type = member_as<std::string>(object, "type"),
                 .bytes = member_as<std::int64_t>(object, "bytes"),
                 .is_floating = member_or(object, "floating", false),
                 .include = member_or<std::string>(object, "include", ""),
                 .is_private = member_or(object, "private", false)};
  if (object.contains("value")) key.value = member_as<std::int64_t>(object, "value");
  return key;
}

/// What concerns the config's struct and its valid().
inline void decode_struct(const json& object, kernel_schema& record) {
  record.config_type = member_or<std::string>(object, "config_type", "");
  record.include = member_or<std::string>(object, "include", "");
  record.default_config = decode_fields(member(object, "baseline"), "baseline");
  for (const json& each : elements(object, "parameters")) {
    parameter& declared = record.parameters.emplace_back();
    declared.name = member_as<std::string>(each, "name");
    declared.member = member_or(each, "member", declared.name);
    declared.enum_type = member_or<std::string>(each, "enum", "");
    if (member_or(each, "run_time", false)) declared.when = stage::launch;
    for (const json& value : elements(each, "values")) declared.values.push_back(decode_scalar(value, declared.name));
    if (find_field(record.default_config, declared.name) == nullptr) refuse("the baseline lacks \"{}\"", declared.name);
  }
  record.valid_takes_keys = member_or(object, "valid_takes_keys", false);
  record.valid_sizes = member_or(object, "valid_sizes", -1);
  record.valid_include = member_or<std::string>(object, "valid_include", "");
}

inline kernel_schema decode_alternative(const json& object) {
  kernel_schema record;
  record.kernel = kernel_id(member_as<std::string>(object, "name"));
  decode_struct(object, record);
  return record;
}

inline void check_alternatives(const kernel_schema& record) {
  if (record.alternatives.empty()) return;
  if (record.parameters.size() != 1 || record.parameters[0].name != alternative_field)
    refuse("beside \"alternatives\", \"parameters\" must hold only \"alternative\"");
  if (!alternative_of(record, record.default_config)) refuse("the baseline names none of the \"alternatives\"");
  for (const parameter& each : struct_of(record, record.default_config).parameters) {
    if (find_field(record.default_config, each.name) == nullptr) refuse("the baseline lacks \"{}\"", each.name);
  }
}

inline constant_kind decode_constant_kind(const json& object) {
  const auto name = member_or<std::string>(object, "per_target", "");
  if (name.empty()) return constant_kind::none;
  if (name == "with_ptx") return constant_kind::with_ptx;
  if (name == "without_ptx") return constant_kind::without_ptx;
  refuse("\"per_target\" must be with_ptx or without_ptx");
}

kernel_schema decode_schema(const json& object) {
  kernel_schema record;
  record.kernel = decode_kernel(object);
  record.constant = decode_constant_kind(object);
  for (const json& each : elements(object, "key_types")) record.keys.push_back(decode_key(each));
  if (!record.keys.empty() &&
      !std::ranges::equal(record.keys, record.kernel.keys(), {}, &schema_key::name, &field::name))
    refuse("\"key_types\" needs one entry for each of the \"keys\", in their order");
  record.code_hash = member_or<std::string>(object, "code", "");
  decode_struct(object, record);
  for (const json& each : elements(object, "alternatives")) record.alternatives.push_back(decode_alternative(each));
  check_alternatives(record);
  if (record.parameters.empty()) refuse("\"parameters\" is missing");
  record.sizes = member_or<std::vector<std::string>>(object, "sizes", {});
  for (const json& each : elements(object, "problems")) {
    record.problems.push_back({decode_sizes(member(each, "sizes"), "sizes"), decode_amount(each, "weight", 1),
                               decode_amount(each, "bytes"), decode_amount(each, "flops"),
                               member_or<std::string>(each, "inputs", ""), member_or(each, "counts_calls", false)});
  }
  record.cache = member_or<std::string>(object, "cache", "");
  record.exact_sizes = member_or<std::vector<std::string>>(object, "exact_sizes", {});
  record.shape = member_or<std::string>(object, "shape", "");
  for (const json& each : elements(object, "fallbacks")) record.fallbacks.push_back(decode_fields(each, "fallbacks"));
  for (const json& each : elements(object, "excluded")) record.excluded.push_back(decode_fields(each, "excluded"));
  for (const json& each : elements(object, "admitted")) record.admitted.push_back(decode_fields(each, "admitted"));
  for (const json& each : elements(object, "retired")) record.retired.push_back(decode_fields(each, "retired"));
  if (object.contains("heuristic")) record.heuristic = decode_heuristic(part_of(object, "heuristic"), record);
  record.built_from_source = member_or(object, "opencl", false);
  record.at = member_or<std::string>(object, "at", "");
  return record;
}

void decode_into(record_set& records, const json& object) {
  if (!object.is_object() || !object.contains("warptune")) refuse("this is not a warptune record");
  const int version = member_as<int>(object, "warptune");
  if (version < 1 || version > format_version) {
    refuse("this record has format version {}, and this warptune reads up to version {}; use a newer warptune", version,
           format_version);
  }
  const std::string type = lowered(trimmed(member_as<std::string>(object, "type")));
  if (type.empty() || !std::ranges::all_of(type, is_word)) refuse("'{}' is no type of record", printable(type));
  if (type == "measurement") records.measurements.push_back(decode_measurement(object));
  if (type == "decision" || type == "tie") records.decisions.push_back(decode_decision(object, type == "tie"));
  if (type == "benchmark") records.benchmarks.push_back(decode_benchmark(object));
  if (type == "table") records.tables.push_back(decode_table(object));
  if (type == "validation") records.validations.push_back(decode_validation(object));
  if (type == "bounds") records.bounds.push_back(decode_bounds(object));
  if (type == "fingerprint") records.fingerprints.push_back(decode_fingerprint(object));
  if (type == "judgement") records.judgements.push_back(decode_judgement(object));
  if (type == "schema") records.schemas.push_back(decode_schema(object));
}

}  // namespace warptune::detail
