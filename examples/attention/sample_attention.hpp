// The data that the applications run on, and the check of their results.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdio>
#include <random>
#include <vector>

#include "plain_attention.hpp"

template <class T>
struct sample_attention {
  int head;
  int rows;
  int length;
  std::minstd_rand random{1};
  std::vector<float> queries = draw<float>(rows, 4);
  std::vector<T> keys = draw<T>(length, 1);
  std::vector<T> values = draw<T>(length, 1);
  std::vector<float> out = std::vector<float>(queries.size(), NAN);

  template <class Item>
  std::vector<Item> draw(int count, float limit) {
    std::uniform_real_distribution<float> uniform(-limit, limit);
    std::vector<Item> items(static_cast<std::size_t>(count) * static_cast<std::size_t>(head));
    for (Item& each : items) each = static_cast<Item>(uniform(random));
    return items;
  }

  /// Compares `out` with the reference, and ends the line with the verdict.
  template <int Head>
  bool check() const {
    std::vector<float> expected(out.size());
    plain_attention<T, Head>(expected.data(), queries.data(), keys.data(), values.data(), rows, length);
    bool right = true;
    for (std::size_t i = 0; i < out.size(); ++i) right = right && std::abs(out[i] - expected[i]) <= 1e-4F;
    std::printf(": %s\n", right ? "correct" : "WRONG");
    return right;
  }
};

/// Where a generated header's config came from.
template <class Level>
const char* origin(Level matched) {
  if (matched == Level::heuristic) return "the heuristic";
  return matched == Level::borrowed ? "a like member" : "the table";
}
