// Dot products and histograms on the CPU.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <type_traits>

#include "host_configs.hpp"
#include "host_support.hpp"

inline void plain_dot(float* total, const float* x, const float* y, int n) {
  double sum = 0;
  for (int i = 0; i < n; ++i) sum += static_cast<double>(x[i]) * y[i];
  *total = static_cast<float>(sum);
}

enum class dot_variant { scalar_tail, aligned, no_tail, one_spare_vector, masked_tail, peeled_step };

template <auto C, dot_variant V>
void dot(float* total, const float* x, const float* y, int n) {
  if constexpr (C.lanes == 1) {
    repeated([=] { plain_dot(total, x, y, n); });
  } else {
    constexpr int step = C.lanes * C.unroll;
    if constexpr (V == dot_variant::aligned) {
      x = std::assume_aligned<32>(x);
      y = std::assume_aligned<32>(y);
    }
    float sums[step] = {};
    int i = 0;
    const auto add = [&](int count) {
      for (int lane = 0; lane < count; ++lane) sums[lane] += x[i + lane] * y[i + lane];
      i += count;
    };
    if constexpr (V == dot_variant::peeled_step) add(step);
    while (i + step <= n) add(step);
    if constexpr (V == dot_variant::one_spare_vector) {
      if (i + C.lanes <= n) add(C.lanes);
      i = n - n % C.lanes;
    }
    if constexpr (V == dot_variant::masked_tail) {
      if (i < n) {
        const auto left = load_vector<step>(x + i);
        const auto right = load_vector<step>(y + i);
        sums[0] = std::inner_product(left.begin(), left.begin() + (n - i), right.begin(), sums[0]);
      }
    } else if constexpr (V != dot_variant::no_tail) {
      add(n - i);
    }
    *total = std::accumulate(sums, sums + step, 0.0F);
  }
}

enum class pool_variant { any_order, lost_update };

/// Each chunk's share is added to the total when its simulated thread ends.
template <chunk_config C, pool_variant V>
void pooled_dot(float* total, const float* x, const float* y, int n, int period) {
  if constexpr (C.chunk == 1) {
    repeated([=] { plain_dot(total, x, y, n); });
  } else {
    const bool upset = loses_race<V>(period);
    const int chunks = round_up(n, C.chunk) / C.chunk;
    float sum = 0;
    for (int turn = 0; turn < chunks; ++turn) {
      const int first = (V == pool_variant::any_order && upset ? chunks - 1 - turn : turn) * C.chunk;
      float share = 0;
      dot<strip_config{8, 2}, dot_variant::scalar_tail>(&share, x + first, y + first, std::min(C.chunk, n - first));
      if (V != pool_variant::lost_update || !upset || turn != 1) sum += share;
    }
    *total = sum;
  }
}

inline void plain_histogram(int* counts, const int* keys, int n, int bins) {
  std::fill_n(counts, bins, 0);
  for (int i = 0; i < n; ++i) ++counts[keys[i] % bins];
}

enum class histogram_variant { private_copies, byte_counters, clears_one_copy };

/// Counts keys modulo `bins` in `C.unroll` private copies, which `scratch` holds, and then adds the copies.
template <strip_config C, histogram_variant V>
void histogram(int* counts, int* scratch, const int* keys, int n, int bins) {
  if constexpr (C.lanes == 1) {
    repeated([=] { plain_histogram(counts, keys, n, bins); });
  } else {
    using counter = std::conditional_t<V == histogram_variant::byte_counters, std::uint8_t, int>;
    auto* copies = reinterpret_cast<counter*>(scratch);
    std::fill_n(copies, V == histogram_variant::clears_one_copy ? bins : C.unroll * bins, counter{0});
    for (int i = 0; i < n; ++i) ++copies[i % C.unroll * bins + keys[i] % bins];
    for (int bin = 0; bin < bins; ++bin) {
      counts[bin] = 0;
      for (int copy = 0; copy < C.unroll; ++copy) counts[bin] += copies[copy * bins + bin];
    }
  }
}
