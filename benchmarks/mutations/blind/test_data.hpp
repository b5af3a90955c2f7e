// Fill functions for inputs whose values span many orders of magnitude.
#pragma once

#include <cmath>

/// A value from 0.5 to 1.5 that depends only on `i`.
inline float near_one(int i) {
  const unsigned mixed = static_cast<unsigned>(i + 1) * 2654435761U;
  return 0.5F + static_cast<float>((mixed ^ (mixed >> 15U)) % 4096U) / 4096.0F;
}

/// Rows of positive values. Each row is a tenth of the one above, and every eighth is back at about 1.
inline auto fading_rows(int columns) {
  return [=](int i) { return near_one(i) * std::pow(0.1F, static_cast<float>(i / columns % 8)); };
}

/// `n` positive values that fall from about 1 to about 1e-9, as a distribution's tail does.
inline auto decaying(int n) {
  return [=](int i) { return near_one(i) * std::pow(1e-9F, static_cast<float>(i) / static_cast<float>(n)); };
}
