// A transpose and a blur of row-major grids on the CPU.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "host_configs.hpp"
#include "host_support.hpp"

inline void plain_transpose(float* y, const float* x, int rows, int columns) {
  for (int i = 0; i < rows; ++i) {
    for (int j = 0; j < columns; ++j) y[j * rows + i] = x[i * columns + j];
  }
}

enum class transpose_variant { square_walk, wrong_edge };

template <auto C, transpose_variant V>
void transpose(float* y, const float* x, int rows, int columns) {
  if constexpr (C.tile == 1) {
    repeated([=] { plain_transpose(y, x, rows, columns); });
  } else {
    // A square walk takes the number of tiles in both directions from the rows.
    const int breadth = V == transpose_variant::square_walk ? rows : columns;
    for (int top = 0; top < rows; top += C.tile) {
      for (int left = 0; left < breadth; left += C.tile) {
        const int bottom = std::min(top + C.tile, rows);
        const int right = std::min(left + C.tile, columns);
        const bool edge = bottom - top < C.tile || right - left < C.tile;
        const int stride = V == transpose_variant::wrong_edge && edge ? columns : rows;
        for (int j = left; j < right; ++j) {
          for (int i = top; i < bottom; ++i) y[j * stride + i] = x[i * columns + j];
        }
      }
    }
  }
}

/// The mean of each cell's 3 by 3 neighbourhood, with zeros outside the grid.
inline void plain_blur(float* y, const float* x, int rows, int columns) {
  for (int i = 0; i < rows; ++i) {
    for (int j = 0; j < columns; ++j) {
      float sum = 0;
      for (int row = std::max(i - 1, 0); row < std::min(i + 2, rows); ++row) {
        for (int column = std::max(j - 1, 0); column < std::min(j + 2, columns); ++column) {
          sum += x[row * columns + column];
        }
      }
      y[i * columns + j] = sum / 9;
    }
  }
}

enum class blur_variant { separable, reads_row_above, kept_border, first_or_last, late_halo };

/// Adds three rows into a line with a zero at each end, and then adds along the line.
template <square_config C, blur_variant V>
void blur(float* y, const float* x, int rows, int columns, int period) {
  if constexpr (C.tile == 1) {
    repeated([=] { plain_blur(y, x, rows, columns); });
  } else {
    static std::vector<float> storage;
    const auto length = static_cast<std::size_t>(columns) + 2;
    if constexpr (V != blur_variant::kept_border) storage.clear();
    if (storage.size() < length) storage.resize(length);
    float* line = storage.data() + 1;
    const bool late = V == blur_variant::late_halo && loses_race<V>(period);
    for (int i = 0; i < rows; ++i) {
      const float* middle = x + i * columns;
      const bool above = i > 0 && !(late && i == C.tile);
      const bool below = i + 1 < rows || (V == blur_variant::first_or_last && i == 0);
      std::copy_n(middle, columns, line);
      if (V == blur_variant::reads_row_above && !above) {
        for (int j = 0; j < columns; ++j) load_vector<1>(middle - columns + j);  // loaded, and then masked out
      }
      for (int j = 0; above && j < columns; ++j) line[j] += middle[j - columns];
      for (int j = 0; below && j < columns; ++j) line[j] += middle[j + columns];
      for (int j = 0; j < columns; ++j) y[i * columns + j] = (line[j - 1] + line[j] + line[j + 1]) * (1.0F / 9);
    }
  }
}
