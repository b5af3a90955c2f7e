// What the CUDA kernels share: a way to slow the default config, signed indices, and reductions over a warp.
#pragma once

/// Does `work` 16 times, so that any challenger is faster.
template <class Work>
__device__ __forceinline__ void repeated(Work work) {
#pragma unroll 1
  for (int pass = 0; pass < 16; ++pass) {
    work();
    asm volatile("" ::: "memory");
  }
}

__device__ __forceinline__ int thread_x() { return static_cast<int>(threadIdx.x); }
__device__ __forceinline__ int thread_y() { return static_cast<int>(threadIdx.y); }
__device__ __forceinline__ int block_x() { return static_cast<int>(blockIdx.x); }
__device__ __forceinline__ int block_y() { return static_cast<int>(blockIdx.y); }
__device__ __forceinline__ int blocks_x() { return static_cast<int>(gridDim.x); }

__device__ __forceinline__ float warp_sum(float value) {
  for (int distance = 16; distance > 0; distance /= 2) value += __shfl_xor_sync(~0U, value, distance);
  return value;
}

__device__ __forceinline__ float warp_max(float value) {
  for (int distance = 16; distance > 0; distance /= 2) value = fmaxf(value, __shfl_xor_sync(~0U, value, distance));
  return value;
}
