// The right answer, on the CPU.
#pragma once

#include <cmath>

inline void plain_layer_norm(float* y, const float* x, const float* gain, const float* bias, int rows, int columns) {
  for (int row = 0; row < rows; ++row, x += columns, y += columns) {
    double mean = 0;
    double variance = 0;
    for (int i = 0; i < columns; ++i) mean += static_cast<double>(x[i]) / columns;
    for (int i = 0; i < columns; ++i) variance += (x[i] - mean) * (x[i] - mean) / columns;
    for (int i = 0; i < columns; ++i)
      y[i] = static_cast<float>((x[i] - mean) / std::sqrt(variance + 1e-5) * gain[i] + bias[i]);
  }
}
