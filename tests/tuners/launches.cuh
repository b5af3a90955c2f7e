// Kernels that need clusters or a cooperative launch, and one with wgmma. They are built for sm_90a.
#pragma once

#include <cooperative_groups.h>

#include <warptune/shape.hpp>

struct cluster_config {
  int cluster = 1;
};

inline constexpr int passing_blocks = 48;

/// Copies `x`, but each block's values reach it through the shared memory of its neighbour in the cluster.
__device__ inline void pass_through_neighbour([[maybe_unused]] int* y, [[maybe_unused]] const int* x) {
#if __CUDA_ARCH__ >= 900
  __shared__ int staged[32];
  const auto cluster = cooperative_groups::this_cluster();
  const unsigned rank = cluster.block_rank();
  const unsigned size = cluster.num_blocks();
  staged[threadIdx.x] = x[(blockIdx.x - rank + (rank + 1) % size) * 32 + threadIdx.x];
  cluster.sync();
  y[blockIdx.x * 32 + threadIdx.x] = *cluster.map_shared_rank(&staged[threadIdx.x], (rank + size - 1) % size);
  cluster.sync();
#endif
}

static __global__ void pass_on(int* y, const int* x) { pass_through_neighbour(y, x); }

#ifdef __NVCC__
static __global__ void __cluster_dims__(2, 1, 1) pass_in_pairs(int* y, const int* x) { pass_through_neighbour(y, x); }
#else
static __global__ void pass_in_pairs(int* y, const int* x) { pass_through_neighbour(y, x); }
#endif

constexpr warptune::shape passing_shape(cluster_config c) {
  return warptune::shape{passing_blocks, 32}.in_clusters_of(c.cluster);
}

struct grid_config {
  int blocks = 2;
  int waves = 0;
};

/// Adds the sum of all values to each. No block may read the sum before every block has added its share.
static __global__ void add_total(int* y, int* total, const int* x, int n) {
  const auto first = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  const auto stride = static_cast<int>(gridDim.x * blockDim.x);
  for (int i = first; i < n; i += stride) atomicAdd(total, x[i]);
  cooperative_groups::this_grid().sync();
  for (int i = first; i < n; i += stride) y[i] = x[i] + *total;
}

constexpr warptune::shape total_shape(grid_config c) {
  return warptune::shape{c.blocks, 32, 32 * 1024}.cooperatively().at_most_waves(c.waves);
}

struct product_config {
  int steps = 1;
};

template <int Steps>
__global__ void __launch_bounds__(128) warpgroup_product(float* y, unsigned long long a, unsigned long long b) {
  float d[4] = {};
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
  for (int step = 0; step < Steps; ++step) {
    asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %5, 1, 1, 1, 0, 0;"
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
                 : "l"(a + step), "l"(b + step));
  }
  asm volatile("wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 0;" ::: "memory");
  y[threadIdx.x] = d[0] + d[1] + d[2] + d[3];
}

template <product_config C>
cudaError_t product(float* y, cudaStream_t stream) {
  warpgroup_product<C.steps><<<1, 128, 0, stream>>>(y, 0, 0);
  return cudaGetLastError();
}
