// A candidate is a config with its code. It keeps this form from the evaluator down to the backend.
#pragma once

#include <warptune/detail/measure/backend.hpp>
#include <warptune/detail/measure/problem_sizes.hpp>
#include <warptune/detail/support/hash.hpp>
#include <warptune/error.hpp>

namespace warptune::detail {

struct candidate {
  std::vector<std::max_align_t> config;  // the bytes of the user's struct
  program code;
  std::string name = {};                 // for profilers
  const bound_call* baseline = nullptr;  // runs in place of `code`
};

/// Equal for candidates that would do the very same: one machine code, and one shape at each of `problems`.
/// 0 if the code is not known, or if the config also reaches the kernel through its arguments.
inline std::uint64_t launch_identity(std::uint64_t code_hash, std::initializer_list<const description*> problems,
                                     const void* config) {
  hasher all;
  all.add(std::to_string(code_hash));
  for (const description* each : problems) {
    if (each == nullptr) continue;
    if (code_hash == 0 || !each->call_of(config).config_types.empty()) return 0;
    // Two alternatives may give one kernel different arguments.
    if (!each->alternatives.empty()) all.add(std::to_string(each->alternative_of(config)));
    const shape s = each->shape_for(config, size_values(*each).data());
    all.add(fmt::format("{} {} {} {} {} {} {} {}", s.grid.x, s.grid.y, s.grid.z, s.block.x, s.block.y, s.block.z,
                        s.shared_bytes, valid_at(*each, config)));
    if (is_clustered(s) || s.cooperative || follows_device(s)) {
      all.add(fmt::format("{} {} {} {} {} {}", s.cluster.x, s.cluster.y, s.cluster.z, s.cooperative,
                          s.most_blocks_per_sm, s.most_waves));
    }
    if (s.dependent_launch) all.add("dependent launch");
  }
  return all.value();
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
  bool take(const outcome& result) {
    return result.state == status::ok && result.timed() && take(result.time_ms(), result.anchor_ms);
  }
};

/// Turns whatever a candidate throws into its outcome.
inline outcome guarded(const std::function<outcome()>& work) {
  try {
    return work();
  } catch (const candidate_failure& failure) {
    return failed(failure);
  } catch (const error&) {
    throw;
  } catch (const std::bad_alloc& failure) {
    return failed(status::launch_error, cause_of(failure), false);
  } catch (const std::exception& failure) {
    return failed(status::crash, std::string("threw: ") + failure.what());
  }
}

}  // namespace warptune::detail
