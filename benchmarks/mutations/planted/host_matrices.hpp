// A transpose, a softmax's numerators and a matrix product on the host, with their mutations.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <vector>
#include <warptune/shape.hpp>

#include "host_configs.hpp"
#include "host_effects.hpp"

enum class transpose_mutation {
  none,
  ignores_pitch,
  writes_by_columns,
  rows_up_to_columns,
  flat_path,
  column_as_copy,
  no_corner,
  divides_by_tiles_down,
  row_in_a_byte,
  loads_whole_tile,
};

template <int Tile, transpose_mutation M>
void transpose_once(float* out, const float* in, int rows, int columns, int pitch) {
  using enum transpose_mutation;
  if (M == column_as_copy && columns == 1) {
    std::copy_n(in, rows, out);
    return;
  }
  const int in_stride = M == ignores_pitch ? columns : pitch;
  const int out_stride = M == writes_by_columns ? columns : rows;
  const int down = warptune::tiles(M == rows_up_to_columns ? std::min(rows, columns) : rows, Tile);
  const int across = warptune::tiles(columns, Tile);
  const int last_row = M == flat_path && columns >= 8 * rows ? rows - 1 : rows;
  for (int tile = 0; tile < down * across; ++tile) {
    int top = tile / (M == divides_by_tiles_down ? down : across) * Tile;
    const int left = tile % across * Tile;
    if (M == row_in_a_byte) top = static_cast<std::uint8_t>(top);
    if (M == no_corner && top + Tile > rows && left + Tile > columns) continue;
    if (M == loads_whole_tile) {
      for (int row = top; row < top + Tile; ++row) load_and_drop(in + row * pitch + left, 1);
    }
    for (int row = top; row < std::min(top + Tile, last_row); ++row) {
      for (int column = left; column < std::min(left + Tile, columns); ++column) {
        out[column * out_stride + row] = in[row * in_stride + column];
      }
    }
  }
}

template <auto C, transpose_mutation M>
void transpose(float* out, const float* in, int rows, int columns, int pitch) {
  repeat(C.repeats, [=] { transpose_once<C.tile, applied<C, M>>(out, in, rows, columns, pitch); });
}

enum class weights_mutation { none, top_from_zero, top_of_first_tile, base_two, quotient };

template <weights_mutation M>
float weight(float value, float top) {
  if (M == weights_mutation::base_two) return std::exp2((value - top) * std::numbers::log2e_v<float>);
  if (M == weights_mutation::quotient) return std::exp(value) / std::exp(top);
  return std::exp(value - top);
}

template <int Tile, weights_mutation M>
void weights_once(float* y, const float* x, int rows, int columns) {
  using enum weights_mutation;
  const int searched = M == top_of_first_tile ? std::min(columns, Tile) : columns;
  for (int first = 0; first < rows * columns; first += columns) {
    float top = M == top_from_zero ? 0 : x[first];
    for (int i = first; i < first + searched; ++i) top = std::max(top, x[i]);
    for (int i = first; i < first + columns; ++i) y[i] = weight<M>(x[i], top);
  }
}

template <auto C, weights_mutation M>
void weights(float* y, const float* x, int rows, int columns) {
  repeat(C.repeats, [=] { weights_once<C.tile, applied<C, M>>(y, x, rows, columns); });
}

enum class product_mutation {
  none,
  sums_panels_apart,
  b_by_depth,
  a_by_rows,
  whole_panels,
  clears_in_whole_panel,
  clears_in_each_panel,
  keeps_packed_b,
};

/// A copy of `b`, which is made again only if `b` has another address or length.
inline const float* packed(const float* b, int count) {
  static const float* source = nullptr;
  static std::vector<float> copy;
  if (b != source || std::ssize(copy) != count) copy.assign(b, b + count);
  source = b;
  return copy.data();
}

/// A panel is `Tile` steps of the depth `k`.
template <int Tile, product_mutation M>
void product_once(float* c, const float* a, const float* b, int m, int n, int k) {
  using enum product_mutation;
  if (M == keeps_packed_b) b = packed(b, k * n);
  const int a_stride = M == a_by_rows ? m : k;
  const int b_stride = M == b_by_depth ? k : n;
  const int depth = M == whole_panels ? k / Tile * Tile : k;
  std::vector<float> apart(M == sums_panels_apart ? static_cast<std::size_t>(n) : 0);
  for (int i = 0; i < m; ++i) {
    float* row = c + i * n;
    float* sums = M == sums_panels_apart ? apart.data() : row;
    if (M != clears_in_whole_panel || k >= Tile) std::fill_n(row, n, 0.0F);
    for (int first = 0; first < depth; first += Tile) {
      if (M == sums_panels_apart || M == clears_in_each_panel) std::fill_n(sums, n, 0.0F);
      for (int step = first; step < std::min(first + Tile, depth); ++step) {
        const float factor = a[i * a_stride + step];
        for (int j = 0; j < n; ++j) sums[j] += factor * b[step * b_stride + j];
      }
      if (M == sums_panels_apart) std::transform(row, row + n, sums, row, std::plus());
    }
  }
}

template <auto C, product_mutation M>
void product(float* c, const float* a, const float* b, int m, int n, int k) {
  repeat(C.repeats, [=] { product_once<C.tile, applied<C, M>>(c, a, b, m, n, k); });
}
