// The default tolerance of a value: relative to the value itself, and to the scale of the values around it.
//
// Rounding errors follow the size of a sum's terms, which its result does not show if they cancel. Its neighbours do,
// and so does the same value on other data. A distant value, however large, excuses only what looks like rounding
// noise.
#pragma once

#include <algorithm>
#include <limits>

#include <warptune/detail/measure/buffer_values.hpp>
#include <warptune/detail/records/statistics.hpp>

namespace warptune::detail {

inline constexpr unsigned window_shift = 6;
inline constexpr std::size_t window_values = std::size_t{1} << window_shift;

/// Its absolute part covers only what underflow loses.
inline tolerance default_tolerance(const buffer_spec& spec) {
  if (spec.codec.read != nullptr) {
    float least = 1;
    while (least > std::numeric_limits<float>::min() && round_trip(spec, least / 2) == least / 2) least /= 2;
    return {static_cast<double>(least), spec.codec.relative};
  }
  tolerance made;
  if (spec.type == element::f64) made = {std::numeric_limits<double>::min(), 1e-9};
  if (spec.type == element::f32) made = {0x1p-126, 1e-4};
  if (spec.type == element::f16) made = {0x1p-23, 1e-2};
  if (spec.type == element::bf16) made = {0x1p-126, 4e-2};
  if (spec.codec.relative > 0) made.relative = spec.codec.relative;
  return made;
}

/// The absolute tolerance of a value of this scale.
inline double margin_for(const tolerance& allowed, double scale) {
  return allowed.absolute + std::min(allowed.relative, 4e-2) * scale;
}

/// The most error that long sums may leave in any value of an output that reaches `largest`.
inline double most_noise(const tolerance& allowed, double largest) {
  return std::min(allowed.relative, 4e-2) / 4 * largest;
}

/// So many roundings of a value of `largest`, within `most_noise`.
inline double roundings(int count, const buffer_spec& spec, const tolerance& allowed, double largest) {
  const double most = most_noise(allowed, largest);
  if (spec.type == element::f64) return std::min(most, count * 0x1p-53 * largest);
  if (spec.type == element::f32) return std::min(most, count * 0x1p-24 * largest);
  return most;
}

/// The error that one cancellation leaves, of terms that are taken to be 1 at most.
inline double least_noise(const buffer_spec& spec, const tolerance& allowed, double largest) {
  return roundings(64, spec, allowed, std::min(largest, 1.0));
}

/// For each window, the given quantile of its magnitudes that are not 0. A window of zeros takes the least scale of the
/// others, or 1. `magnitude_at` takes an index.
template <class Magnitude>
std::vector<double> window_scales(std::size_t count, double quantile, Magnitude magnitude_at) {
  std::vector<double> scales;
  double least = infinity;
  std::array<double, window_values> window{};
  for (std::size_t start = 0; start < count; start += window_values) {
    const std::size_t end = std::min(start + window_values, count);
    double* filled = window.data();
    for (std::size_t i = end - std::min(end, window_values); i < end; ++i) {
      *filled = magnitude_at(i);
      if (*filled > 0) ++filled;
    }
    double scale = 0;
    if (filled != window.data()) {
      double* ranked =
          window.data() + static_cast<std::size_t>(quantile * static_cast<double>(filled - window.data() - 1));
      std::nth_element(window.data(), ranked, filled);
      scale = *ranked;
      least = std::min(least, scale);
    }
    scales.push_back(scale);
  }
  std::ranges::replace(scales, 0.0, least < infinity ? least : 1.0);
  return scales;
}

/// Turns each value's largest magnitude over several draws into its scale. It shares the usual scale of its window,
/// unless it stayed far below that in every draw.
inline void pool_draws(std::vector<double>& largest) {
  constexpr double far_below = 8;
  const std::vector<double> usual = window_scales(largest.size(), 0.5, [&](std::size_t i) { return largest[i]; });
  for (std::size_t i = 0; i < largest.size(); ++i)
    largest[i] = std::clamp(usual[i >> window_shift], largest[i], far_below * largest[i]);
}

}  // namespace warptune::detail
