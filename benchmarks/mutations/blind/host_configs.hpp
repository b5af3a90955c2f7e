// The CPU kernels' configs, whose default values select the plain, slow code.
#pragma once

/// A loop over `unroll` vectors of `lanes` floats.
struct strip_config {
  int lanes = 1;
  int unroll = 1;
};

/// The same, for sizes that are whole steps of the loop.
struct whole_strip_config {
  int lanes = 1;
  int unroll = 1;
};

constexpr bool valid(whole_strip_config c, int n) { return n % (c.lanes * c.unroll) == 0; }

/// The same, for sizes that are whole vectors.
struct whole_vector_config {
  int lanes = 1;
  int unroll = 1;
};

constexpr bool valid(whole_vector_config c, int n) { return n % c.lanes == 0; }

/// The same, for sizes of at least one step.
struct long_strip_config {
  int lanes = 1;
  int unroll = 1;
};

constexpr bool valid(long_strip_config c, int n) { return n >= c.lanes * c.unroll; }

/// Work that is cut into chunks, as for a pool of threads.
struct chunk_config {
  int chunk = 1;
};

/// Square tiles of a matrix.
struct square_config {
  int tile = 1;
};

/// The same, where tiles need a square matrix.
struct square_only_config {
  int tile = 1;
};

constexpr bool valid(square_only_config c, int rows, int columns) { return c.tile == 1 || rows == columns; }

/// A register tile of `rows` by `columns`, and the `depth` of a packed panel.
struct panel_config {
  int rows = 1;
  int columns = 1;
  int depth = 1;
};
