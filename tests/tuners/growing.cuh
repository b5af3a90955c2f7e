// Kernels whose needs grow with their sizes, by factors that are drawn from a seed. A higher level is faster, and needs
// more.
#pragma once

#include <cstdlib>

#include <warptune/launch.cuh>

struct growing_config {
  int level = 0;
};

/// One of 0 to `count` - 1.
constexpr std::int64_t drawn(unsigned seed, unsigned which, unsigned count) {
  std::uint64_t bits = (seed * 16 + which + 1) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 31U)) * 0xbf58476d1ce4e5b9U;
  return static_cast<std::int64_t>((bits >> 33U) % count);
}

/// Shared memory grows with one size, their sum or their product. Some grids and blocks grow too.
constexpr warptune::shape drawn_shape(unsigned seed, int level, std::int64_t m, std::int64_t n) {
  const std::int64_t growing[] = {60 * m, 90 * n, 40 * m + 70 * n, m * n / 2};
  const std::int64_t shared = level * (growing[seed % 4] * (2 + drawn(seed, 0, 3)) / 2 + 6000 * drawn(seed, 1, 4));
  const std::int64_t rows = 1 + drawn(seed, 2, 2) * level * m / 32;
  const std::int64_t warps = 1 + drawn(seed, 3, 2) * level * n / 512;
  return {{1, rows}, 32 * warps, shared};
}

constexpr warptune::shape shape_0(growing_config c, int m, int n) { return drawn_shape(0, c.level, m, n); }
constexpr warptune::shape shape_1(growing_config c, int m, int n) { return drawn_shape(1, c.level, m, n); }
constexpr warptune::shape shape_2(growing_config c, int m, int n) { return drawn_shape(2, c.level, m, n); }
constexpr warptune::shape shape_3(growing_config c, int m, int n) { return drawn_shape(3, c.level, m, n); }

/// A header cannot name a template's instance, so these get recorded bounds.
template <unsigned Seed>
constexpr warptune::shape shape_by(growing_config c, int m, int n) {
  return drawn_shape(Seed, c.level, m, n);
}

template <int Level>
__global__ void double_first(float* y, const float* x) {
  if (blockIdx.y != 0 || threadIdx.x != 0) return;
#pragma unroll 1
  for (int pass = 0; pass < 1 + 400 * (3 - Level); ++pass) *static_cast<volatile float*>(y) = 2 * *x;
}

enum class launcher_kind : std::uint8_t { plain, exits_on_error, on_stream_zero };

template <unsigned Seed, int Level, launcher_kind Kind = launcher_kind::plain>
cudaError_t launcher(float* y, const float* x, int m, int n, cudaStream_t stream) {
  const cudaError_t status = warptune::launch(double_first<Level>, drawn_shape(Seed, Level, m, n),
                                              Kind == launcher_kind::on_stream_zero ? nullptr : stream, y, x);
  if (Kind == launcher_kind::exits_on_error && status != cudaSuccess) std::exit(1);
  return status;
}
