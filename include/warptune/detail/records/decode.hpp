// JSON as records. Each complaint names the field; the caller adds the file and the line.
#pragma once

#include <warptune/detail/records/encode.hpp>

namespace warptune::detail {

scalar decode_scalar(const json& value, std::string_view name);

fields decode_fields(const json& object, std::string_view what);

void check_sizes(const fields& all);

fields decode_sizes(const json& object, std::string_view what);

double decode_amount(const json& object, const char* key, double fallback = 0);

device_info decode_device(const json& object);

timing_mode decode_timing(const json& object);

outcome decode_outcome(const json& object);

/// The object `key`; an absent one is empty.
const json& part_of(const json& object, const char* key);

device_peaks decode_peaks(const json& object);

benchmark decode_benchmark(const json& object);

validation decode_validation(const json& object);
kernel_schema decode_schema(const json& object);

context decode_context(const json& object);

contender decode_contender(const json& object);

learned_table decode_table(const json& object);

schema_heuristic decode_heuristic(const json& object, const kernel_schema& schema);
departure_rule decode_departure(const json& object, const learned_table& table);

launch_bounds decode_bounds(const json& object);
fingerprint decode_fingerprint(const json& object);
judgement decode_judgement(const json& object);

/// Adds one record to `records`. A type that this release does not know is passed over, and stays in its file.
void decode_into(record_set& records, const json& object);

}  // namespace warptune::detail
