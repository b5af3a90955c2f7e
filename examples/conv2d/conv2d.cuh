// A tiled 2-D convolution layer with "same" zero padding, and its gradients.
// x is [channels][height][width], w is [filters][channels][taps][taps], and y is [filters][height][width].
#pragma once

#include <warptune/shape.hpp>

struct conv2d_config {
  int block_x = 32;
  int block_y = 8;
  int tile = 2;        // rows of pixels for each thread
  int staged = 1;      // planes in shared memory at once
  int registers = 64;  // the cap
};

struct conv2d_size {
  int height;
  int width;
  int channels;
  int filters;
};

inline constexpr int conv2d_taps = 5;

/// The pixels of one block, with the border that its filters reach, staged in shared memory.
template <conv2d_config C>
struct conv2d_patch {
  static constexpr int reach = conv2d_taps / 2;
  static constexpr int columns = C.block_x + 2 * reach;
  static constexpr int rows = C.block_y * C.tile + 2 * reach;

  float pixels[C.staged][rows][columns];
  float weights[C.staged][conv2d_taps * conv2d_taps];

  __device__ static int column() { return static_cast<int>(blockIdx.x * C.block_x + threadIdx.x); }
  __device__ static int first_row() { return static_cast<int>(blockIdx.y * C.block_y + threadIdx.y) * C.tile; }
  __device__ static int thread() { return static_cast<int>(threadIdx.y * C.block_x + threadIdx.x); }

  /// Stages `count` planes, and for each its filter; the filters lie `stride` floats apart.
  __device__ void load(const float* planes, const float* filters, int stride, int count, conv2d_size size) {
    __syncthreads();
    for (int i = thread(); i < count * rows * columns; i += C.block_x * C.block_y) {
      const int plane = i / (rows * columns);
      const int r = i / columns % rows;
      const int row = static_cast<int>(blockIdx.y) * C.block_y * C.tile + r - reach;
      const int at = static_cast<int>(blockIdx.x) * C.block_x + i % columns - reach;
      const bool inside = row >= 0 && row < size.height && at >= 0 && at < size.width;
      pixels[plane][r][i % columns] = inside ? planes[(plane * size.height + row) * size.width + at] : 0;
    }
    constexpr int area = conv2d_taps * conv2d_taps;
    for (int i = thread(); i < count * area; i += C.block_x * C.block_y)
      weights[i / area][i % area] = filters[i / area * stride + i % area];
    __syncthreads();
  }

  /// The pixel at tap (i, j) of this thread's row `t`.
  __device__ float at(int plane, int t, int i, int j) const {
    return pixels[plane][threadIdx.y * C.tile + t + i][threadIdx.x + j];
  }

  __device__ static bool inside(int t, conv2d_size size) {
    return first_row() + t < size.height && column() < size.width;
  }
  __device__ static int index(int t, conv2d_size size) {
    return (static_cast<int>(blockIdx.z) * size.height + first_row() + t) * size.width + column();
  }
};

/// One filter for each blockIdx.z.
template <conv2d_config C>
__global__ void __maxnreg__(C.registers) conv2d_forward(float* y, const float* x, const float* w, conv2d_size size) {
  __shared__ conv2d_patch<C> patch;
  constexpr int area = conv2d_taps * conv2d_taps;
  float sums[C.tile] = {};
  for (int first = 0; first < size.channels; first += C.staged) {
    const int count = min(C.staged, size.channels - first);
    patch.load(x + first * size.height * size.width, w + (blockIdx.z * size.channels + first) * area, area, count,
               size);
    for (int plane = 0; plane < count; ++plane) {
#pragma unroll
      for (int tap = 0; tap < area; ++tap) {
#pragma unroll
        for (int t = 0; t < C.tile; ++t)
          sums[t] += patch.weights[plane][tap] * patch.at(plane, t, tap / conv2d_taps, tap % conv2d_taps);
      }
    }
  }
#pragma unroll
  for (int t = 0; t < C.tile; ++t) {
    if (patch.inside(t, size)) y[patch.index(t, size)] = sums[t];
  }
}

/// One channel for each blockIdx.z. Both gradients read the same staged values of dy, so one pass makes both.
/// dw must start as zeros, and a block must be whole warps.
template <conv2d_config C>
__global__ void __maxnreg__(C.registers)
    conv2d_backward(float* dx, float* dw, const float* dy, const float* x, const float* w, conv2d_size size) {
  __shared__ conv2d_patch<C> patch;
  constexpr int area = conv2d_taps * conv2d_taps;
  float own[C.tile];
  float sums[C.tile] = {};
#pragma unroll
  for (int t = 0; t < C.tile; ++t) own[t] = patch.inside(t, size) ? x[patch.index(t, size)] : 0;
  for (int first = 0; first < size.filters; first += C.staged) {
    const int count = min(C.staged, size.filters - first);
    const int filter = (first * size.channels + static_cast<int>(blockIdx.z)) * area;
    patch.load(dy + first * size.height * size.width, w + filter, size.channels * area, count, size);
    for (int plane = 0; plane < count; ++plane) {
      float kept = 0;  // each lane ends up with the warp's sum for the tap of its own number
#pragma unroll
      for (int tap = 0; tap < area; ++tap) {
        const int mirrored = area - 1 - tap;
        float share = 0;
#pragma unroll
        for (int t = 0; t < C.tile; ++t) {
          const float gradient = patch.at(plane, t, mirrored / conv2d_taps, mirrored % conv2d_taps);
          sums[t] += patch.weights[plane][tap] * gradient;
          share += own[t] * gradient;
        }
#pragma unroll
        for (int step = 16; step > 0; step /= 2) share += __shfl_xor_sync(~0U, share, step);
        if (patch.thread() % 32 == tap) kept = share;
      }
      if (patch.thread() % 32 < area) atomicAdd(dw + filter + plane * size.channels * area + patch.thread() % 32, kept);
    }
  }
#pragma unroll
  for (int t = 0; t < C.tile; ++t) {
    if (patch.inside(t, size)) dx[patch.index(t, size)] = sums[t];
  }
}

/// `planes` is the number of filters for the forward pass, and of channels for the backward pass.
constexpr warptune::shape conv2d_shape(conv2d_config c, conv2d_size size, int planes) {
  return {{warptune::tiles(size.width, c.block_x), warptune::tiles(size.height, c.block_y * c.tile), planes},
          {c.block_x, c.block_y}};
}
