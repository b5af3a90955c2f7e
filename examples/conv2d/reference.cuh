// The convolution and its gradients, written plainly for the CPU.
#pragma once

#include <algorithm>
#include <vector>

#include "conv2d.cuh"

/// Calls `term(y_index, x_index, w_index)` for every product in y = x * w.
template <class Term>
void for_each_product(conv2d_size size, Term term) {
  for (int pair = 0; pair < size.filters * size.channels; ++pair) {
    for (int tap = 0; tap < conv2d_taps * conv2d_taps; ++tap) {
      const int down = tap / conv2d_taps - conv2d_taps / 2;
      const int right = tap % conv2d_taps - conv2d_taps / 2;
      for (int row = std::max(0, -down); row < std::min(size.height, size.height - down); ++row) {
        for (int column = std::max(0, -right); column < std::min(size.width, size.width - right); ++column) {
          term((pair / size.channels * size.height + row) * size.width + column,
               (pair % size.channels * size.height + row + down) * size.width + column + right,
               pair * conv2d_taps * conv2d_taps + tap);
        }
      }
    }
  }
}

inline void forward_on_host(float* y, const float* x, const float* w, conv2d_size size) {
  std::fill_n(y, size.filters * size.height * size.width, 0.0F);
  for_each_product(size, [&](int out, int in, int weight) { y[out] += x[in] * w[weight]; });
}

inline void backward_on_host(float* dx, float* dw, const float* dy, const float* x, const float* w, conv2d_size size) {
  std::fill_n(dx, size.channels * size.height * size.width, 0.0F);
  std::vector<double> sums(static_cast<std::size_t>(size.filters * size.channels * conv2d_taps * conv2d_taps));
  for_each_product(size, [&](int out, int in, int weight) {
    dx[in] += dy[out] * w[weight];
    sums[static_cast<std::size_t>(weight)] += static_cast<double>(dy[out] * x[in]);
  });
  std::transform(sums.begin(), sums.end(), dw, [](double sum) { return static_cast<float>(sum); });
}
