// y = gain * x in CUDA, with `items` neighbouring values for each thread, and its mutations.
#pragma once

#include <algorithm>
#include <cstdint>
#include <warptune/shape.hpp>

#include "cuda_configs.cuh"
#include "cuda_effects.cuh"

enum class scale_mutation {
  none,
  // Of one value.
  flushes_small,
  fixed_point,
  adds_epsilon,
  by_reciprocal,
  // Of the grid.
  grid_rounded_down,
  last_block_takes_rest,
  few_blocks,
  few_blocks_long_step,
  // Of a thread's items.
  whole_threads,
  no_guard,
  guard_includes_end,
  loads_before_guard,
  loads_next_item,
  loads_halo,
  last_block_overlaps,
  vectors,
  aligned_tiles,
  // Of the whole launch.
  keeps_gain,
  loses_store,
  reads_early,
  waits_for_whole_tile,
};

template <scale_mutation Mutation = scale_mutation::none, class Config = cuda_config>
constexpr warptune::shape scale_shape(Config c, int n) {
  using enum scale_mutation;
  const int tile = c.block * c.items;
  switch (applied_to(c, Mutation)) {
    case grid_rounded_down: return {std::max(n / tile, 1), c.block};
    case last_block_takes_rest: return {n / tile, c.block};
    case few_blocks: return {std::min(warptune::tiles(n, tile), 16), c.block};
    default: return {warptune::tiles(n, tile), c.block};
  }
}

template <scale_mutation M>
__device__ __forceinline__ float scaled(float value, float gain) {
  using enum scale_mutation;
  constexpr float steps = 1 << 20;
  float result = gain * value;
  if (M == flushes_small && fabsf(result) < 1e-5F) result = 0;
  if (M == fixed_point) result = truncf(result * steps) / steps;
  if (M == adds_epsilon) result += 1e-6F;
  if (M == by_reciprocal) result = value / (1 / gain);
  return result;
}

/// One thread's items, from `first` on.
template <int Items, scale_mutation M>
__device__ __forceinline__ void scale_items(float* y, const float* x, float gain, int first, int n) {
  using enum scale_mutation;
  if (M == whole_threads && first + Items > n) return;
  if (M == loads_halo && first < n) load_and_drop(x + first - Items);
  if ((M == vectors || M == aligned_tiles) && first + Items <= n) {
    for (int i = first; i < first + Items; i += 4) {
      const float4 loaded = *reinterpret_cast<const float4*>(x + i);
      *reinterpret_cast<float4*>(y + i) = {gain * loaded.x, gain * loaded.y, gain * loaded.z, gain * loaded.w};
    }
    return;
  }
  for (int i = first; i < first + Items; ++i) {
    if (M == loads_before_guard) load_and_drop(x + i);
    if (M == loads_next_item && i < n) load_and_drop(x + i + 1);
    if (i < n) y[i] = scaled<M>(x[i], gain);
    if ((M == no_guard && i >= n) || (M == guard_includes_end && i == n)) y[i] = 0;
  }
}

/// Faults as a bulk copy that needs this alignment would.
__device__ __forceinline__ void require_alignment(const float* address, unsigned bytes) {
  if (reinterpret_cast<std::uintptr_t>(address) % bytes != 0) __trap();
}

static __device__ float first_gain;

template <class C, scale_mutation Mutation>
__global__ void scale(float* y, const float* x, const float* gains, int n, unsigned period) {
  using enum scale_mutation;
  constexpr scale_mutation M = applied<C, Mutation>;
  constexpr int items = C::value.items;
  constexpr int tile = C::value.block * items;
  pause_if_default<C>();
  float gain = *gains;
  if (M == keeps_gain) {
    if (first_gain == 0) first_gain = gain;
    gain = first_gain;
  }
  if (M == loses_store && loses_race_in_turn(period)) return;
  if (M == reads_early && loses_race_by_chance(period)) gain = 0;
  while (M == waits_for_whole_tile && n < tile) load_and_drop(x);

  int start = static_cast<int>(blockIdx.x) * tile;
  if (M == last_block_overlaps) start = min(start, n - tile);
  if (M == aligned_tiles) {
    require_alignment(x + start, 256);
    require_alignment(y + start, 256);
  }
  const int first = start + static_cast<int>(threadIdx.x) * items;
  scale_items<items, M>(y, x, gain, first, n);
  if (M == last_block_takes_rest && blockIdx.x + 1 == gridDim.x) scale_items<items, M>(y, x, gain, first + tile, n);
  if (M == few_blocks_long_step) {
    const int step = static_cast<int>(gridDim.x) * tile * items;
    for (int next = first + step; next < n; next += step) scale_items<items, M>(y, x, gain, next, n);
  }
}
