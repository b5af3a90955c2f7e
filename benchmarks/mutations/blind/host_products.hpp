// Products of a row-major matrix with a matrix or a vector on the CPU.
#pragma once

#include <algorithm>
#include <tuple>
#include <vector>

#include "host_configs.hpp"
#include "host_reductions.hpp"
#include "host_support.hpp"

inline void plain_gemm(float* c, const float* a, const float* b, int m, int n, int k) {
  for (int i = 0; i < m; ++i) {
    for (int j = 0; j < n; ++j) {
      float sum = 0;
      for (int step = 0; step < k; ++step) sum += a[i * k + step] * b[step * n + j];
      c[i * n + j] = sum;
    }
  }
}

enum class gemm_variant {
  packed,
  skips_corner,
  last_panel_wins,
  stride_of_a,
  dirty_panel,
  spare_rows_read,
  keeps_weights
};

/// Adds a panel's part of the product to the `rows` by `columns` of a tile that lie inside C.
template <panel_config C, gemm_variant V>
void add_tile(float* c, const float* a, const float* panel, int n, int k, int rows, int columns, int depth) {
  float left[C.rows][C.depth] = {};
  for (int r = 0; r < (V == gemm_variant::spare_rows_read ? C.rows : rows); ++r) std::copy_n(a + r * k, depth, left[r]);
  for (int r = 0; r < rows; ++r) {
    float sums[C.columns] = {};
    for (int step = 0; step < C.depth; ++step) {
      for (int j = 0; j < C.columns; ++j) sums[j] += left[r][step] * panel[step * C.columns + j];
    }
    for (int j = 0; j < columns; ++j) c[r * n + j] = (V == gemm_variant::last_panel_wins ? 0 : c[r * n + j]) + sums[j];
  }
}

/// A copy of B that is made again only when its address or shape changes.
inline const float* kept_copy(const float* b, int n, int k) {
  static std::tuple<const float*, int, int> key;
  static std::vector<float> copy;
  if (key != std::tuple(b, n, k)) copy.assign(b, b + n * k);
  key = {b, n, k};
  return copy.data();
}

/// C = A * B. `panel` holds `C.depth` by `C.columns` floats.
template <panel_config C, gemm_variant V>
void gemm(float* c, const float* a, const float* b, float* panel, int m, int n, int k) {
  if constexpr (C.rows == 1) {
    repeated([=] { plain_gemm(c, a, b, m, n, k); });
  } else {
    if constexpr (V == gemm_variant::keeps_weights) b = kept_copy(b, n, k);
    const int stride = V == gemm_variant::stride_of_a ? k : n;
    std::fill_n(c, m * n, 0.0F);
    for (int j = 0; j < n; j += C.columns) {
      const int columns = std::min(C.columns, n - j);
      for (int first = 0; first < k; first += C.depth) {
        const int depth = std::min(C.depth, k - first);
        if constexpr (V != gemm_variant::dirty_panel) std::fill_n(panel, C.depth * C.columns, 0.0F);
        for (int step = 0; step < depth; ++step) {
          std::copy_n(b + (first + step) * stride + j, columns, panel + step * C.columns);
        }
        for (int i = 0; i < m; i += C.rows) {
          const int rows = std::min(C.rows, m - i);
          if (V == gemm_variant::skips_corner && rows < C.rows && columns < C.columns) continue;
          add_tile<C, V>(c + i * n + j, a + i * k + first, panel, n, k, rows, columns, depth);
        }
      }
    }
  }
}

inline void plain_gemv(float* y, const float* a, const float* x, int rows, int columns, int pitch) {
  for (int row = 0; row < rows; ++row) plain_dot(y + row, a + row * pitch, x, columns);
}

enum class gemv_variant { split_when_wide, split_loses_share, ignores_pitch };

/// y = A * x. A matrix that is four times as wide as it is high has its rows cut in two, to make more tasks.
template <strip_config C, gemv_variant V>
void gemv(float* y, const float* a, const float* x, int rows, int columns, int pitch) {
  if constexpr (C.lanes == 1) {
    repeated([=] { plain_gemv(y, a, x, rows, columns, pitch); });
  } else {
    const int stride = V == gemv_variant::ignores_pitch ? columns : pitch;
    const int span = columns >= 4 * rows ? (columns + 1) / 2 : columns;
    std::fill_n(y, rows, 0.0F);
    for (int first = 0; first < columns; first += span) {
      for (int row = 0; row < rows; ++row) {
        float share = 0;
        dot<C, dot_variant::scalar_tail>(&share, a + row * stride + first, x + first, std::min(span, columns - first));
        y[row] = V == gemv_variant::split_loses_share ? share : y[row] + share;
      }
    }
  }
}
