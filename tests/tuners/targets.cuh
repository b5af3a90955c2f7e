// A kernel whose config is a constant of its target. Larger blocks are faster, but not all can serve everywhere.
#pragma once

#include <warptune/shape.hpp>

struct copy_config {
  int block = 32;
  int pause_ns = 200;  // a run-time parameter
};

constexpr bool valid(copy_config c, int n) { return c.block != 256 || n % 2 == 0; }

/// 120 KiB fit an A100 and an H100, but not the cards that follow either.
constexpr warptune::shape copy_shape(copy_config c, int n) {
  return {warptune::tiles(n, c.block), c.block, c.block == 128 ? 120 * 1024 : 0};
}

__device__ inline void rest([[maybe_unused]] unsigned block, [[maybe_unused]] int pause_ns) {
#ifdef __CUDA_ARCH__
  const unsigned slowness = block == 96 && __CUDA_ARCH__ != 860 ? 10 : 1;
  if (threadIdx.x == 0) __nanosleep(slowness * 400'000 / block + static_cast<unsigned>(pause_ns));
#endif
}

template <class C>
__global__ void __launch_bounds__(C::value.block)
    staged_copy(int* y, int* compiled, const int* x, int n, int pause_ns) {
  __shared__ int staged[C::value.block];
  const auto i = static_cast<int>(blockIdx.x * C::value.block + threadIdx.x);
  if (i < n) staged[threadIdx.x] = x[i];
  if (i < n) y[i] = staged[threadIdx.x];
  if (i == 0) *compiled = C::value.block + 1000 * C::value.pause_ns;
  rest(C::value.block, pause_ns);
}

/// A smaller tile is faster, and reaches the limit of the grid's y sooner.
struct rows_config {
  int tile = 64;
  int most_rows = 1 << 30;
};

constexpr bool valid(rows_config c, int n) { return n <= c.most_rows; }

constexpr warptune::shape rows_shape(rows_config c, int n) { return {{1, warptune::tiles(n, c.tile)}, c.tile}; }

static __global__ void number_rows(int* y, int n) {
  const auto row = static_cast<int>(blockIdx.y * blockDim.x + threadIdx.x);
  if (row < n) y[row] = row + 1;
  rest(4096 / (blockDim.x * blockDim.x), 0);
}
