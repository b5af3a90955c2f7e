// Records as JSON, in the current format version.
#pragma once

#include <warptune/detail/records/record.hpp>
#include <warptune/detail/support/json.hpp>

namespace warptune::detail {

/// The latest. A line that version 1 can express stays in that version, so that every release reads it.
inline constexpr int format_version = 2;

/// Six significant digits are more than any timer resolves, and keep the files small.
double rounded(double value, int digits = 6);

json encode(const scalar& value);

json encode(const fields& all);

json encode(const device_info& device);

json record_head(std::string_view type, const kernel_id& kernel);

/// Adds "kernel" and, for a member of a family, "keys".
void add_kernel(json& object, const kernel_id& kernel);

/// "kernel" and "keys" as `add_kernel` gives them, and then the `rest`.
inline json with_kernel(const kernel_id& kernel, const json& rest) {
  json object = json::object();
  add_kernel(object, kernel);
  object.update(rest);
  return object;
}

/// The same for a list of kernels, whose entries have a "name".
inline json with_name(const kernel_id& kernel, const json& rest) {
  json object = {{"name", kernel.name()}};
  if (kernel.is_member()) object["keys"] = encode(kernel.keys());
  object.update(rest);
  return object;
}

/// For a record that a reader of version 1 would misread.
inline void require_version_2(json& record) { record["warptune"] = 2; }

/// Version 1 has no alternatives.
inline void require_version_for(json& record, const fields& config) {
  const scalar* name = find_field(config, alternative_field);
  if (name != nullptr && std::holds_alternative<std::string>(*name)) require_version_2(record);
}

void add_context(json& object, const context& where);

void add_amounts(json& object, const char* key, std::initializer_list<std::pair<const char*, double>> amounts);

json encode_contender(const contender& each);

void add_timing(json& object, const timing_mode& timing);

void add_outcome(json& object, const outcome& result);

json encode(const measurement& record);

json encode(const decision& record);

void add_peaks(json& object, const device_peaks& peaks);

json encode(const benchmark& record);

json encode(const validation& record);
json encode(const kernel_schema& record);

json encode(const learned_table& record);

json encode(const schema_heuristic& heuristic);
json encode(const departure_rule& departure);

json encode(const launch_bounds& record);
json encode(const fingerprint& record);
json encode(const judgement& record);

}  // namespace warptune::detail
