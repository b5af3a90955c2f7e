// The CUDA kernels' configs and shapes; the configs' default values select the plain, slow code.
#pragma once

#include <algorithm>

#include <warptune/shape.hpp>

/// Blocks of `block` threads, each of which handles `items` items.
struct line_config {
  int block = 32;
  int items = 1;
};

/// The same, for sizes that are whole vectors of `items` floats.
struct packed_line_config {
  int block = 32;
  int items = 1;
};

constexpr bool valid(packed_line_config c, int n) { return n % c.items == 0; }

template <class Config>
constexpr warptune::shape line_shape(Config c, int n) {
  return {warptune::tiles(n, c.block * c.items), c.block};
}

/// The challenger's grid is rounded down.
constexpr warptune::shape floored_shape(line_config c, int n) {
  return c.items == 1 ? line_shape(c, n) : warptune::shape{std::max(1, n / (c.block * c.items)), c.block};
}

/// The challenger's grid has at most 8 blocks.
constexpr warptune::shape capped_shape(line_config c, int n) {
  return c.items == 1 ? line_shape(c, n) : warptune::shape{std::min(8, warptune::tiles(n, c.block * c.items)), c.block};
}

/// Blocks of `warps` warps, with one row for each warp, and `cached` of its items in each lane's registers.
struct row_config {
  int warps = 1;
  int cached = 1;
};

/// The same, where the challenger needs rows that fit in the registers.
struct short_row_config {
  int warps = 1;
  int cached = 1;
};

constexpr bool valid(short_row_config c, int /*rows*/, int columns) {
  return c.cached == 1 || columns <= 32 * c.cached;
}

template <class Config>
constexpr warptune::shape row_shape(Config c, int rows, int /*columns*/) {
  return {warptune::tiles(rows, c.warps), 32 * c.warps};
}

/// Blocks of `tile` by `tile` threads, which may stage their tile in shared memory.
struct tile_config {
  int tile = 4;
  bool staged = false;
};

constexpr warptune::shape tile_shape(tile_config c, int rows, int columns) {
  return {{warptune::tiles(columns, c.tile), warptune::tiles(rows, c.tile)}, {c.tile, c.tile}};
}

/// The challenger's grid has its x and y exchanged.
constexpr warptune::shape swapped_shape(tile_config c, int rows, int columns) {
  return c.staged ? tile_shape(c, columns, rows) : tile_shape(c, rows, columns);
}

constexpr warptune::shape product_shape(tile_config c, int m, int n, int /*k*/) { return tile_shape(c, m, n); }
