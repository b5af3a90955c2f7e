// What the CPU kernels share: a way to slow the default config, a simulated race, and a load that always happens.
#pragma once

#include <array>
#include <cstddef>
#include <cstring>

/// Does `work` eight times, so that any challenger is faster.
template <class Work>
void repeated(Work work) {
  for (int pass = 0; pass < 8; ++pass) {
    work();
    asm volatile("" ::: "memory");
  }
}

/// True once in `period` calls. Each `Variant` has its own count.
template <auto Variant>
bool loses_race(int period) {
  static int calls = 0;
  calls = (calls + 1) % period;
  return calls == 0;
}

/// Reads all `Lanes` floats, as a vector load does, even if the caller uses only some of them.
template <int Lanes>
auto load_vector(const float* from) {
  std::array<float, static_cast<std::size_t>(Lanes)> lanes;
  std::memcpy(lanes.data(), from, sizeof lanes);
  asm volatile("" : : "r"(lanes.data()) : "memory");
  return lanes;
}

constexpr int round_up(int n, int step) { return (n + step - 1) / step * step; }
