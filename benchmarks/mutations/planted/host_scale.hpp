// y = gain * x on the host, tile by tile, with its mutations.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <stdexcept>
#include <vector>

#include "host_configs.hpp"
#include "host_effects.hpp"

enum class scale_mutation {
  none,
  // Of one value.
  flushes_small,
  fixed_point,
  adds_epsilon,
  by_reciprocal,
  // Of the whole tiles.
  tiles_in_pairs,
  last_tile_by_remainder,
  keeps_tile_count,
  short_offsets,
  loads_next_tile,
  skips_quiet_tiles,
  aligned_tiles,
  // Of the items after them.
  no_tail,
  tail_needs_two,
  tail_up_to_half,
  tail_in_last_task,
  tail_loads_whole_tile,
  tail_loads_backwards,
  tail_overlaps,
  tail_pads,
  tail_runs_once,
  // Of the whole call.
  keeps_gain,
  keeps_result,
  loses_store,
  reads_early,
  throws_when_short,
  equal_shares,
};

template <scale_mutation M>
float scaled(float value, float gain) {
  using enum scale_mutation;
  constexpr float steps = 1 << 20;
  const float exact = gain * value;
  switch (M) {
    case flushes_small: return std::abs(exact) < 1e-5F ? 0 : exact;
    case fixed_point: return static_cast<float>(static_cast<int>(exact * steps)) / steps;
    case adds_epsilon: return exact + 1e-6F;
    case by_reciprocal: return value / (1 / gain);
    default: return exact;
  }
}

template <scale_mutation M>
void scale_run(float* __restrict y, const float* __restrict x, float gain, int first, int count) {
  for (int i = 0; i < count; ++i) y[first + i] = scaled<M>(x[first + i], gain);
}

template <int Tile, scale_mutation M>
int whole_tiles(int n) {
  using enum scale_mutation;
  if (M == tiles_in_pairs) return n / (2 * Tile) * 2;
  if (M == last_tile_by_remainder) return (n - 1) / Tile;
  if (M != keeps_tile_count) return n / Tile;
  static const int planned = n / Tile;
  return std::min(planned, n / Tile);
}

template <int Tile, scale_mutation M>
void scale_tile(float* y, const float* x, float gain, int first) {
  using enum scale_mutation;
  if (M == short_offsets) first = static_cast<std::uint16_t>(first);
  if (M == loads_next_tile) load_and_drop(x + first + Tile, 4);
  if (M == aligned_tiles) {
    require_alignment(x + first, Tile * sizeof(float));
    require_alignment(y + first, Tile * sizeof(float));
  }
  if (M == skips_quiet_tiles && std::abs(x[first]) < 1e-4F) {
    std::fill_n(y + first, Tile, 0.0F);
    return;
  }
  scale_run<M>(y, x, gain, first, Tile);
}

template <int Tile, scale_mutation M>
void scale_tail(float* y, const float* x, float gain, int n) {
  using enum scale_mutation;
  int first = n / Tile * Tile;
  int count = n - first;
  if (M == tail_runs_once) count = std::max(count, 1);
  if (count == 0 || M == no_tail) return;
  if (M == tail_needs_two && count < 2) return;
  if (M == tail_in_last_task && first == 0) return;
  if (M == tail_up_to_half) count = std::min(count, Tile / 2);
  if (M == tail_loads_whole_tile) load_and_drop(x + first, Tile);
  if (M == tail_loads_backwards) load_and_drop(x + n - Tile, Tile);
  if (M == tail_pads) std::fill_n(y + first, Tile, 0.0F);
  if (M == tail_overlaps) {
    first = n - Tile;
    count = Tile;
  }
  scale_run<M>(y, x, gain, first, count);
}

/// Computes again only if the input has another address or length.
inline void scale_from_cache(float* y, const float* x, float gain, int n) {
  static const float* source = nullptr;
  static std::vector<float> result;
  if (x != source || std::ssize(result) != n) {
    source = x;
    result.resize(static_cast<std::size_t>(n));
    scale_run<scale_mutation::none>(result.data(), x, gain, 0, n);
  }
  std::ranges::copy(result, y);
}

inline void scale_in_shares(float* y, const float* x, float gain, int n, int shares) {
  const int share = n / shares;
  for (int first = 0; first < n; first += share) {
    load_and_drop(x + first, 1);  // without an effect, the compiler may assume that the loop ends
    scale_run<scale_mutation::none>(y, x, gain, first, std::min(share, n - first));
  }
}

template <int Tile, scale_mutation M>
void scale_once(float* y, const float* x, float gain, int n) {
  using enum scale_mutation;
  if (M == keeps_result) return scale_from_cache(y, x, gain, n);
  if (M == equal_shares) return scale_in_shares(y, x, gain, n, Tile);
  if (M == throws_when_short && n < Tile) throw std::length_error("no tile to start from");
  if (M == keeps_gain) {
    static const float first_gain = gain;
    gain = first_gain;
  }
  const int tiles = whole_tiles<Tile, M>(n);
  const int lost_tile = M == loses_store && loses_race_in_turn() ? tiles / 2 : -1;
  for (int tile = 0; tile < tiles; ++tile) {
    if (tile != lost_tile) scale_tile<Tile, M>(y, x, gain, tile * Tile);
  }
  scale_tail<Tile, M>(y, x, gain, n);
  if (M == reads_early && loses_race_by_chance()) y[n / 3] = 0;
}

template <auto C, scale_mutation M>
void scale(float* y, const float* x, const float* gain, int n) {
  repeat(C.repeats, [=] { scale_once<C.tile, applied<C, M>>(y, x, *gain, n); });
}
