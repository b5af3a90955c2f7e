// The register caps that are worth trying. A cap just under a cliff costs registers and gains no occupancy.
#pragma once

#include <warptune/occupancy/calculator.hpp>
#include <warptune/space/param.hpp>

namespace warptune {

/// Whether `registers` is the most with which blocks of this size keep their occupancy.
constexpr bool is_register_cliff(int arch, int block, int registers) {
  const auto blocks = [&](int cap) { return occupancy_of(arch, {.block = block, .registers = cap}).blocks_per_sm; };
  return blocks(registers) > 0 &&
         (registers == architecture::registers_per_thread || blocks(registers + 1) < blocks(registers));
}

/// Values for `param`: every cap up to `most` that is a cliff for some block size.
constexpr detail::value_list<16> register_cliffs(int arch, int most = architecture::registers_per_thread) {
  detail::value_list<16> caps{{}, 0};
  for (int step = 32; step <= 256; step += detail::register_granularity) {
    const int cap = step == 256 ? architecture::registers_per_thread : step;
    // Blocks of four warps see every cliff, as long as the limit on blocks lets them fill an SM.
    if (cap <= most && is_register_cliff(arch, 128, cap)) caps.values[caps.count++] = cap;
  }
  return caps;
}

}  // namespace warptune
