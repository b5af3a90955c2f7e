// A function that stands alone, one that calls a static library, and one that calls a shared library.
#pragma once

#include <cstdio>
#include <layered.hpp>
#include <vendored.hpp>

int doubled(int value);
int mixed(int value);

inline int unrelated() { return 1; }

struct pass_config {
  int passes = 30;
};

inline constexpr int weights[4] = {1, 2, 3, 4};

inline int biased(int value) { return value + 6; }

template <pass_config C>
void weigh(int* y, const int* x, int offset, int n) {
  if (n < 0) std::fprintf(stderr, "%s:%d: no such size\n", __FILE__, __LINE__);
  constexpr int factor = FROM_RESPONSE_FILE * FROM_MACRO_FILE * from_next_header * from_environment;
  for (int pass = 0; pass < C.passes; ++pass) {
    for (int place = 0; place < n; ++place)
      static_cast<volatile int*>(y)[place] = biased(x[place]) * weights[x[place] & 3] * factor + offset;
  }
}

template <pass_config C>
void twice(int* y, const int* x, int n) {
  for (int pass = 0; pass < C.passes; ++pass) {
    for (int i = 0; i < n; ++i) y[i] = doubled(x[i]);
  }
}

template <pass_config C>
void mix(int* y, const int* x, int mask, int n) {
  for (int pass = 0; pass < C.passes; ++pass) {
    for (int i = 0; i < n; ++i) y[i] = mixed(x[i]) & mask;
  }
}
