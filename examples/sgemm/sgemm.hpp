// What the tuner and the application share of sgemm.cl: its config, its shape, and the plain way to the same answer.
#pragma once

#include <algorithm>

#include <warptune/shape.hpp>

struct sgemm_config {
  int group_x = 8;
  int group_y = 8;
  int rows = 2;
  int columns = 2;
  int depth = 16;
};

/// The grid counts work-groups, and the block is the local size.
constexpr warptune::shape sgemm_shape(sgemm_config c, int m, int n, int /*k*/) {
  return {{warptune::tiles(n, c.group_x * c.columns), warptune::tiles(m, c.group_y * c.rows)}, {c.group_x, c.group_y}};
}

inline void plain_sgemm(float* c, const float* a, const float* b, int m, int n, int k) {
  std::fill_n(c, m * n, 0.0F);
  for (int i = 0; i < m; ++i) {
    for (int p = 0; p < k; ++p) {
      for (int j = 0; j < n; ++j) c[i * n + j] += a[i * k + p] * b[p * n + j];
    }
  }
}
