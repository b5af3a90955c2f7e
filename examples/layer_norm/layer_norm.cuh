// A layer norm as many projects have one: C++17, no template, and a block size that is chosen at launch.
#pragma once

#include <warptune/shape.hpp>

/// The sum of `value` over the block, in every thread. `partial` has a float for each warp.
__device__ inline float block_sum(float value, float* partial) {
  for (int step = 16; step > 0; step /= 2) value += __shfl_xor_sync(~0U, value, step);
  __syncthreads();  // the last sum may still be being read
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = value;
  __syncthreads();
  float total = 0;
  for (unsigned warp = 0; warp < blockDim.x / 32; ++warp) total += partial[warp];
  return total;
}

/// Each block takes one row after another, so any grid will do.
static __global__ void layer_norm(float* y, const float* x, const float* gain, const float* bias, int rows,
                                  int columns) {
  extern __shared__ float partial[];
  const auto first = static_cast<int>(threadIdx.x);
  const auto stride = static_cast<int>(blockDim.x);
  for (long row = blockIdx.x; row < rows; row += gridDim.x) {
    const float* in = x + row * columns;
    float sum = 0;
    for (int i = first; i < columns; i += stride) sum += in[i];
    const float mean = block_sum(sum, partial) / static_cast<float>(columns);
    float squares = 0;
    for (int i = first; i < columns; i += stride) squares += (in[i] - mean) * (in[i] - mean);
    const float scale = rsqrtf(block_sum(squares, partial) / static_cast<float>(columns) + 1e-5F);
    for (int i = first; i < columns; i += stride) y[row * columns + i] = (in[i] - mean) * scale * gain[i] + bias[i];
  }
}

struct layer_norm_config {
  int block = 256;
  int blocks_per_sm = 4;
};

constexpr warptune::shape layer_norm_shape(layer_norm_config c, int rows, int /*columns*/) {
  return warptune::shape{rows, c.block, c.block / 32 * 4}.at_most_per_sm(c.blocks_per_sm);
}
