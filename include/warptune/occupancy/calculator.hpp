// The occupancy calculator. It is constexpr, so a constraint or a static_assert can use it.
#pragma once

#include <climits>

#include <warptune/occupancy/architecture.hpp>
#include <warptune/shape.hpp>

namespace warptune {

/// What one block of a kernel takes.
struct kernel_needs {
  int block = 0;      ///< threads
  int registers = 0;  ///< for each thread
  std::int64_t static_shared_bytes = 0;
  std::int64_t dynamic_shared_bytes = 0;
  int barriers = 0;
  int carveout_percent = 100;  ///< the share of an SM's shared memory that the kernel prefers

  constexpr std::int64_t shared_bytes() const { return static_shared_bytes + dynamic_shared_bytes; }
};

/// How many blocks each resource alone would let an SM hold; `unlimited` if it sets no limit.
struct block_limits {
  static constexpr int unlimited = INT_MAX;

  int warps = 0;
  int registers = 0;
  int shared_memory = 0;
  int blocks = 0;
  int barriers = 0;
};

struct occupancy {
  int blocks_per_sm = 0;  ///< 0 if the kernel cannot launch
  int warps_per_sm = 0;
  double percent = 0;
  block_limits limits;
  bool needs_opt_in = false;  ///< it takes over 48 KiB of shared memory
  int carveout_bytes = 0;     ///< the smallest setting of an SM's shared memory that holds these blocks
};

/// How a grid falls onto a card. A wave is as many blocks as the card holds at once.
struct waves {
  double count = 0;
  std::int64_t blocks_per_wave = 0;
  std::int64_t tail_blocks = 0;   ///< in the last wave, if that is not full
  double efficiency_percent = 0;  ///< the share of the waves' room that blocks fill
};

namespace detail {

inline constexpr int register_granularity = 8;  // a warp's registers come in units of 256
inline constexpr int sm_partitions = 4;         // each has a quarter of the registers, and a warp lives in one

constexpr int warps_by_registers(int registers) {
  const int allocated = tiles(registers, register_granularity) * register_granularity * architecture::warp_size;
  return architecture::registers_per_sm / sm_partitions / allocated * sm_partitions;
}

constexpr std::int64_t allocated_shared_bytes(const architecture& arch, std::int64_t bytes) {
  const int granularity = arch.number < 80 ? 256 : 128;
  return tiles(bytes + arch.reserved_shared_bytes, granularity) * granularity;
}

/// The smallest split of L1 and shared memory that has `bytes` of the latter.
constexpr int carveout_for(const architecture& arch, std::int64_t bytes) {
  constexpr int settings[] = {0, 8, 16, 32, 64, 100, 132, 164, 196};
  for (const int each : settings) {
    const bool offered = each * 1024 < arch.shared_bytes_per_sm && (arch.number != 75 || each >= 32);
    if (offered && each * 1024 >= bytes) return each * 1024;
  }
  return arch.shared_bytes_per_sm;
}

constexpr int blocks_by_shared_memory(const architecture& arch, const kernel_needs& needs) {
  if (needs.static_shared_bytes > INT_MAX || needs.dynamic_shared_bytes > INT_MAX) return 0;
  const std::int64_t each = allocated_shared_bytes(arch, needs.shared_bytes());
  if (each == 0) return block_limits::unlimited;
  const std::int64_t preferred = std::int64_t{arch.shared_bytes_per_sm} * needs.carveout_percent / 100;
  return static_cast<int>(carveout_for(arch, preferred > each ? preferred : each) / each);
}

// Not constexpr, so that a constant expression which gets here fails with this name in the message.
inline void warptune_does_not_know_this_architecture() {}

}  // namespace detail

/// The occupancy of a kernel that has opted in to as much shared memory as it needs. Needs that make no sense give 0.
constexpr occupancy occupancy_of(const architecture& arch, const kernel_needs& needs) {
  occupancy result;
  if (needs.block <= 0 || needs.registers < 0 || needs.static_shared_bytes < 0 || needs.dynamic_shared_bytes < 0)
    return result;
  const int warps = tiles(needs.block, architecture::warp_size);
  block_limits& limits = result.limits;
  limits.warps = needs.block > architecture::threads_per_block ? 0 : arch.warps_per_sm() / warps;
  // 256 passes as it does in NVIDIA's calculator, though no compiler gives a thread over 255.
  limits.registers = needs.registers == 0    ? block_limits::unlimited
                     : needs.registers > 256 ? 0
                                             : detail::warps_by_registers(needs.registers) / warps;
  limits.shared_memory = detail::blocks_by_shared_memory(arch, needs);
  limits.blocks = arch.blocks_per_sm;
  limits.barriers =
      arch.barriers_per_sm > 0 && needs.barriers > 0 ? arch.barriers_per_sm / needs.barriers : block_limits::unlimited;
  const int all[] = {limits.warps, limits.registers, limits.shared_memory, limits.barriers};
  result.blocks_per_sm = limits.blocks;
  for (const int each : all) result.blocks_per_sm = each < result.blocks_per_sm ? each : result.blocks_per_sm;
  result.warps_per_sm = result.blocks_per_sm * warps;
  result.percent = 100.0 * result.warps_per_sm / arch.warps_per_sm();
  result.needs_opt_in = needs.static_shared_bytes > detail::default_shared_bytes - needs.dynamic_shared_bytes;
  if (result.blocks_per_sm > 0) {
    result.carveout_bytes =
        detail::carveout_for(arch, result.blocks_per_sm * detail::allocated_shared_bytes(arch, needs.shared_bytes()));
  }
  return result;
}

/// The same for an architecture's number. An unknown one is a compile error in a constant expression, and else gives 0.
constexpr occupancy occupancy_of(int arch, const kernel_needs& needs) {
  for (const architecture& each : architectures) {
    if (each.number == arch) return occupancy_of(each, needs);
  }
  detail::warptune_does_not_know_this_architecture();
  return {};
}

constexpr waves waves_of(const occupancy& resident, int sms, std::int64_t grid_blocks) {
  const std::int64_t wave = std::int64_t{resident.blocks_per_sm} * sms;
  if (wave <= 0 || grid_blocks <= 0) return {};
  const double count = static_cast<double>(grid_blocks) / static_cast<double>(wave);
  return {count, wave, grid_blocks % wave, 100 * count / static_cast<double>(tiles(grid_blocks, wave))};
}

}  // namespace warptune
