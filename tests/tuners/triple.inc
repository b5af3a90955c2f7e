// A CUDA file as other tuners have them: with macros, a helper, a header and a second kernel, all with C linkage.
#include <cuda_runtime.h>

#ifndef FACTOR
#define FACTOR 3
#endif

// For floats, CUDA's own max is the better match.
template <class T>
__device__ T max(T a, T b) {
  return a + b;
}

__device__ inline float scaled(float x) { return max(FACTOR * x, -1.0F); }

extern "C" __global__ void triple(float* y, const float* x, int n) {
  const int first = (blockIdx.x * blockDim.x + threadIdx.x) * ITEMS;
#pragma unroll
  for (int i = 0; i < ITEMS; ++i) {
    if (first + i < n) y[first + i] = scaled(x[first + i]);
  }
}

extern "C" __global__ void triple_first(float* y, const float* x) { *y = scaled(*x); }
