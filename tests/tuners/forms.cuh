// Forms that real kernels have: overloads, quantised blocks that hold a __half2, and a dependent launch.
#pragma once

#include <cuda_fp16.h>

#include <warptune/shape.hpp>

struct block_config {
  int block = 32;
};

constexpr warptune::shape block_shape(block_config c, int n) { return {warptune::tiles(n, c.block), c.block}; }

__device__ inline int own_index() { return static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); }

template <int Block, class T>
__global__ void __launch_bounds__(Block) fill(T* y, int n) {
  if (own_index() < n) y[own_index()] = 1;
}

template <int Block, class T>
__global__ void __launch_bounds__(Block) fill(T* y, T value, int n) {
  if (own_index() < n) y[own_index()] = value;
}

template <int Block, class T>
constexpr void (*fill_with_ones)(T*, int) = fill<Block, T>;

struct quantised {
  __half2 scales;
  signed char values[6];
};

/// The union leaves it with no copy constructor.
struct rescaled {
  union {
    __half2 scales;
    unsigned bits;
  };
  int first;
};

static __constant__ quantised offsets[1];

// NOLINTNEXTLINE(performance-unnecessary-value-param): a kernel takes no reference
static __global__ void rescale(rescaled* y, rescaled* staged, const quantised* x, const rescaled* more, quantised bias,
                               int n) {
  const int i = own_index();
  if (i >= n) return;
  staged[i].scales = x[i].scales;
  y[i].scales = staged[i].scales;
  y[i].first = x[i].values[0] + more[i].first + offsets[0].values[0] + bias.values[0];
}

struct chain_config {
  bool overlaps = false;
};

static __global__ void increment(int* y, const int* x, int n) {
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
  cudaGridDependencySynchronize();
#endif
  if (own_index() < n) y[own_index()] = x[own_index()] + 1;
}

constexpr warptune::shape increment_shape(chain_config c, int n) {
  return warptune::shape{warptune::tiles(n, 64), 64}.as_dependent_launch(c.overlaps);
}
