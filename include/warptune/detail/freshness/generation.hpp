// A generation of results as it is judged: its configs, and the terms on which their digests compare.
#pragma once

#include <sys/utsname.h>

#include <warptune/detail/compile/cuda_target.hpp>
#include <warptune/detail/kernels/catalogue.hpp>
#include <warptune/detail/measure/supervisor.hpp>
#include <warptune/detail/table/winners.hpp>

namespace warptune::detail {

/// Up to so many of its problems stand for a generation's launches.
inline constexpr std::size_t most_digested_problems = 12;

inline std::string target_text(const cuda_target& target) {
  return target.name().empty() ? "" : fmt::format("compute_{},sm_{}", target.virtual_arch, target.real_arch);
}

/// Nothing unless `text` is as `target_text` writes it, since it comes from a file and goes to a compiler.
inline std::optional<cuda_target> recorded_target(const std::string& text) {
  if (text.empty()) return cuda_target{};
  const std::size_t comma = text.find(",sm_");
  if (!text.starts_with("compute_") || comma == std::string::npos) return std::nullopt;
  const cuda_target target{text.substr(8, comma - 8), text.substr(comma + 4)};
  const auto is_name = [](const std::string& each) { return !each.empty() && std::ranges::all_of(each, is_word); };
  return is_name(target.virtual_arch) && is_name(target.real_arch) ? std::optional(target) : std::nullopt;
}

/// The build's target that is made for this very architecture. A contributor's build often has none.
inline std::optional<cuda_target> own_target(const build_info& build, int arch) {
  const std::optional<cuda_target> loaded = loaded_target(build, arch);
  if (!loaded || (loaded->number() != arch && !loaded->virtual_arch.ends_with('f'))) return std::nullopt;
  return target_for(build, arch);
}

/// This machine's processor, if the code is compiled for no other.
inline std::string native_processor(const build_info& build) {
  const auto is_native = [](const std::string& flag) { return contains(flag, "-m") && contains(flag, "=native"); };
  if (std::ranges::none_of(real_arguments(build).flags, is_native)) return "";
  static const std::string name = identify_device([] { return host_traits().open(0); }).name;
  return name;
}

/// As in `fingerprint::host`.
inline std::string host_kind(const kernel_entry& entry, const build_info& build) {
  utsname system{};
  if (entry.launches || ::uname(&system) != 0) return "";
  return std::string(trimmed(fmt::format("{} {}", static_cast<const char*>(system.machine), native_processor(build))));
}

struct generation {
  const kernel_entry* entry = nullptr;
  context where = {};  // of no one problem
  std::set<row> configs = {};
  std::string target = {};
  std::vector<size_row> problems = {};                // in the order in which the kernel declares its sizes now
  std::vector<const fingerprint*> fingerprints = {};  // its own, the latest last

  /// The latest of those that say what ran. Null if there is none.
  const fingerprint* measured() const {
    const auto found = std::find_if(fingerprints.rbegin(), fingerprints.rend(),
                                    [](const fingerprint* each) { return !each->accepted; });
    return found != fingerprints.rend() ? *found : nullptr;
  }

  /// Null if `record` lacks the config.
  const config_fingerprint* find(const fingerprint& record, const row& config) const {
    const auto found = std::ranges::find_if(
        record.configs, [&](const config_fingerprint& each) { return entry->kernel.to_row(each.config) == config; });
    return found != record.configs.end() ? &*found : nullptr;
  }
};

/// An even spread of the problems at which a generation has been timed.
inline std::vector<size_row> timed_problems(const record_set& records, const kernel_schema& schema,
                                            const context& where) {
  const std::string name = generation_of(where);
  std::set<size_row> timed;
  const auto note = [&](const context& other) {
    if (other.code_hash == where.code_hash && other.device.name == where.device.name &&
        has_sizes_of(schema, other.problem) && generation_of(other) == name)
      timed.insert(ordered_sizes(schema, other.problem));
  };
  for (const decision& each : records.decisions) note(each.where);
  for (const measurement& each : records.measurements) {
    if (each.result.timed()) note(each.where);
  }
  if (timed.empty()) return {ordered_sizes(schema, schema.problems.front().sizes)};
  const std::vector<size_row> all(timed.begin(), timed.end());
  const std::size_t count = std::min(all.size(), most_digested_problems);
  std::vector<size_row> spread;
  spread.reserve(count);
  for (std::size_t i = 0; i < count; ++i) spread.push_back(all[i * all.size() / count]);
  return spread;
}

/// With the terms of its latest fingerprint, but the build's own target where that has one. It has no configs yet.
inline generation generation_at(const kernel_entry& entry, const build_info& build, const record_set& records,
                                const context& where) {
  generation made{.entry = &entry,
                  .where = {.kernel = where.kernel,
                            .device = where.device,
                            .problem = {},
                            .how = {},
                            .code_hash = where.code_hash,
                            .toolchain = "",
                            .source = where.source,
                            .at = ""}};
  for (const fingerprint& each : records.fingerprints) {
    if (each.where.code_hash == where.code_hash && generation_of(each.where) == generation_of(where) &&
        std::ranges::is_permutation(each.sizes, entry.schema.sizes))
      made.fingerprints.push_back(&each);
  }
  if (made.fingerprints.empty()) {
    made.problems = timed_problems(records, entry.schema, where);
    if (entry.traits->has_architectures) made.target = target_text(plain_target(std::to_string(where.device.arch)));
  } else {
    const fingerprint& latest = *made.fingerprints.back();
    for (const size_row& each : latest.problems)
      made.problems.push_back(ordered_sizes(entry.schema, named_sizes(latest.sizes, each)));
    made.target = latest.target;
  }
  if (!entry.traits->has_architectures) return made;
  if (const std::optional<cuda_target> own = own_target(build, where.device.arch)) made.target = target_text(*own);
  return made;
}

}  // namespace warptune::detail
