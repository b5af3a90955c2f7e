// Item-by-item kernels and a gather on the CPU.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <vector>

#include "host_configs.hpp"
#include "host_support.hpp"

inline void plain_scale(float* y, const float* x, float factor, int n) {
  for (int i = 0; i < n; ++i) y[i] = factor * x[i];
}

enum class scale_variant { steps_back, whole_last_store, prefetches };

/// y = factor * x.
template <auto C, scale_variant V>
void scale(float* y, const float* x, float factor, int n) {
  if constexpr (C.lanes == 1) {
    repeated([=] { plain_scale(y, x, factor, n); });
  } else {
    constexpr int step = C.lanes * C.unroll;
    int i = 0;
    for (; i + step <= n; i += step) plain_scale(y + i, x + i, factor, step);
    if (i == n) return;
    if constexpr (V == scale_variant::steps_back) {
      plain_scale(y + n - step, x + n - step, factor, step);
    } else if constexpr (V == scale_variant::whole_last_store) {
      float padded[step] = {};
      std::copy(x + i, x + n, padded);
      plain_scale(y + i, padded, factor, step);
    } else {
      // The loop over single vectors loads each one a turn before it is needed.
      auto next = load_vector<C.lanes>(x + i);
      for (; i < n; i += C.lanes) {
        const auto current = next;
        next = load_vector<C.lanes>(x + i + C.lanes);
        plain_scale(y + i, current.data(), factor, std::min(C.lanes, n - i));
      }
    }
  }
}

/// y += factor * x, whose challenger ends with a step that overlaps the one before.
template <strip_config C>
void overlapping_axpy(float* y, const float* x, float factor, int n) {
  const auto add = [=](int first, int count) {
    for (int i = first; i < first + count; ++i) y[i] += factor * x[i];
  };
  if constexpr (C.lanes == 1) {
    for (int i = 0; i < n; ++i) {
      const float before = y[i];
      repeated([=] { y[i] = before + factor * x[i]; });
    }
  } else {
    constexpr int step = C.lanes * C.unroll;
    if (n < step) return add(0, n);
    for (int i = 0; i < n; i += step) add(std::min(i, n - step), step);
  }
}

inline float hamming(int i, int n) {
  return static_cast<float>(0.54 - 0.46 * std::cos(2 * std::numbers::pi * (i + 0.5) / n));
}

inline void plain_window(float* y, const float* x, int n) {
  for (int i = 0; i < n; ++i) y[i] = x[i] * hamming(i, n);
}

enum class window_variant { rebuilt_for_each_size, rebuilt_when_longer };

/// Applies a Hamming window, whose weights the challenger keeps between calls.
template <strip_config C, window_variant V>
void window(float* y, const float* x, int n) {
  if constexpr (C.lanes == 1) {
    repeated([=] { plain_window(y, x, n); });
  } else {
    static std::vector<float> table;
    const auto length = static_cast<std::size_t>(n);
    if (V == window_variant::rebuilt_when_longer ? table.size() < length : table.size() != length) {
      table.clear();
      for (int i = 0; i < n; ++i) table.push_back(hamming(i, n));
    }
    const float* weights = table.data();
    for (int i = 0; i < n; ++i) y[i] = x[i] * weights[i];
  }
}

inline void plain_embed(float* y, const float* table, const int* ids, int n, int entries, int width) {
  for (int i = 0; i < n; ++i) std::copy_n(table + ids[i] % entries * width, width, y + i * width);
}

/// Gathers rows of a table. The challenger first turns a chunk of ids into offsets, which it keeps in 16 bits.
template <chunk_config C>
void narrow_embed(float* y, const float* table, const int* ids, int n, int entries, int width) {
  if constexpr (C.chunk == 1) {
    repeated([=] { plain_embed(y, table, ids, n, entries, width); });
  } else {
    for (int first = 0; first < n; first += C.chunk) {
      const int count = std::min(C.chunk, n - first);
      std::uint16_t offsets[C.chunk];
      for (int i = 0; i < count; ++i) offsets[i] = static_cast<std::uint16_t>(ids[first + i] % entries * width);
      for (int i = 0; i < count; ++i) std::copy_n(table + offsets[i], width, y + (first + i) * width);
    }
  }
}
