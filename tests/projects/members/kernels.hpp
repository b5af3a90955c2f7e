// Two ways to add an offset to an array. Each takes a scripted time, and is the faster one at one size.
#pragma once

#include <chrono>

struct stepped_config {
  int step = 1;
};

inline int bias = 0;

inline void spend(int microseconds) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(microseconds);
  while (std::chrono::steady_clock::now() < end) {
  }
}

template <class T, int Offset, int Step>
void forwards(T* y, const T* x, int n) {
  static_assert(Offset != 13, "thirteen is not supported");
  for (int i = 0; i < n; ++i) y[i] = x[i] + Offset + static_cast<T>(bias);
  spend(n < 50 && Step == 2 ? 10 : 300);
}

template <class T>
void backwards(T* y, const T* x, int n, int offset) {
  for (int i = n; i-- > 0;) y[i] = x[i] + static_cast<T>(offset + bias);
  spend(n >= 50 ? 11 : 300);
}
