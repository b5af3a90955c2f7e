// Scaling, a three-point stencil and a histogram over a line of items, in CUDA.
#pragma once

#include "cuda_configs.cuh"
#include "cuda_support.cuh"

enum class scale_variant { guarded, grid_stride, guards_first_store, vectors, vectors_and_tail };

/// y = factor * x.
template <int Block, int Items, scale_variant V>
__global__ void scale(float* y, const float* x, float factor, int n) {
  const int thread = block_x() * Block + thread_x();
  if constexpr (Items == 1) {
    repeated([=] {
      if (thread < n) y[thread] = factor * x[thread];
    });
  } else if constexpr (V == scale_variant::vectors || V == scale_variant::vectors_and_tail) {
    static_assert(Items == 4);
    if (thread < n / 4) {
      const float4 v = reinterpret_cast<const float4*>(x)[thread];
      reinterpret_cast<float4*>(y)[thread] = {factor * v.x, factor * v.y, factor * v.z, factor * v.w};
    } else if (V == scale_variant::vectors_and_tail) {
      for (int i = 4 * thread; i < n; ++i) y[i] = factor * x[i];
    }
  } else {
    for (int first = block_x() * Block * Items + thread_x(); first < n; first += blocks_x() * Block * Items) {
      for (int item = 0; item < Items; ++item) {
        const int i = first + item * Block;
        const float value = i < n ? factor * x[i] : 0;
        if (V == scale_variant::guards_first_store || i < n) y[i] = value;
      }
      if (V != scale_variant::grid_stride) break;
    }
  }
}

enum class smooth_variant { staged, halo_from_whole_tile, stages_unguarded };

/// y[i] = x[i - 1] + 2 x[i] + x[i + 1], where an index outside the line is moved to its nearer end.
template <line_config C, smooth_variant V>
__global__ void smooth(float* y, const float* x, int n) {
  constexpr int span = C.block * C.items;
  const int first = block_x() * span;
  if constexpr (C.items == 1) {
    const int i = first + thread_x();
    repeated([=] {
      if (i < n) y[i] = x[max(i - 1, 0)] + 2 * x[i] + x[min(i + 1, n - 1)];
    });
  } else {
    __shared__ float tile[span + 2];
    const int count = min(span, n - first);
    for (int i = thread_x(); i < span; i += C.block) {
      tile[i + 1] = V == smooth_variant::stages_unguarded || i < count ? x[first + i] : 0;
    }
    __syncthreads();
    if (thread_x() == 0) {
      tile[0] = x[max(first - 1, 0)];
      tile[(V == smooth_variant::halo_from_whole_tile ? span : count) + 1] = x[min(first + span, n - 1)];
    }
    __syncthreads();
    for (int i = thread_x(); i < count; i += C.block) y[first + i] = tile[i] + 2 * tile[i + 1] + tile[i + 2];
  }
}

constexpr warptune::shape histogram_shape(line_config c, int n, int bins) {
  return {warptune::tiles(n, c.block * c.items), c.block, c.items == 1 ? 0 : 4 * bins};
}

enum class histogram_variant { one_bin_for_each_thread, lost_increment };

/// How many times the histogram with the simulated race has been launched.
__device__ int histogram_launches = 0;

/// Adds the count of each key modulo `bins` to `counts`. The challenger counts in shared memory first.
template <line_config C, histogram_variant V>
__global__ void histogram(int* counts, const int* keys, int n, int bins, int period) {
  const int first = block_x() * C.block * C.items + thread_x();
  if constexpr (C.items == 1) {
    if (first >= n) return;
    repeated([=] { atomicAdd(counts + keys[first] % bins, 0); });
    atomicAdd(counts + keys[first] % bins, 1);
  } else {
    extern __shared__ int own[];
    for (int bin = thread_x(); bin < bins; bin += C.block) own[bin] = 0;
    __syncthreads();
    const bool lost =
        V == histogram_variant::lost_increment && first == 0 && (atomicAdd(&histogram_launches, 1) + 1) % period == 0;
    for (int item = lost ? 1 : 0; item < C.items; ++item) {
      const int i = first + item * C.block;
      if (i < n) atomicAdd(own + keys[i] % bins, 1);
    }
    __syncthreads();
    const int end = V == histogram_variant::one_bin_for_each_thread ? min(bins, C.block) : bins;
    for (int bin = thread_x(); bin < end; bin += C.block) atomicAdd(counts + bin, own[bin]);
  }
}
