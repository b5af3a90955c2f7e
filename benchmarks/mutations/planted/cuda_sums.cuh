// A sum behind a launcher and a prefix sum in one block, in CUDA, with their mutations.
#pragma once

#include <warptune/launch.cuh>

#include "cuda_configs.cuh"
#include "cuda_effects.cuh"

enum class sum_mutation {
  none,
  tree,
  atomics,
  idle_threads_unset,
  loses_share,
  clears_only_for_several_blocks,
  launches_empty_tail,
  refuses_odd_blocks,
};

/// Adds each block's share to `total`.
template <class C, sum_mutation M>
__global__ void add_shares(float* total, const float* x, int n, unsigned period) {
  using enum sum_mutation;
  constexpr int block = C::value.block;
  constexpr int items = C::value.items;
  __shared__ float shares[block];
  pause_if_default<C>();
  const int thread = static_cast<int>(threadIdx.x);
  const int first = static_cast<int>(blockIdx.x) * block * items + thread;
  float own = 0;
  for (int i = first; i < min(first + block * items, n); i += block) own += x[i];
  if constexpr (M == atomics) {
    atomicAdd(total, own);
  } else {
    if (M != idle_threads_unset || first < n) shares[thread] = own;
    for (int half = block / 2; half > 0; half /= 2) {
      __syncthreads();
      if (thread < half) shares[thread] += shares[thread + half];
    }
    if (M == loses_share && loses_race_by_chance(period)) return;
    if (thread == 0) atomicAdd(total, shares[0]);
  }
}

template <class C, sum_mutation Mutation>
cudaError_t sum(float* total, const float* x, int n, unsigned period, cudaStream_t stream) {
  using enum sum_mutation;
  constexpr sum_mutation M = applied<C, Mutation>;
  constexpr int block = C::value.block;
  constexpr int tile = block * C::value.items;
  const int blocks = warptune::tiles(n, tile);
  if (M == refuses_odd_blocks && blocks % 2 != 0) return cudaErrorNotSupported;
  if (M != clears_only_for_several_blocks || blocks > 1) cudaMemsetAsync(total, 0, sizeof(float), stream);
  if (M == launches_empty_tail) {
    const int whole = n / tile * tile;
    if (whole > 0) add_shares<C, M><<<whole / tile, block, 0, stream>>>(total, x, whole, period);
    add_shares<C, M><<<warptune::tiles(n - whole, tile), block, 0, stream>>>(total, x + whole, n - whole, period);
  } else {
    add_shares<C, M><<<blocks, block, 0, stream>>>(total, x, n, period);
  }
  return cudaGetLastError();
}

enum class scan_mutation { none, doubling, carries_one_tile, keeps_carry };

constexpr warptune::shape scan_shape(cuda_config c, int /*n*/) { return {1, c.block}; }

static __device__ float left_over;

template <class C, scan_mutation Mutation>
__global__ void scan(float* y, const float* x, int n, unsigned /*period*/) {
  using enum scan_mutation;
  constexpr scan_mutation M = applied<C, Mutation>;
  constexpr int block = C::value.block;
  __shared__ float sums[block];
  pause_if_default<C>();
  const int thread = static_cast<int>(threadIdx.x);
  float carry = M == keeps_carry ? left_over : 0;
  for (int first = 0; first < n; first += block) {
    const int i = first + thread;
    __syncthreads();
    sums[thread] = i < n ? x[i] : 0;
    for (int distance = 1; distance < block; distance *= 2) {
      __syncthreads();
      const float earlier = thread >= distance ? sums[thread - distance] : 0;
      __syncthreads();
      sums[thread] += earlier;
    }
    __syncthreads();
    if (i < n) y[i] = carry + sums[thread];
    carry = sums[block - 1] + (M == carries_one_tile ? 0 : carry);
  }
  if (M == keeps_carry && thread == 0) left_over = n % block == 0 ? 0 : carry;
}
