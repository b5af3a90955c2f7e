// A transpose and a matrix product in CUDA, with square tiles in shared memory.
#pragma once

#include "cuda_configs.cuh"
#include "cuda_support.cuh"

enum class transpose_variant { padded, stride_of_input, diagonal_order };

template <tile_config C, transpose_variant V>
__global__ void transpose(float* y, const float* x, int rows, int columns) {
  int top = block_y() * C.tile;
  int left = block_x() * C.tile;
  if constexpr (!C.staged) {
    const int i = top + thread_y();
    const int j = left + thread_x();
    repeated([=] {
      if (i < rows && j < columns) y[j * rows + i] = x[i * columns + j];
    });
  } else {
    if constexpr (V == transpose_variant::diagonal_order) {
      top = block_x() * C.tile;
      left = (block_x() + block_y()) % blocks_x() * C.tile;
    }
    __shared__ float tile[C.tile][C.tile + 1];
    if (top + thread_y() < rows && left + thread_x() < columns) {
      tile[thread_y()][thread_x()] = x[(top + thread_y()) * columns + left + thread_x()];
    }
    __syncthreads();
    const int stride = V == transpose_variant::stride_of_input ? columns : rows;
    if (top + thread_x() < rows && left + thread_y() < columns) {
      y[(left + thread_y()) * stride + top + thread_x()] = tile[thread_x()][thread_y()];
    }
  }
}

enum class gemm_variant { staged, whole_depth_tiles, old_tile_kept, column_guard_by_m };

/// C = A * B.
template <tile_config C, gemm_variant V>
__global__ void gemm(float* c, const float* a, const float* b, int m, int n, int k) {
  const int i = block_y() * C.tile + thread_y();
  const int j = block_x() * C.tile + thread_x();
  if constexpr (!C.staged) {
    if (i >= m || j >= n) return;
    repeated([=] {
      float sum = 0;
      for (int step = 0; step < k; ++step) sum += a[i * k + step] * b[step * n + j];
      c[i * n + j] = sum;
    });
  } else {
    __shared__ float left[C.tile][C.tile];
    __shared__ float right[C.tile][C.tile];
    const int end = V == gemm_variant::whole_depth_tiles ? k / C.tile * C.tile : k;
    const int breadth = V == gemm_variant::column_guard_by_m ? min(m, n) : n;
    float sum = 0;
    for (int first = 0; first < end; first += C.tile) {
      const bool in_a = i < m && first + thread_x() < k;
      const bool in_b = j < breadth && first + thread_y() < k;
      constexpr bool pads = V != gemm_variant::old_tile_kept;
      if (in_a || pads) left[thread_y()][thread_x()] = in_a ? a[i * k + first + thread_x()] : 0;
      if (in_b || pads) right[thread_y()][thread_x()] = in_b ? b[(first + thread_y()) * n + j] : 0;
      __syncthreads();
      float share = 0;
      for (int step = 0; step < C.tile; ++step) share += left[thread_y()][step] * right[step][thread_x()];
      sum += share;
      __syncthreads();
    }
    if (i < m && j < n) c[i * n + j] = sum;
  }
}
