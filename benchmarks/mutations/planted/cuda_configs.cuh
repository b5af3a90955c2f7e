// The configs of the planted CUDA cases: the default one pauses, and the challenger does not, but is mutated.
#pragma once

inline constexpr int default_block = 32;

struct cuda_config {
  int block = default_block;
  int items = 1;
  bool pauses = true;
};

struct whole_blocks_config {
  int block = default_block;
  int items = 1;
  bool pauses = true;
};
constexpr bool valid(whole_blocks_config c, int n) { return c.pauses || n % (c.block * c.items) == 0; }

struct whole_threads_config {
  int block = default_block;
  int items = 1;
  bool pauses = true;
};
constexpr bool valid(whole_threads_config c, int n) { return n % c.items == 0; }

inline constexpr int default_edge = 4;

/// A block of `edge` by `edge` threads.
struct patch_config {
  int edge = default_edge;
  bool pauses = true;
};

struct square_patch_config {
  int edge = default_edge;
  bool pauses = true;
};
constexpr bool valid(square_patch_config c, int rows, int columns) { return c.pauses || rows == columns; }

/// The mutation that the config `C::value` runs with. The default config has none.
template <class C, auto Mutation>
inline constexpr auto applied = C::value.pauses ? decltype(Mutation)::none : Mutation;

/// The same for a shape function.
template <class Config, class Mutation>
constexpr Mutation applied_to(Config c, Mutation mutation) {
  return c.pauses ? Mutation::none : mutation;
}
