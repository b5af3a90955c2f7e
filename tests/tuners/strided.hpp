// A copy whose width has to divide the length, so that the default config does not serve every size.
#pragma once

struct strided_config {
  int width = 4;
  int passes = 1;
};

template <class C>
void strided(float* y, const float* x, int n, int passes) {
  for (int pass = 0; pass < passes; ++pass) {
    for (int i = 0; i + C::value.width <= n; i += C::value.width) {
      for (int k = 0; k < C::value.width; ++k) y[i + k] = x[i + k];
    }
  }
}
