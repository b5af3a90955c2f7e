#pragma once

#include "which.hpp"

#ifndef FROM_PROPERTY
#define FROM_PROPERTY 0
#endif
#ifndef FROM_PREFIX
#define FROM_PREFIX 0
#endif
#ifdef COARSE
constexpr bool is_coarse = true;
#else
constexpr bool is_coarse = false;
#endif

struct probe_config {
  int passes = 40;
  int quarter = passes / 4;  // it is not tuned
};

inline int shared_setting = 0;
static int private_setting = 0;

template <probe_config C>
void fill(int* y, int n, int value) {
  for (int pass = 0; pass < C.passes; ++pass) {
    for (int i = 0; i < n; ++i) static_cast<volatile int*>(y)[i] = value + C.quarter;
  }
}

template <probe_config C>
void flags(int* y, int n) {
  fill<C>(y, n, (static_cast<char>(-1) > 0 ? 4 : 0) + FROM_PROPERTY + FROM_PREFIX + from_folder + shared_setting);
}

template <probe_config C>
void wrong_only_when_lean(int* y, int n) {
  fill<C>(y, n, is_coarse ? 1 : 2);
}

template <probe_config C>
void wrong_only_as_built(int* y, int n) {
  fill<C>(y, n, is_coarse && C.passes == 1 ? 1 : 2);
}

template <probe_config C>
void has_own_copy(int* y, int n) {
  fill<C>(y, n, private_setting);
}
