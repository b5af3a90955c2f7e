// Prefix and suffix sums on the CPU.
#pragma once

#include <algorithm>
#include <numeric>

#include "host_configs.hpp"
#include "host_support.hpp"

inline void plain_scan(int* y, const int* x, int n) { std::inclusive_scan(x, x + n, y); }

enum class scan_variant { running_carry, carry_of_one_chunk, early_carry };

/// An inclusive scan of each chunk, to which the carry from the chunks before is then added.
template <chunk_config C, scan_variant V>
void scan(int* y, const int* x, int n, int period) {
  if constexpr (C.chunk == 1) {
    repeated([=] { plain_scan(y, x, n); });
  } else {
    const bool early = V == scan_variant::early_carry && loses_race<V>(period);
    int carry = 0;
    for (int first = 0; first < n; first += C.chunk) {
      const int count = std::min(C.chunk, n - first);
      plain_scan(y + first, x + first, count);
      const int own = y[first + count - 1];
      const int seen = early && first + count == n ? 0 : carry;
      for (int i = first; i < first + count; ++i) y[i] += seen;
      carry = V == scan_variant::carry_of_one_chunk ? own : carry + own;
    }
  }
}

inline void plain_suffix_sums(float* y, const float* x, int n) {
  double sum = 0;
  for (int i = n - 1; i >= 0; --i) {
    sum += x[i];
    y[i] = static_cast<float>(sum);
  }
}

enum class suffix_variant { by_chunks, stops_when_negligible };

/// y[i] is the sum of x from i on.
template <chunk_config C, suffix_variant V>
void suffix_sums(float* y, const float* x, int n) {
  if constexpr (C.chunk == 1) {
    repeated([=] { plain_suffix_sums(y, x, n); });
  } else {
    int end = n;
    if constexpr (V == suffix_variant::stops_when_negligible) {
      while (end > 0 && x[end - 1] < 1e-7F * x[0]) y[--end] = 0;
    }
    float carry = 0;
    for (; end > 0; end -= C.chunk) {
      float own = 0;
      for (int i = end - 1; i >= std::max(0, end - C.chunk); --i) {
        own += x[i];
        y[i] = carry + own;
      }
      carry += own;
    }
  }
}
