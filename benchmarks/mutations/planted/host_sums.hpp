// A sum and a prefix sum on the host, with their mutations.
#pragma once

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "host_configs.hpp"
#include "host_effects.hpp"

enum class sum_mutation { none, in_lanes, backwards, tree, tree_of_halves, items_in_pairs, clears_late, loses_share };

template <int Lanes>
float sum_in_lanes(const float* x, int n) {
  std::array<float, Lanes> lanes{};
  int i = 0;
  for (; i + Lanes <= n; i += Lanes) std::transform(lanes.begin(), lanes.end(), x + i, lanes.begin(), std::plus());
  return std::accumulate(x + i, x + n, std::accumulate(lanes.begin(), lanes.end(), 0.0F));
}

/// Adds the upper half of `shares` to the lower half, until one is left.
template <sum_mutation M>
float fold(std::vector<float>& shares) {
  for (std::size_t count = shares.size(); count > 1;) {
    const std::size_t kept = M == sum_mutation::tree_of_halves ? count / 2 : (count + 1) / 2;
    for (std::size_t i = 0; i < count / 2; ++i) shares[i] += shares[kept + i];
    count = kept;
  }
  return shares.front();
}

template <int Tile, sum_mutation M>
float sum_once(float before, const float* x, int n) {
  using enum sum_mutation;
  if (M == none) return std::accumulate(x, x + n, 0.0F);
  if (M == in_lanes) return sum_in_lanes<Tile>(x, n);
  if (M == backwards) return std::accumulate(std::reverse_iterator(x + n), std::reverse_iterator(x), 0.0F);
  if (M == items_in_pairs) n = n / 2 * 2;
  std::vector<float> shares;
  for (int first = 0; first < n; first += Tile) {
    shares.push_back(std::accumulate(x + first, x + std::min(first + Tile, n), 0.0F));
  }
  if (shares.empty()) return 0;
  if (M == clears_late && shares.size() == 1) return before + shares.front();
  if (M == loses_share && loses_race_by_chance()) shares[shares.size() / 2] = 0;
  return fold<M>(shares);
}

template <auto C, sum_mutation M>
void sum(float* total, const float* x, int n) {
  repeat(C.repeats, [=] { *total = sum_once<C.tile, applied<C, M>>(*total, x, n); });
}

enum class scan_mutation { none, by_tiles, few_carries, keeps_carry, carries_early };

template <int Tile, scan_mutation M>
void scan_once(float* y, const float* x, int n) {
  using enum scan_mutation;
  if (M == none) {
    std::partial_sum(x, x + n, y);
    return;
  }
  static float left_over = 0;
  float carry = left_over;
  const bool raced = M == carries_early && loses_race_in_turn();
  for (int first = 0; first < n; first += Tile) {
    const int last = std::min(first + Tile, n);
    if (M == few_carries && first % (64 * Tile) == 0) carry = 0;
    std::partial_sum(x + first, x + last, y + first);
    const float added = raced && last == n ? 0 : carry;
    carry += y[last - 1];
    for (int i = first; i < last; ++i) y[i] += added;
  }
  if (M == keeps_carry) left_over = n % Tile == 0 ? 0 : carry;
}

template <auto C, scan_mutation M>
void scan(float* y, const float* x, int n) {
  repeat(C.repeats, [=] { scan_once<C.tile, applied<C, M>>(y, x, n); });
}
