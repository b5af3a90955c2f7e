// A half-precision stencil with all that real kernels have: a namespaced config, constants, index inputs, atomics,
// a struct argument, a 3-D launch, a register cap and 64 KiB of dynamic shared memory.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <warptune/shape.hpp>

namespace physics::stencil {

enum class staging { direct, shared };

struct config {
  int tile[2] = {16, 2};
  int rows = 4;
  staging through = staging::shared;
  int registers = 64;
};

struct grid {
  const __half* values;
  int width;
  int height;
};

inline constexpr int staged_floats = 16384;
inline constexpr int layers = 2;
static __constant__ float weights[3];

/// Smooths each row, scaled by the layer's gain, and adds each result to the total of its cell's bin.
template <class C>
__global__ void __maxnreg__(C::value.registers)
    smooth(__half* out, float* totals, grid in, const int* bins, const __nv_bfloat16* gains) {
  extern __shared__ float staged[];
  constexpr staging through = C::value.through;
  const int x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  const int y = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
  const int cell = (static_cast<int>(blockIdx.z) * in.height + y) * in.width + x;
  const bool inside = x < in.width && y < in.height;
  const auto load = [&](int dx) {
    return inside && x + dx >= 0 && x + dx < in.width ? __half2float(in.values[cell + dx]) : 0.0F;
  };
  float left = load(-1);
  if constexpr (through == staging::shared) {
    float* mine = staged + staged_floats - 1 - (threadIdx.y * blockDim.x + threadIdx.x);
    *mine = load(0);
    __syncthreads();
    if (threadIdx.x > 0) left = mine[1];
  }
  if (!inside) return;
  const __half result = __float2half(weights[0] * left + weights[1] * load(0) + weights[2] * load(1)) *
                        __float2half(__bfloat162float(gains[blockIdx.z]));
  out[cell] = result;
  atomicAdd(&totals[bins[cell]], __half2float(result));
}

constexpr warptune::shape shape_of(config c, int width, int height) {
  return {{warptune::tiles(width, c.tile[0]), warptune::tiles(height, c.rows), layers},
          {c.tile[0], c.rows},
          staged_floats * 4};
}

inline constexpr float usual_weights[3] = {0.25F, 0.5F, 0.125F};

inline void smooth_on_host(__half* out, float* totals, grid in, const int* bins, const __nv_bfloat16* gains) {
  for (int cell = 0; cell < layers * in.width * in.height; ++cell) {
    float sum = 0;
    for (int dx = -1; dx <= 1; ++dx) {
      const int x = cell % in.width + dx;
      if (x >= 0 && x < in.width) sum += usual_weights[dx + 1] * __half2float(in.values[cell + dx]);
    }
    out[cell] = __float2half(__half2float(__float2half(sum)) * __bfloat162float(gains[cell / (in.width * in.height)]));
    totals[bins[cell]] += __half2float(out[cell]);
  }
}

}  // namespace physics::stencil
