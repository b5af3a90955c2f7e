// What a worker process is given: candidates, and the plan of its session.
#pragma once

#include <warptune/detail/measure/workspace.hpp>
#include <warptune/detail/support/hash.hpp>

namespace warptune::detail {

/// A config ready to run. `config` holds the bytes of the user's struct.
struct candidate {
  std::vector<std::max_align_t> config;
  program code;
  std::string name = {};  // for profilers

  subject as_subject() const { return {config.data(), code, nullptr, name}; }
};

inline bool valid_at(const description& problem, const void* config) {
  return problem.valid == nullptr || problem.valid(config, size_values(problem).data());
}

/// Equal for candidates that would do the very same: one machine code, and one shape at each of `problems`.
/// 0 if the code is not known, or if the config also reaches the kernel through its arguments.
inline std::uint64_t launch_identity(std::uint64_t code_hash, std::initializer_list<const description*> problems,
                                     const void* config) {
  hasher all;
  all.add(std::to_string(code_hash));
  for (const description* each : problems) {
    if (each == nullptr) continue;
    if (code_hash == 0 || !each->config_types.empty()) return 0;
    const shape s = each->shape_for(config, size_values(*each).data());
    all.add(fmt::format("{} {} {} {} {} {} {} {}", s.grid.x, s.grid.y, s.grid.z, s.block.x, s.block.y, s.block.z,
                        s.shared_bytes, valid_at(*each, config)));
    if (is_clustered(s) || s.cooperative || follows_device(s)) {
      all.add(fmt::format("{} {} {} {} {} {}", s.cluster.x, s.cluster.y, s.cluster.z, s.cooperative,
                          s.most_blocks_per_sm, s.most_waves));
    }
  }
  return all.value();
}

inline std::string sizes_text(const description& problem) {
  std::vector<std::string> parts;
  parts.reserve(problem.sizes.size());
  for (const size_spec& each : problem.sizes) parts.push_back(fmt::format("{}={}", each.name, each.value));
  return parts.empty() ? "its only problem" : joined(parts, " ");
}

/// The best time so far, or 0. Its anchor shows whether the device has slowed since, which is no candidate's fault.
struct time_to_beat {
  double time_ms = 0;
  double anchor_ms = 0;

  /// Returns whether it is the new best.
  bool take(double time, double anchor) {
    const bool better = time > 0 && (time_ms == 0 || time < time_ms);
    if (better) *this = {time, anchor};
    return better;
  }
  bool take(const outcome& result) { return result.state == status::ok && take(result.time_ms, result.anchor_ms); }
};

using answer_caches = std::array<answer_cache, 2>;  // for the tuned and the ragged sizes

struct session_plan {
  std::function<std::unique_ptr<backend>()> open;
  description tuned;
  std::optional<description> ragged;  // the same problem at sizes that fit no tile
  candidate default_config;           // the default config
  std::string default_text;
  cache_mode cache = cache_mode::warm;
  std::shared_ptr<answer_caches> answers;
};

}  // namespace warptune::detail
