// A transpose and a softmax's numerators in CUDA, with their mutations.
#pragma once

#include <cstdint>
#include <warptune/launch.cuh>

#include "cuda_configs.cuh"
#include "cuda_effects.cuh"

enum class transpose_mutation {
  none,
  ignores_pitch,
  writes_by_columns,
  grid_swapped,
  grid_square,
  no_corner,
  row_in_a_byte,
  shifts_block_index,
};

template <transpose_mutation Mutation = transpose_mutation::none, class Config = patch_config>
constexpr warptune::shape transpose_shape(Config c, int rows, int columns) {
  const int down = warptune::tiles(rows, c.edge);
  const int across = warptune::tiles(columns, c.edge);
  switch (applied_to(c, Mutation)) {
    case transpose_mutation::grid_swapped: return {{down, across}, {c.edge, c.edge}};
    case transpose_mutation::grid_square: return {{down, down}, {c.edge, c.edge}};
    default: return {{across, down}, {c.edge, c.edge}};
  }
}

template <class C, transpose_mutation Mutation>
__global__ void transpose(float* out, const float* in, int rows, int columns, int pitch, unsigned /*period*/) {
  using enum transpose_mutation;
  constexpr transpose_mutation M = applied<C, Mutation>;
  constexpr int edge = C::value.edge;
  pause_if_default<C>();
  unsigned across = blockIdx.x;
  if (M == shifts_block_index) across = (blockIdx.x + blockIdx.y) & (gridDim.x - 1);
  const int top = static_cast<int>(blockIdx.y) * edge;
  const int left = static_cast<int>(across) * edge;
  int row = top + static_cast<int>(threadIdx.y);
  const int column = left + static_cast<int>(threadIdx.x);
  if (M == row_in_a_byte) row = static_cast<std::uint8_t>(row);
  if (M == no_corner && top + edge > rows && left + edge > columns) return;
  if (row >= rows || column >= columns) return;
  const int in_stride = M == ignores_pitch ? columns : pitch;
  const int out_stride = M == writes_by_columns ? columns : rows;
  out[column * out_stride + row] = in[row * in_stride + column];
}

enum class weights_mutation { none, top_from_zero, base_two, thread_for_each_column, row_in_shared_memory };

/// Each item that is staged in shared memory has a slot of this many floats.
inline constexpr int slot_items = 16;

/// A block for each row.
template <weights_mutation Mutation = weights_mutation::none>
constexpr warptune::shape weights_shape(cuda_config c, int rows, int columns) {
  switch (applied_to(c, Mutation)) {
    case weights_mutation::thread_for_each_column: return {rows, c.block * warptune::tiles(columns, c.block)};
    case weights_mutation::row_in_shared_memory: return {rows, c.block, std::int64_t{4} * slot_items * columns};
    default: return {rows, c.block};
  }
}

template <class C, weights_mutation Mutation>
__global__ void weights(float* y, const float* x, int /*rows*/, int columns, unsigned /*period*/) {
  using enum weights_mutation;
  constexpr weights_mutation M = applied<C, Mutation>;
  extern __shared__ float staged[];
  pause_if_default<C>();
  const int first = static_cast<int>(blockIdx.x) * columns;
  const int thread = static_cast<int>(threadIdx.x);
  const int threads = static_cast<int>(blockDim.x);
  if (M == row_in_shared_memory) {
    for (int i = thread; i < columns; i += threads) staged[i * slot_items] = x[first + i];
    __syncthreads();
  }
  // Each warp finds the row's top for itself.
  float top = M == top_from_zero ? 0 : x[first];
  for (int i = thread % 32; i < columns; i += 32) top = fmaxf(top, x[first + i]);
  for (int lanes = 16; lanes > 0; lanes /= 2) top = fmaxf(top, __shfl_xor_sync(~0U, top, lanes));
  for (int i = thread; i < columns; i += threads) {
    const float value = M == row_in_shared_memory ? staged[i * slot_items] : x[first + i];
    y[first + i] = M == base_two ? exp2f((value - top) * 1.442695F) : expf(value - top);
  }
}

template <class C, weights_mutation M>
cudaError_t launch_weights(float* y, const float* x, int rows, int columns, unsigned period, cudaStream_t stream) {
  const warptune::shape shape = weights_shape<M>(C::value, rows, columns);
  return warptune::launch(weights<C, M>, shape, stream, y, x, rows, columns, period);
}
