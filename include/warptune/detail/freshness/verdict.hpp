// Compares what a config is now with what the records say that it was.
#pragma once

#include <warptune/detail/freshness/present_code.hpp>
#include <warptune/detail/kernels/ragged.hpp>
#include <warptune/detail/kernels/variant_source.hpp>

namespace warptune::detail {

/// The hashes that a tuning run may give the config's code now. That of a variant which is compiled on demand covers
/// its module's data too, which depends on whether the module was made from the lean or the whole source.
inline std::vector<std::uint64_t> code_hashes_of(const generation& results, const row& config,
                                                 const variant_digest& code, const build_info& build) {
  const std::uint64_t built_in = code.resources.code_hash;
  if (!results.entry->kernel.on_demand() || results.entry->kernel.is_built_in(config)) return {built_in};
  device_info device = results.where.device;
  device.simulated = results.where.source == origin::simulated;
  variant_source variants(*results.entry, build, device, {}, recorded_target(results.target).value());
  if (variants.failure(config)) return {built_in};
  const std::uint64_t on_demand = variants.get(config).code.code_hash;
  // In a batch, ptxas may give a kernel the least registers of a function that is called through a pointer.
  constexpr int least_registers = 24;
  const auto added = static_cast<std::uint64_t>(std::max(0, least_registers - code.resources.registers));
  const std::uint64_t data = built_in ^ on_demand;
  return {on_demand, (built_in + added) ^ data, built_in ^ code.data_hash, (built_in + added) ^ code.data_hash};
}

/// By the `identity` of its measurements, which covers a kernel's instructions and its shapes.
inline freshness verdict_by_identity(const generation& results, const row& config, const variant_digest& code,
                                     const build_info& build, const record_set& records) {
  const kernel_entry& entry = *results.entry;
  if (!entry.has_occupancy()) return freshness::unknown;
  const std::string name = generation_of(results.where);
  std::map<size_row, std::uint64_t> recorded;
  for (const measurement& each : records.measurements) {
    if (each.result.identity != 0 && each.where.code_hash == results.where.code_hash &&
        has_sizes_of(entry.schema, each.where.problem) && entry.kernel.to_row(each.config) == config &&
        generation_of(each.where) == name)
      recorded[ordered_sizes(entry.schema, each.where.problem)] = each.result.identity;
  }
  if (recorded.empty()) return freshness::unknown;
  while (recorded.size() > most_digested_problems) recorded.erase(std::prev(recorded.end()));
  const std::vector<std::uint64_t> code_hashes = code_hashes_of(results, config, code, build);
  const auto bytes = entry.kernel.config_bytes(config.data());
  const bool is_same = std::ranges::all_of(recorded, [&](const auto& each) {
    const description problem = describe(entry.kernel, each.first);
    const std::optional<description> ragged = describe_ragged(entry.kernel, problem);
    const auto matches = [&](std::uint64_t code_hash) {
      return launch_identity(code_hash, {&problem, ragged ? &*ragged : nullptr}, bytes.data()) == each.second;
    };
    return std::ranges::any_of(code_hashes, matches);
  });
  return is_same ? freshness::current : freshness::stale;
}

/// What a generation's fingerprints say of one config.
struct fingerprint_evidence {
  bool is_measured = false;
  bool has_measured_code = false;    // that of the latest run, whose results have replaced any earlier ones
  bool has_measured_launch = false;  // that of any run, since each set of data has results of its own
  bool was_accepted = false;         // since it was last measured
  bool is_accepted = false;
};

inline fingerprint_evidence evidence_on(const generation& results, const row& config, const present_config& now,
                                        const std::string& host) {
  fingerprint_evidence found;
  for (const fingerprint* record : results.fingerprints) {
    const config_fingerprint* was = record->host == host ? results.find(*record, config) : nullptr;
    if (was == nullptr) continue;
    const bool same_code = was->machine_code == now.code.digest;
    const bool same_launch = was->launch == now.launch;
    if (record->accepted) {
      found.was_accepted = true;
      found.is_accepted = found.is_accepted || (same_code && same_launch);
    } else {
      found = {.is_measured = true,
               .has_measured_code = same_code,
               .has_measured_launch = found.has_measured_launch || same_launch};
    }
  }
  return found;
}

/// `present` has read the config.
inline freshness verdict_on(const generation& results, const row& config, const present_code& present,
                            const record_set& records) {
  const present_config now = present.of(results, config);
  if (!now.doubt.empty()) return freshness::unknown;
  if (!now.code.compile_error.empty()) return freshness::stale;
  const fingerprint_evidence found = evidence_on(results, config, now, host_kind(*results.entry, present.build()));
  if (found.is_accepted) return freshness::accepted;
  if (found.is_measured)
    return found.has_measured_code && found.has_measured_launch ? freshness::current : freshness::stale;
  const freshness by_identity = verdict_by_identity(results, config, now.code, present.build(), records);
  if (by_identity == freshness::current) return by_identity;
  if (found.was_accepted) return freshness::stale;
  // An identity does not name its target, so without the build's own it may only have been compiled for another.
  return own_target(present.build(), results.where.device.arch) ? by_identity : freshness::unknown;
}

}  // namespace warptune::detail
