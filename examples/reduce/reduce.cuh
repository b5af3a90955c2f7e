// A sum in two passes: each block adds up its share, and one block adds up the blocks.
#pragma once

#include <algorithm>
#include <cub/block/block_reduce.cuh>

#include <warptune/shape.hpp>

enum class block_sum { shuffles, raking };

struct reduce_config {
  int block = 256;
  int items = 4;
  int most_blocks = 1024;
  block_sum method = block_sum::shuffles;
};

template <int Block, int Items, block_sum Method>
__global__ void __launch_bounds__(Block) sum_shares(float* shares, const float* x, int n) {
  constexpr auto algorithm = Method == block_sum::raking ? cub::BLOCK_REDUCE_RAKING : cub::BLOCK_REDUCE_WARP_REDUCTIONS;
  using block_reduce = cub::BlockReduce<float, Block, algorithm>;
  __shared__ typename block_reduce::TempStorage storage;
  float sum = 0;
  for (long first = long{blockIdx.x} * Block * Items + threadIdx.x; first < n;
       first += long{gridDim.x} * Block * Items) {
#pragma unroll
    for (int item = 0; item < Items; ++item) {
      const long i = first + long{item} * Block;
      if (i < n) sum += x[i];
    }
  }
  sum = block_reduce(storage).Sum(sum);
  if (threadIdx.x == 0) shares[blockIdx.x] = sum;
}

/// How many floats of scratch memory `reduce` needs.
constexpr int reduce_shares(reduce_config c, int n) {
  return std::clamp(warptune::tiles(n, c.block * c.items), 1, c.most_blocks);
}

template <reduce_config C>
cudaError_t reduce(float* total, float* shares, const float* x, int n, cudaStream_t stream) {
  const int blocks = reduce_shares(C, n);
  sum_shares<C.block, C.items, C.method><<<blocks, C.block, 0, stream>>>(blocks == 1 ? total : shares, x, n);
  if (blocks > 1) sum_shares<C.block, C.items, C.method><<<1, C.block, 0, stream>>>(total, shares, blocks);
  return cudaGetLastError();
}
