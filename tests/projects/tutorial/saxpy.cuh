#pragma once

template <int Block, int Items>
__global__ void saxpy(float* y, const float* x, float a, int n) {
  const int first = static_cast<int>(blockIdx.x * Block * Items + threadIdx.x);
  for (int item = 0; item < Items; ++item) {
    const int i = first + item * Block;
    if (i < n) y[i] += a * x[i];
  }
}

#include <warptune/shape.hpp>

struct saxpy_config {
  int block = 256;
  int items = 1;
};

constexpr warptune::shape saxpy_shape(saxpy_config c, int n) {
  return {warptune::tiles(n, c.block * c.items), c.block};
}
