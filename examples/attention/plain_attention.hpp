// Attention of `rows` queries over `length` keys and values, written plainly: the reference.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <vector>

template <class T>
std::vector<float> as_floats(const T* items, std::size_t count) {
  std::vector<float> floats(count);
  for (std::size_t i = 0; i < count; ++i) floats[i] = static_cast<float>(items[i]);
  return floats;
}

template <class T, int Head>
void plain_attention(float* out, const float* queries, const T* keys, const T* values, int rows, int length) {
  std::vector<double> scores(static_cast<std::size_t>(length));
  const std::vector<float> k = as_floats(keys, scores.size() * Head);
  const std::vector<float> v = as_floats(values, scores.size() * Head);
  for (int row = 0; row < rows; ++row, queries += Head, out += Head) {
    for (std::size_t j = 0; j < scores.size(); ++j) {
      scores[j] = std::inner_product(queries, queries + Head, &k[j * Head], 0.0) / std::sqrt(Head);
    }
    const double top = *std::max_element(scores.begin(), scores.end());
    double total = 0;
    double sums[Head] = {};
    for (std::size_t j = 0; j < scores.size(); ++j) {
      const double weight = std::exp(scores[j] - top);
      total += weight;
      for (std::size_t i = 0; i < Head; ++i) sums[i] += weight * v[j * Head + i];
    }
    for (int i = 0; i < Head; ++i) out[i] = static_cast<float>(sums[i] / total);
  }
}
