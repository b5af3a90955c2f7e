// Says which of a kernel's problems may be searched together.
#pragma once

#include <warptune/detail/tuning/prebuilding_evaluator.hpp>

namespace warptune::detail {

struct group_limits {
  std::size_t problems = 1;
  double bytes = 0;  // of their buffers

  bool allow(std::size_t count, double buffer_bytes) const {
    return count == 1 || (count <= problems && buffer_bytes <= bytes);
  }
};

/// Problems are searched together where they can share compilers or devices, as many as a device surely has room for.
/// Elsewhere each does better to start from the results of those before it.
inline group_limits group_limits_of(const device_context& on, evaluator& measuring) {
  constexpr double most_bytes = 0x1p31;
  if (on.entry.traits->builds_in_worker)
    return {.problems = problems_together, .bytes = most_building_bytes / most_building_workers};
  if (measuring.compilers() == nullptr && measuring.devices() == 1) return {};
  return {.problems = problems_together, .bytes = most_bytes};
}

}  // namespace warptune::detail
