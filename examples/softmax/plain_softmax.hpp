// The softmax of each row, written plainly: the reference.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

inline void plain_softmax(float* out, const float* in, std::ptrdiff_t rows, std::ptrdiff_t columns) {
  for (std::ptrdiff_t row = 0; row < rows; ++row, in += columns, out += columns) {
    const float top = *std::max_element(in, in + columns);
    double sum = 0;
    for (std::ptrdiff_t i = 0; i < columns; ++i) sum += out[i] = std::exp(in[i] - top);
    for (std::ptrdiff_t i = 0; i < columns; ++i) out[i] = static_cast<float>(out[i] / sum);
  }
}
