// Three ways to scale an array on the GPU.
#pragma once

#include <warptune/shape.hpp>

struct flat_config {
  int block = 32;
};

struct strided_config {
  int block = 32;
  int blocks = 1;
};

template <class T, int Factor>
constexpr bool valid(strided_config c, int n) {
  return c.blocks <= n * Factor;
}

template <class T, int Factor, int Block>
__global__ void scale_flat(T* y, const T* x, int n) {
  const int i = static_cast<int>(blockIdx.x) * Block + static_cast<int>(threadIdx.x);
  if (i < n) y[i] = Factor * x[i];
}

template <class T, class C>
__global__ void scale_strided(int n, int factor, const T* x, T* y) {
  const int step = static_cast<int>(gridDim.x) * C::value.block;
  for (int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); i < n; i += step)
    y[i] = x[i] * static_cast<T>(factor);
}

template <class T, int Factor>
cudaError_t scale_by_library(T* y, const T* x, int n, cudaStream_t stream) {
  if (n > 0) scale_flat<T, Factor, 16><<<static_cast<unsigned>(warptune::tiles(n, 16)), 16, 0, stream>>>(y, x, n);
  return cudaGetLastError();
}

constexpr warptune::shape flat_shape(flat_config c, int n) { return {warptune::tiles(n, c.block), c.block}; }
constexpr warptune::shape strided_shape(strided_config c) { return {c.blocks, c.block}; }
