// The limits of each GPU architecture. The figures are NVIDIA's, from CCCL's arch_traits and cuda_occupancy.h.
#pragma once

#include <cstdint>

namespace warptune {

/// The limits that differ between architectures.
struct architecture {
  int number;  ///< 86 for sm_86
  int threads_per_sm;
  int blocks_per_sm;
  int shared_bytes_per_sm;
  int reserved_shared_bytes;  ///< what the system takes from each block's shared memory
  int barriers_per_sm;        ///< 0 where barriers never limit occupancy

  static constexpr int warp_size = 32;
  static constexpr int threads_per_block = 1024;
  static constexpr int registers_per_sm = 65536;
  static constexpr int registers_per_thread = 255;

  constexpr int warps_per_sm() const { return threads_per_sm / warp_size; }

  /// The most shared memory that one block can opt in to.
  constexpr int shared_bytes_per_block() const { return shared_bytes_per_sm - reserved_shared_bytes; }
};

/// Every architecture that nvcc 13 targets, and sm_70 and sm_101 of nvcc 12.
inline constexpr architecture architectures[] = {
    {70, 2048, 32, 96 * 1024, 0, 0},       {75, 1024, 16, 64 * 1024, 0, 0},       {80, 2048, 32, 164 * 1024, 1024, 0},
    {86, 1536, 16, 100 * 1024, 1024, 0},   {87, 1536, 16, 164 * 1024, 1024, 0},   {88, 1536, 16, 100 * 1024, 1024, 0},
    {89, 1536, 24, 100 * 1024, 1024, 0},   {90, 2048, 32, 228 * 1024, 1024, 64},  {100, 2048, 32, 228 * 1024, 1024, 64},
    {101, 1536, 24, 228 * 1024, 1024, 24}, {103, 2048, 32, 228 * 1024, 1024, 64}, {107, 1024, 16, 228 * 1024, 1024, 16},
    {110, 1536, 24, 228 * 1024, 1024, 24}, {120, 1536, 24, 100 * 1024, 1024, 24}, {121, 1536, 24, 100 * 1024, 1024, 24},
};

namespace detail {

constexpr const architecture* find_architecture(int number) {
  for (const architecture& each : architectures) {
    if (each.number == number) return &each;
  }
  return nullptr;
}

}  // namespace detail
}  // namespace warptune
