#include <my/sum.hpp>

void repeat_sum(float* total, const float* x, int n, int repeats) {
  for (int repeat = 0; repeat < repeats; ++repeat) {
    volatile float running = 0;
    for (int i = 0; i < n; ++i) running = running + x[i];
    *total = running;
  }
}
