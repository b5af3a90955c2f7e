// Three ways to double an array on the host. Each takes a scripted time, and is the fastest at other sizes.
#pragma once

#include <chrono>

namespace choices {

struct tiled_config {
  int block = 3;  // which its space does not list
  int passes = 1;
};

struct split_config {
  int parts = 2;
  int block = 8;
};

constexpr bool valid(split_config c, int n) { return n >= c.parts; }

inline void double_in(int microseconds, int* y, const int* x, int n) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(microseconds);
  for (int i = 0; i < n; ++i) y[i] = 2 * x[i];
  while (std::chrono::steady_clock::now() < end) {
  }
}

template <int Block>
void tiled(int* y, const int* x, int n, int passes) {
  double_in(n < 50 && Block == 4 && passes == 2 ? 10 : 300, y, x, n);
}

template <class C>
void split(int* y, int* partial, int count, const int* x, int n) {
  if (count != C::value.parts) return;
  partial[count - 1] = 0;
  double_in(n >= 50 && n < 500 && C::value.parts == 4 ? 10 : 300, y, x, n);
}

inline void library(int n, const int* x, int* y) { double_in(n >= 500 ? 10 : 300, y, x, n); }

}  // namespace choices
