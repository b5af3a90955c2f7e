// Kernels whose configs differ so much in speed that every winner is certain, and the heuristics of their project.
#pragma once

#include <chrono>
#include <cstdlib>
#include <string_view>

namespace incumbent {

struct config {
  int block = 1;
};

/// A block of 4 is best under 1,000 items, and one of 16 from there on. Each step away costs as much again.
inline void pause(int block, int n) {
  int steps = 1;
  for (const int best = n < 1000 ? 4 : 16; block != best; block = block < best ? 2 * block : block / 2) ++steps;
  const auto end = std::chrono::steady_clock::now() + steps * std::chrono::microseconds(20);
  while (std::chrono::steady_clock::now() < end) {
  }
}

inline bool is_case(std::string_view name) {
  const char* chosen = std::getenv("INCUMBENT_CASE");
  return chosen != nullptr && chosen == name;
}

template <class T>
void count(T* out, int block, int n) {
  pause(block, n);
  *out = static_cast<T>(is_case("wrong") && block == 2 ? 0 : n);
}

/// It is right under 1,000 items. It gives other architectures a block that no search tries.
inline config choose(int arch, int n) {
  if (arch != 0) return {3};
  if (is_case("mended") && n >= 1000) return {16};
  return {n < 1000 ? 4 : 2};
}

namespace by_keys {

template <class T, int Width>
constexpr config choose(int /*arch*/, long n) {
  return {n < 1000 ? 4 : Width};
}

}  // namespace by_keys

}  // namespace incumbent
