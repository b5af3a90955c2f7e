// C = A * B for row-major floats, tiled through shared memory and registers. It takes any sizes.
#pragma once

#include <warptune/shape.hpp>

struct gemm_config {
  int block_m = 64;  // the tile of C that a block computes
  int block_n = 64;
  int block_k = 16;  // the depth that it stages at once
  int thread_m = 4;  // the tile that a thread computes
  int thread_n = 4;
  int vector = 4;  // adjacent columns of a thread, which it reads in one load
  int pad = 4;     // floats after each staged row of A, against bank conflicts
  int unroll = 4;
  bool prefetch = false;  // loads the next stage into registers while it computes this one
  int min_blocks = 0;     // caps the registers; 0 sets no cap
};

constexpr int gemm_threads(gemm_config c) { return c.block_m / c.thread_m * (c.block_n / c.thread_n); }
constexpr int gemm_shared_bytes(gemm_config c) { return 4 * c.block_k * (c.block_m + c.pad + c.block_n); }

constexpr warptune::shape gemm_shape(gemm_config c, int m, int n, int /*k*/) {
  return {{warptune::tiles(n, c.block_n), warptune::tiles(m, c.block_m)}, gemm_threads(c), gemm_shared_bytes(c)};
}

/// A thread's share of a Rows x Columns tile on its way from global to shared memory.
template <int Rows, int Columns, int Threads>
struct gemm_share {
  static constexpr int count = (Rows * Columns + Threads - 1) / Threads;
  float values[count];

  __device__ void load(const float* matrix, int first_row, int first_column, int rows, int columns) {
#pragma unroll
    for (int i = 0; i < count; ++i) {
      const int at = i * Threads + static_cast<int>(threadIdx.x);
      const int row = first_row + at / Columns;
      const int column = first_column + at % Columns;
      values[i] = at < Rows * Columns && row < rows && column < columns ? matrix[long{row} * columns + column] : 0;
    }
  }

  __device__ void store(float* staged, int row_step, int column_step) const {
#pragma unroll
    for (int i = 0; i < count; ++i) {
      const int at = i * Threads + static_cast<int>(threadIdx.x);
      if (at < Rows * Columns) staged[at / Columns * row_step + at % Columns * column_step] = values[i];
    }
  }
};

template <int Width>
struct alignas(4 * Width) gemm_vector {
  float values[Width];
};

template <gemm_config C>
inline constexpr int gemm_block = gemm_threads(C);

template <gemm_config C>
__global__ void __launch_bounds__(gemm_block<C>, C.min_blocks)
    gemm(float* c, const float* a, const float* b, int m, int n, int k) {
  extern __shared__ __align__(16) float staged[];
  float* staged_b = staged;                          // [block_k][block_n]
  float* staged_a = staged + C.block_k * C.block_n;  // [block_k][block_m + pad], so transposed
  constexpr int across = C.block_n / C.thread_n;
  const int first_row = static_cast<int>(blockIdx.y) * C.block_m;
  const int first_column = static_cast<int>(blockIdx.x) * C.block_n;
  const int own_row = static_cast<int>(threadIdx.x) / across * C.thread_m;
  // A thread's vectors lie a row of threads apart, so that a warp reads and writes adjacent memory.
  const auto own_column = [](int j) {
    return (j / C.vector * across + static_cast<int>(threadIdx.x) % across) * C.vector + j % C.vector;
  };

  gemm_share<C.block_m, C.block_k, gemm_block<C>> next_a;
  gemm_share<C.block_k, C.block_n, gemm_block<C>> next_b;
  const auto load = [&](int depth) {
    next_a.load(a, first_row, depth, m, k);
    next_b.load(b, depth, first_column, k, n);
  };
  float sums[C.thread_m][C.thread_n] = {};
  if constexpr (C.prefetch) load(0);
  for (int depth = 0; depth < k; depth += C.block_k) {
    if constexpr (!C.prefetch) load(depth);
    __syncthreads();
    next_a.store(staged_a, 1, C.block_m + C.pad);
    next_b.store(staged_b, C.block_n, 1);
    __syncthreads();
    if constexpr (C.prefetch) load(depth + C.block_k);
#pragma unroll C.unroll
    for (int step = 0; step < C.block_k; ++step) {
#pragma unroll
      for (int j = 0; j < C.thread_n; j += C.vector) {
        const auto from_b =
            *reinterpret_cast<const gemm_vector<C.vector>*>(staged_b + step * C.block_n + own_column(j));
#pragma unroll
        for (int i = 0; i < C.thread_m * C.vector; ++i) {
          sums[i / C.vector][j + i % C.vector] +=
              staged_a[step * (C.block_m + C.pad) + own_row + i / C.vector] * from_b.values[i % C.vector];
        }
      }
    }
  }
#pragma unroll
  for (int i = 0; i < C.thread_m * C.thread_n; ++i) {
    const int row = first_row + own_row + i / C.thread_n;
    const int column = first_column + own_column(i % C.thread_n);
    if (row < m && column < n) c[long{row} * n + column] = sums[i / C.thread_n][i % C.thread_n];
  }
}
