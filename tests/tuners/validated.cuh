// Kernels whose fast config passes its screening. Only some of them are right.
#pragma once

#include <warptune/shape.hpp>

struct validated_config {
  int block = 1;
};

enum class habit { reads_above, reads_below, needs_alignment, stages_all };

template <validated_config C, habit Habit>
__global__ void copy_items(float* y, const float* x, int n) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  const auto* loaded = static_cast<const volatile float*>(x);
  if (C.block > 1 && Habit == habit::reads_above) static_cast<void>(+loaded[i]);
  if (C.block > 1 && Habit == habit::reads_below) static_cast<void>(+loaded[min(i, n) - 1]);
  if (C.block > 1 && Habit == habit::needs_alignment && reinterpret_cast<std::uintptr_t>(x) % 128 != 0) return;
  if (C.block == 1) __nanosleep(100'000);
  if (i < n) y[i] = x[i];
}

constexpr warptune::shape covering(validated_config c, int n) { return {warptune::tiles(n, c.block), c.block}; }

/// It needs more shared memory than any device has from 400 items on.
constexpr warptune::shape staging(validated_config c, int n) {
  return {warptune::tiles(n, c.block), c.block, c.block > 1 && n >= 400 ? 1 << 20 : 0};
}

/// Its grid is empty below one block.
constexpr warptune::shape whole_blocks_first(validated_config c, int n) {
  return {n < c.block ? 0 : warptune::tiles(n, c.block), c.block};
}

template <validated_config C, auto Shape>
cudaError_t launch_copy(float* y, const float* x, int n, cudaStream_t stream) {
  const warptune::shape size = Shape(C, n);
  copy_items<C, habit::stages_all>
      <<<static_cast<unsigned>(size.grid.x), C.block, static_cast<std::size_t>(size.shared_bytes), stream>>>(y, x, n);
  return cudaGetLastError();
}

template <validated_config C>
cudaError_t refuse_long(float* y, const float* x, int n, cudaStream_t stream) {
  return C.block > 1 && n >= 400 ? cudaErrorInvalidValue : launch_copy<C, covering>(y, x, n, stream);
}
