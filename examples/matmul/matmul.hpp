// C = A * B for row-major floats on the CPU: cache blocks, packed panels of B, and a register tile of vectors.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>

/// The default is what a careful author might write without measuring: the machine's vector width, a 4 x 2 tile of
/// vectors that fits any register file, and a panel of B that fits any L2 cache.
struct matmul_config {
  int rows = 4;     // of the register tile
  int vectors = 2;  // in each of its rows
#ifdef __AVX__
  int width = 8;  // floats in a vector
#else
  int width = 4;
#endif
  int block_k = 128;
  int block_n = 256;
};

template <int Width>
struct simd {
  // NOLINTNEXTLINE(modernize-use-using): g++ drops the attribute from an alias
  typedef float vector __attribute__((vector_size(Width * sizeof(float))));
};

/// Adds `depth` steps of the product to a tile of C, of which `rows` by `columns` lie inside the matrix.
template <int Rows, int Vectors, int Width>
void multiply_tile(float* c, const float* a, const float* panel, std::ptrdiff_t n, std::ptrdiff_t k, int depth,
                   int rows, int columns) {
  using vector = typename simd<Width>::vector;
  vector sums[Rows][Vectors] = {};
  const float* a_rows[Rows];
  for (int r = 0; r < Rows; ++r) a_rows[r] = a + std::min(r, rows - 1) * k;
  for (std::ptrdiff_t step = 0; step < depth; ++step) {
    vector b[Vectors];
#pragma GCC unroll 16
    for (int v = 0; v < Vectors; ++v) std::memcpy(&b[v], panel + (step * Vectors + v) * Width, sizeof(vector));
#pragma GCC unroll 16
    for (int r = 0; r < Rows; ++r) {
#pragma GCC unroll 16
      for (int v = 0; v < Vectors; ++v) sums[r][v] += a_rows[r][step] * b[v];
    }
  }
  float tile[Rows][Vectors * Width];
#pragma GCC unroll 16
  for (int r = 0; r < Rows; ++r) {
#pragma GCC unroll 16
    for (std::ptrdiff_t v = 0; v < Vectors; ++v) std::memcpy(&tile[r][v * Width], &sums[r][v], sizeof(vector));
  }
  for (int r = 0; r < rows; ++r) {
    if (columns == Vectors * Width) {
      for (int j = 0; j < Vectors * Width; ++j) c[r * n + j] += tile[r][j];
    } else {
      for (int j = 0; j < columns; ++j) c[r * n + j] += tile[r][j];
    }
  }
}

template <int Rows, int Vectors, int Width>
[[gnu::noinline]] void multiply_blocks(float* c, const float* a, const float* b, float* packed, int m, int n, int k,
                                       int block_k, int block_n) {
  constexpr int span = Vectors * Width;
  const auto at = [](auto* matrix, std::ptrdiff_t row, std::ptrdiff_t length, int column) {
    return matrix + row * length + column;
  };
  std::fill(c, at(c, m, n, 0), 0.0F);
  for (int j0 = 0; j0 < n; j0 += block_n) {
    const int breadth = std::min(block_n, n - j0);
    for (int k0 = 0; k0 < k; k0 += block_k) {
      const int depth = std::min(block_k, k - k0);
      for (int j = 0; j < breadth; j += span) {
        for (int step = 0; step < depth; ++step) {
          const float* from = at(b, k0 + step, n, j0 + j);
          float* to = at(packed, j, depth, step * span);
          for (int i = 0; i < span; ++i) to[i] = j + i < breadth ? from[i] : 0;
        }
      }
      for (int i = 0; i < m; i += Rows) {
        for (int j = 0; j < breadth; j += span) {
          multiply_tile<Rows, Vectors, Width>(at(c, i, n, j0 + j), at(a, i, k, k0), at(packed, j, depth, 0), n, k,
                                              depth, std::min(Rows, m - i), std::min(span, breadth - j));
        }
      }
    }
  }
}

/// How many floats of scratch memory `matmul` needs.
constexpr int matmul_scratch(matmul_config c) { return c.block_k * (c.block_n + c.vectors * c.width); }

template <matmul_config C>
void matmul(float* c, const float* a, const float* b, float* scratch, int m, int n, int k) {
  multiply_blocks<C.rows, C.vectors, C.width>(c, a, b, scratch, m, n, k, C.block_k, C.block_n);
}
