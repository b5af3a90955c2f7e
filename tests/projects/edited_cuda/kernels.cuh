// A kernel that is launched by its shape, one behind a launcher, and one whose arguments are computed.
#pragma once

#include <cstdio>

#include <warptune/shape.hpp>

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ == 900
#include "hopper.cuh"
#else
constexpr float hopper_bias = 0;
#endif

#define CHECKED(call) reported(call, __FILE__, __LINE__)

inline cudaError_t reported(cudaError_t status, const char* file, int line) {
  if (status != cudaSuccess) std::fprintf(stderr, "%s:%d: error %d\n", file, line, status);
  return status;
}

inline int unrelated() { return 1; }

int blocks_for(int n, int block);

struct tile_config {
  int block = 32;
  int items = 1;
};

__constant__ const float weights[4] = {1, 2, 3, 4};

__device__ inline float gain_of(float value) { return 3.0F * value; }

template <int Block, int Items>
__global__ void __launch_bounds__(Block) weigh(float* y, const float* x, float offset, int n) {
  for (int item = 0; item < Items; ++item) {
    const int place = static_cast<int>(blockIdx.x * Block * Items + threadIdx.x) + item * Block;
    if (place < n) y[place] = gain_of(x[place]) * weights[place % 4] + offset + hopper_bias;
  }
}

constexpr warptune::shape tile_shape(tile_config c, int n) { return {warptune::tiles(n, c.block * c.items), c.block}; }

template <int Items>
__global__ void reverse(float* y, const float* x, int n) {
  const int step = static_cast<int>(gridDim.x * blockDim.x);
#pragma unroll Items
  for (int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); i < n; i += step) y[i] = x[n - 1 - i];
}

template <int Block, int Items>
cudaError_t launch_reverse(float* y, const float* x, int n, cudaStream_t stream) {
  reverse<Items><<<blocks_for(n, Block * Items), Block, 0, stream>>>(y, x, n);
  return CHECKED(cudaGetLastError());
}

struct shift_view {
  const float* x;
  float divisor;
};

template <int Items>
__global__ void shift(float* y, shift_view from, int n) {
  for (int item = 0; item < Items; ++item) {
    const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x) * Items + item;
    if (i < n) y[i] = from.x[i] / from.divisor + SHIFT_STEP;
  }
}

constexpr warptune::shape shift_shape(tile_config c, int n) {
  const int each = c.block * c.items;
  return {warptune::tiles(n, each), c.block};
}
