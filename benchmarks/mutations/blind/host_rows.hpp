// The softmax, length and maximum of each row of a matrix on the CPU.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "host_configs.hpp"
#include "host_reductions.hpp"
#include "host_support.hpp"
#include "plain_softmax.hpp"

enum class softmax_variant { base_two, drops_unlikely, unshifted, counts_padding };

template <strip_config C, softmax_variant V>
void softmax(float* y, const float* x, int rows, int columns) {
  if constexpr (C.lanes == 1) {
    repeated([=] { plain_softmax(y, x, rows, columns); });
  } else {
    for (int row = 0; row < rows; ++row, x += columns, y += columns) {
      const float most = V == softmax_variant::unshifted ? 0 : *std::max_element(x, x + columns);
      const int end = V == softmax_variant::counts_padding ? round_up(columns, C.lanes) : columns;
      float sum = 0;
      for (int j = 0; j < end; ++j) {
        const float shifted = (j < columns ? x[j] : 0) - most;
        const bool dropped = V == softmax_variant::drops_unlikely && shifted < -14;
        const float weight = dropped ? 0 : std::exp2(shifted * std::numbers::log2e_v<float>);
        if (j < columns) y[j] = weight;
        sum += weight;
      }
      const float reciprocal = 1 / sum;
      for (int j = 0; j < columns; ++j) y[j] *= reciprocal;
    }
  }
}

inline void plain_lengths(float* y, const float* x, int rows, int columns) {
  for (int row = 0; row < rows; ++row) {
    plain_dot(y + row, x + row * columns, x + row * columns, columns);
    y[row] = std::sqrt(y[row]);
  }
}

enum class length_variant { reciprocal_root, epsilon_under_root };

/// The Euclidean length of each row, as its square times the reciprocal root of its square.
template <strip_config C, length_variant V>
void lengths(float* y, const float* x, int rows, int columns) {
  if constexpr (C.lanes == 1) {
    repeated([=] { plain_lengths(y, x, rows, columns); });
  } else {
    for (int row = 0; row < rows; ++row, x += columns) {
      float square = 0;
      dot<C, dot_variant::scalar_tail>(&square, x, x, columns);
      if constexpr (V == length_variant::epsilon_under_root) square += 1e-10F;
      y[row] = square > 0 ? square * (1 / std::sqrt(square)) : 0;
    }
  }
}

inline void plain_argmax(int* y, const float* x, int rows, int columns) {
  for (int row = 0; row < rows; ++row, x += columns) y[row] = static_cast<int>(std::max_element(x, x + columns) - x);
}

enum class argmax_variant { starts_at_zero, byte_index };

/// The first column that holds each row's maximum.
template <strip_config C, argmax_variant V>
void argmax(int* y, const float* x, int rows, int columns) {
  if constexpr (C.lanes == 1) {
    repeated([=] { plain_argmax(y, x, rows, columns); });
  } else {
    for (int row = 0; row < rows; ++row, x += columns) {
      float most[C.lanes];
      std::fill_n(most, C.lanes, V == argmax_variant::starts_at_zero ? 0 : std::numeric_limits<float>::lowest());
      int j = 0;
      for (; j + C.lanes <= columns; j += C.lanes) {
        for (int lane = 0; lane < C.lanes; ++lane) most[lane] = std::max(most[lane], x[j + lane]);
      }
      for (; j < columns; ++j) most[0] = std::max(most[0], x[j]);
      const auto found = static_cast<int>(std::find(x, x + columns, *std::max_element(most, most + C.lanes)) - x);
      y[row] = V == argmax_variant::byte_index ? static_cast<unsigned char>(found) : found;
    }
  }
}
