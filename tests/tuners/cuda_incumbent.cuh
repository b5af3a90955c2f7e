// A CUDA kernel, and the heuristic of its project.
#pragma once

#include <warptune/shape.hpp>

namespace cuda_incumbent {

struct config {
  int block = 64;
};

__global__ void number(int* y, int n) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < n) y[i] = i;
}

constexpr warptune::shape shape_of(config c, int n) { return {warptune::tiles(n, c.block), c.block}; }

constexpr config choose(int arch, int n) { return {arch < 80 || n < 1000 ? 32 : 64}; }

}  // namespace cuda_incumbent
