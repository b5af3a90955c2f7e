// The softmax of each row of floats. A group of threads takes a row.
#pragma once

#include <warptune/shape.hpp>

struct softmax_config {
  int lanes = 128;  // threads for a row
  int groups = 1;   // rows for a block
  int vector = 1;   // floats in a load
  int unroll = 1;
  bool online = false;  // the sum is found in the same pass as the maximum
};

constexpr bool valid(softmax_config c, int /*rows*/, int columns) { return columns % c.vector == 0; }

constexpr warptune::shape softmax_shape(softmax_config c, int rows, int /*columns*/) {
  return {.grid = warptune::tiles(rows, c.groups), .block = c.lanes * c.groups};
}

template <int Width>
struct alignas(4 * Width) floats {
  float v[Width];
};

/// Combines one value from each thread of a group. Every thread of the block must call it.
template <int Lanes, class Combine>
__device__ float across_group(float value, Combine combine) {
#pragma unroll
  for (int step = (Lanes < 32 ? Lanes : 32) / 2; step > 0; step /= 2)
    value = combine(value, __shfl_xor_sync(~0U, value, step));
  if constexpr (Lanes > 32) {
    __shared__ float warps[32];
    __syncthreads();
    if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = value;
    __syncthreads();
    const float* own = warps + threadIdx.x / Lanes * (Lanes / 32);
    value = own[0];
#pragma unroll
    for (int i = 1; i < Lanes / 32; ++i) value = combine(value, own[i]);
  }
  return value;
}

template <softmax_config C>
__global__ void __launch_bounds__(C.lanes* C.groups)
    softmax(float* __restrict__ out, const float* __restrict__ in, int rows, int columns) {
  using pack = floats<C.vector>;
  const int row = static_cast<int>(blockIdx.x * C.groups + threadIdx.x / C.lanes);
  const int lane = static_cast<int>(threadIdx.x % C.lanes);
  const int packs = row < rows ? columns / C.vector : 0;
  const pack* from = reinterpret_cast<const pack*>(in + std::int64_t{row} * columns);
  float most = -1e30F;
  float sum = 0;
#pragma unroll C.unroll
  for (int i = lane; i < packs; i += C.lanes) {
    const pack p = from[i];
    const float before = most;
#pragma unroll
    for (float each : p.v) most = fmaxf(most, each);
    if constexpr (C.online) {
      sum *= __expf(before - most);
#pragma unroll
      for (float each : p.v) sum += __expf(each - most);
    }
  }
  const float top = across_group<C.lanes>(most, [](float a, float b) { return fmaxf(a, b); });
  if constexpr (C.online) {
    sum *= __expf(most - top);
  } else {
#pragma unroll C.unroll
    for (int i = lane; i < packs; i += C.lanes) {
      const pack p = from[i];
#pragma unroll
      for (float each : p.v) sum += __expf(each - top);
    }
  }
  const float scale = 1 / across_group<C.lanes>(sum, [](float a, float b) { return a + b; });
#pragma unroll C.unroll
  for (int i = lane; i < packs; i += C.lanes) {
    pack p = from[i];
#pragma unroll
    for (float& each : p.v) each = __expf(each - top) * scale;
    reinterpret_cast<pack*>(out + std::int64_t{row} * columns)[i] = p;
  }
}
