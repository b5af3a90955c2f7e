// What a compiled kernel allows its launches on each architecture, also on those that are not at hand.
#pragma once

#include <map>
#include <span>
#include <vector>

#include <warptune/detail/binary/resources.hpp>
#include <warptune/detail/occupancy/shape_limits.hpp>
#include <warptune/occupancy/architecture.hpp>

namespace warptune::detail {

/// Each quarter of an SM holds whole warps, whose registers come in eights.
constexpr int most_threads_with(int registers) {
  const int for_a_warp = tiles(std::max(registers, 1), 8) * 8 * architecture::warp_size;
  return std::min(architecture::registers_per_sm / 4 / for_a_warp * 4 * architecture::warp_size,
                  architecture::threads_per_block);
}

struct kernel_limits {
  std::int64_t static_shared_bytes = 0;
  extent fixed_cluster = {0, 0, 0};
  std::map<int, int> threads = {};  // by the architectures whose machine code is known
  int threads_elsewhere = 0;

  /// An architecture that warptune does not know has what all have.
  launch_limits on(int arch) const {
    const architecture* known = find_architecture(arch);
    const std::int64_t shared = known != nullptr ? known->shared_bytes_per_block() : default_shared_bytes;
    return {threads.contains(arch) ? threads.at(arch) : threads_elsewhere, shared - static_shared_bytes,
            arch >= 90 ? portable_cluster_blocks : 1};
  }
};

/// From one kernel's machine code for at least one architecture. A launch bound binds the compiler for every other one
/// too. Without it, the compiler may take a quarter more registers there.
inline kernel_limits limits_of(std::span<const kernel_resources> builds) {
  kernel_limits made{.fixed_cluster = builds.front().fixed_cluster,
                     .threads_elsewhere = architecture::threads_per_block};
  for (const kernel_resources& each : builds) {
    const bool is_bound = each.launch_bound > 0;
    made.static_shared_bytes = std::max(made.static_shared_bytes, each.shared_bytes);
    made.threads.emplace(each.arch,
                         std::min(most_threads_with(each.registers), is_bound ? each.launch_bound : INT32_MAX));
    const int registers = std::min(each.registers * 5 / 4, architecture::registers_per_thread);
    made.threads_elsewhere =
        std::min(made.threads_elsewhere, is_bound ? made.threads.at(each.arch) : most_threads_with(registers));
  }
  return made;
}

struct kernel_launch {
  shape size;
  kernel_limits limits;

  /// On every device of the architecture, however few SMs it has.
  bool is_sure_on(int arch) const {
    shape whole = size;
    if (!adopt_cluster(whole, limits.fixed_cluster).empty()) return false;
    const bool always_resident =
        whole.most_waves == 1 && whole.grid.y == 1 && whole.grid.z == 1 && !is_clustered(whole);
    if (always_resident) whole.cooperative = false;
    return is_within(whole, limits.on(arch));
  }
};

}  // namespace warptune::detail
