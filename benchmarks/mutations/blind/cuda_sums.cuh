// Sums of a line of floats in CUDA, as single kernels and as launchers of two passes.
#pragma once

#include "cuda_configs.cuh"
#include "cuda_support.cuh"

/// The sum of this thread's items of its block's tile.
template <int Block, int Items>
__device__ __forceinline__ float thread_share(const float* x, int n) {
  float sum = 0;
  for (int item = 0; item < Items; ++item) {
    const int i = (block_x() * Items + item) * Block + thread_x();
    if (i < n) sum += x[i];
  }
  return sum;
}

/// The sum of `value` over the block, by a tree in shared memory. A thread that is not `present` fills no slot.
template <int Block>
__device__ __forceinline__ float tree_sum(float value, bool present = true) {
  __shared__ float slots[Block];
  if (present) slots[thread_x()] = value;
  __syncthreads();
  for (int half = Block / 2; half > 0; half /= 2) {
    if (thread_x() < half) slots[thread_x()] += slots[thread_x() + half];
    __syncthreads();
  }
  return slots[0];
}

/// The default config's sum of its block's tile.
template <int Block>
__device__ __forceinline__ float slow_share(const float* x, int n) {
  float sum = 0;
  repeated([&] {
    sum = tree_sum<Block>(thread_share<Block, 1>(x, n));
    __syncthreads();
  });
  return sum;
}

enum class sum_variant { shuffles, idle_slots_unset };

/// Adds the sum of `x` to `total`.
template <line_config C, sum_variant V>
__global__ void atomic_sum(float* total, const float* x, int n) {
  if constexpr (C.items == 1) {
    const float share = slow_share<C.block>(x, n);
    if (thread_x() == 0) atomicAdd(total, share);
  } else if constexpr (V == sum_variant::shuffles) {
    const float share = warp_sum(thread_share<C.block, C.items>(x, n));
    if (thread_x() % 32 == 0) atomicAdd(total, share);
  } else {
    const bool present = block_x() * C.block * C.items + thread_x() < n;
    const float share = tree_sum<C.block>(thread_share<C.block, C.items>(x, n), present);
    if (thread_x() == 0) atomicAdd(total, share);
  }
}

template <int Block, int Items>
__global__ void write_shares(float* shares, const float* x, int n) {
  float share = 0;
  if constexpr (Items == 1) {
    share = slow_share<Block>(x, n);
  } else {
    share = tree_sum<Block>(thread_share<Block, Items>(x, n));
  }
  if (thread_x() == 0) shares[block_x()] = share;
}

/// One warp adds `count` shares, of which each lane reads `Width` at a time.
template <int Width>
__global__ void add_shares(float* total, const float* shares, int count) {
  float sum = 0;
  for (int first = thread_x() * Width; first < count; first += 32 * Width) {
    for (int i = first; i < first + Width; ++i) sum += shares[i];
  }
  sum = warp_sum(sum);
  if (thread_x() == 0) *total = sum;
}

/// How many floats of scratch memory `two_pass_sum` needs.
constexpr int share_count(line_config c, int n) { return (warptune::tiles(n, c.block * c.items) + 3) / 4 * 4; }

enum class pass_variant { right, padding_unset, early_second_pass, grid_kept };

template <line_config C, pass_variant V>
cudaError_t two_pass_sum(float* total, float* shares, const float* x, int n, int period, cudaStream_t stream) {
  constexpr bool challenger = C.items > 1;
  int blocks = warptune::tiles(n, C.block * C.items);
  if constexpr (challenger && V == pass_variant::grid_kept) {
    static const int first_blocks = blocks;
    blocks = std::min(blocks, first_blocks);
  }
  write_shares<C.block, C.items><<<blocks, C.block, 0, stream>>>(shares, x, n);
  if constexpr (challenger && V == pass_variant::early_second_pass) {
    static int calls = 0;
    calls = (calls + 1) % period;
    if (calls == 0) --blocks;
  }
  constexpr int width = challenger && V == pass_variant::padding_unset ? 4 : 1;
  add_shares<width><<<1, 32, 0, stream>>>(total, shares, blocks);
  return cudaGetLastError();
}
