// y = factor * x, with a tunable block size and number of items for each thread.
#pragma once

#include <warptune/shape.hpp>

struct scale_config {
  int block = 256;
  int items = 1;
};

template <scale_config C>
__global__ void __launch_bounds__(C.block) scale(float* y, const float* x, float factor, int n) {
  const int first = static_cast<int>(blockIdx.x * C.block * C.items + threadIdx.x);
#pragma unroll
  for (int item = 0; item < C.items; ++item) {
    const int i = first + item * C.block;
    if (i < n) y[i] = factor * x[i];
  }
}

constexpr warptune::shape scale_shape(scale_config c, int n) {
  return {warptune::tiles(n, c.block * c.items), c.block};
}
