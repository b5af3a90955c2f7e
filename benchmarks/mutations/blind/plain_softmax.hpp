// The softmax of each row, written plainly in doubles: the reference for the CPU and CUDA kernels.
#pragma once

#include <algorithm>
#include <cmath>

inline void plain_softmax(float* y, const float* x, int rows, int columns) {
  for (int row = 0; row < rows; ++row, x += columns, y += columns) {
    const double most = *std::max_element(x, x + columns);
    double sum = 0;
    for (int j = 0; j < columns; ++j) sum += std::exp(x[j] - most);
    for (int j = 0; j < columns; ++j) y[j] = static_cast<float>(std::exp(x[j] - most) / sum);
  }
}
