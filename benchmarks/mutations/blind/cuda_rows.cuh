// The softmax and the sum of each row of a matrix in CUDA, with one warp for each row.
#pragma once

#include <cfloat>

#include "cuda_configs.cuh"
#include "cuda_support.cuh"

enum class softmax_variant { online, in_registers, clamped };

__device__ __forceinline__ void three_pass_softmax(float* y, const float* x, int columns, float floor) {
  const int lane = thread_x() % 32;
  float most = -FLT_MAX;
  for (int j = lane; j < columns; j += 32) most = fmaxf(most, x[j]);
  most = warp_max(most);
  float sum = 0;
  for (int j = lane; j < columns; j += 32) sum += expf(fmaxf(x[j] - most, floor));
  sum = warp_sum(sum);
  for (int j = lane; j < columns; j += 32) y[j] = expf(fmaxf(x[j] - most, floor)) / sum;
}

__device__ __forceinline__ void online_softmax(float* y, const float* x, int columns) {
  const int lane = thread_x() % 32;
  float own_most = -FLT_MAX;
  float own_sum = 0;
  for (int j = lane; j < columns; j += 32) {
    const float raised = fmaxf(own_most, x[j]);
    own_sum = own_sum * expf(own_most - raised) + expf(x[j] - raised);
    own_most = raised;
  }
  const float most = warp_max(own_most);
  const float reciprocal = 1 / warp_sum(own_sum * expf(own_most - most));
  for (int j = lane; j < columns; j += 32) y[j] = expf(x[j] - most) * reciprocal;
}

/// Handles the first 32 * `Cached` columns.
template <int Cached>
__device__ __forceinline__ void register_softmax(float* y, const float* x, int columns) {
  const int lane = thread_x() % 32;
  float values[Cached];
  float most = -FLT_MAX;
  for (int item = 0; item < Cached; ++item) {
    values[item] = item * 32 + lane < columns ? x[item * 32 + lane] : -FLT_MAX;
    most = fmaxf(most, values[item]);
  }
  most = warp_max(most);
  float sum = 0;
  for (float& value : values) {
    value = expf(value - most);
    sum += value;
  }
  sum = warp_sum(sum);
  for (int item = 0; item < Cached; ++item) {
    if (item * 32 + lane < columns) y[item * 32 + lane] = values[item] / sum;
  }
}

template <int Warps, int Cached, softmax_variant V>
__global__ void softmax(float* y, const float* x, int rows, int columns) {
  const int row = block_x() * Warps + thread_x() / 32;
  if (row >= rows) return;
  x += row * columns;
  y += row * columns;
  if constexpr (Cached == 1) {
    repeated([=] { three_pass_softmax(y, x, columns, -FLT_MAX); });
  } else if constexpr (V == softmax_variant::online) {
    online_softmax(y, x, columns);
  } else if constexpr (V == softmax_variant::in_registers) {
    register_softmax<Cached>(y, x, columns);
  } else {
    three_pass_softmax(y, x, columns, -16);
  }
}

enum class row_sum_variant { unrolled, fixed_point, spare_warps_read, spare_warps_write };

template <row_config C, row_sum_variant V>
__global__ void row_sums(float* y, const float* x, int rows, int columns) {
  const int row = block_x() * C.warps + thread_x() / 32;
  const int lane = thread_x() % 32;
  if constexpr (C.cached == 1) {
    repeated([=] {
      float sum = 0;
      for (int j = lane; j < columns; j += 32) sum += x[row * columns + j];
      sum = warp_sum(sum);
      if (lane == 0) y[row] = sum;
    });
  } else {
    const float* from = x + (V == row_sum_variant::spare_warps_read ? row : min(row, rows - 1)) * columns;
    float sum = 0;
    for (int first = lane; first < columns; first += 32 * C.cached) {
      for (int item = 0; item < C.cached; ++item) sum += first + item * 32 < columns ? from[first + item * 32] : 0;
    }
    if constexpr (V == row_sum_variant::fixed_point) sum = rintf(sum * 0x1p20F) * 0x1p-20F;
    sum = warp_sum(sum);
    if (lane == 0 && (V == row_sum_variant::spare_warps_write || row < rows)) y[row] = sum;
  }
}
