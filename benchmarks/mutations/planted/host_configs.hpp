// The configs of the planted host cases: the default one repeats its work, and the challenger does it once, mutated.
#pragma once

#include <atomic>

inline constexpr int default_tile = 8;
inline constexpr int default_repeats = 12;

struct host_config {
  int tile = default_tile;
  int repeats = default_repeats;
};

struct whole_tiles_config {
  int tile = default_tile;
  int repeats = default_repeats;
};
constexpr bool valid(whole_tiles_config c, int n) { return c.repeats > 1 || n % c.tile == 0; }

struct quads_config {
  int tile = default_tile;
  int repeats = default_repeats;
};
constexpr bool valid(quads_config c, int n) { return c.repeats > 1 || n % 4 == 0; }

struct long_input_config {
  int tile = default_tile;
  int repeats = default_repeats;
};
constexpr bool valid(long_input_config c, int n) { return c.repeats > 1 || n >= c.tile; }

struct short_input_config {
  int tile = default_tile;
  int repeats = default_repeats;
};
constexpr bool valid(short_input_config c, int n) { return c.repeats > 1 || n <= 65'536; }

struct square_config {
  int tile = default_tile;
  int repeats = default_repeats;
};
constexpr bool valid(square_config c, int rows, int columns) { return c.repeats > 1 || rows == columns; }

/// The mutation that config `C` runs with. The default config has none.
template <auto C, auto Mutation>
inline constexpr auto applied = C.repeats == 1 ? Mutation : decltype(Mutation)::none;

template <class Work>
void repeat(int times, Work work) {
  for (int i = 0; i < times; ++i) {
    work();
    std::atomic_signal_fence(std::memory_order_seq_cst);  // keeps the compiler from merging the repeats
  }
}
