// C = A * B for row-major floats, written plainly: the reference.
#pragma once

#include <algorithm>
#include <cstddef>

inline void plain_matmul(float* c, const float* a, const float* b, std::ptrdiff_t m, std::ptrdiff_t n,
                         std::ptrdiff_t k) {
  std::fill_n(c, m * n, 0.0F);
  for (std::ptrdiff_t i = 0; i < m; ++i) {
    for (std::ptrdiff_t step = 0; step < k; ++step) {
      for (std::ptrdiff_t j = 0; j < n; ++j) c[i * n + j] += a[i * k + step] * b[step * n + j];
    }
  }
}
