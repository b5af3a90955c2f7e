#pragma once

struct sum_config {
  int repeats = 50;
};

void repeat_sum(float* total, const float* x, int n, int repeats);

template <sum_config C>
void sum(float* total, const float* x, int n) {
  repeat_sum(total, x, n, C.repeats);
}
