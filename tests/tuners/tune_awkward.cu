// Ways in which real code meets a device's limits. A higher level is faster, and needs 4 * level * n bytes of shared
// memory unless a kernel says otherwise.
#include <cstdlib>
#include <stdexcept>

#include <warptune/launch.cuh>
#include <warptune/warptune.hpp>

struct awkward_config {
  int level = 0;
};

constexpr auto levels = warptune::space(warptune::param("level", &awkward_config::level, {0, 2, 4}));

template <int StaticBytes = 0>
__global__ void negate_first(float* y, const float* x, int level) {
  if constexpr (StaticBytes > 0) {
    __shared__ char held[StaticBytes];
    static_cast<volatile char*>(held)[threadIdx.x] = 0;
  }
#pragma unroll 1
  for (int pass = 0; pass < 1 + 200 * (4 - level); ++pass) *static_cast<volatile float*>(y) = -*x;
}

namespace {

warptune::shape row_shape(awkward_config c, int n) { return {1, 1, std::int64_t{4} * c.level * n}; }
warptune::shape small_shape(awkward_config /*c*/, int /*n*/, int /*flag*/) { return {1, 1}; }
warptune::shape large_shape(awkward_config c, int n, int /*flag*/) { return row_shape(c, n); }

cudaError_t launch_row(awkward_config c, float* y, const float* x, int n, cudaStream_t stream) {
  return warptune::launch(negate_first<>, row_shape(c, n), stream, y, x, c.level);
}

template <int StaticBytes>
cudaError_t opt_in(std::int64_t bytes) {
  return cudaFuncSetAttribute(negate_first<StaticBytes>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                              static_cast<int>(bytes));
}

template <int StaticBytes>
cudaError_t launch_plainly(awkward_config c, float* y, const float* x, int n, cudaStream_t stream) {
  negate_first<StaticBytes><<<1, 1, static_cast<std::size_t>(row_shape(c, n).shared_bytes), stream>>>(y, x, c.level);
  return cudaGetLastError();
}

auto enqueue_at(warptune::problem& p, int n) {
  return p.enqueue(p.config<awkward_config>(), p.output<float>(1), p.input<float>(1), n, p.stream());
}

auto launch_in(warptune::problem& p, auto shape) {
  return p.launch(shape, p.output<float>(1), p.input<float>(1), p.config(&awkward_config::level));
}

}  // namespace

void exits(awkward_config c, float* y, const float* x, int n, cudaStream_t stream) {
  if (launch_row(c, y, x, n, stream) != cudaSuccess) std::exit(1);
}
WARPTUNE_PLAIN_KERNEL(exits, levels)(warptune::problem& p) { return enqueue_at(p, p.size("n", {2048})); }

void throws(awkward_config c, float* y, const float* x, int n, cudaStream_t stream) {
  if (launch_row(c, y, x, n, stream) != cudaSuccess) throw std::runtime_error("the launch failed");
}
WARPTUNE_PLAIN_KERNEL(throws, levels)(warptune::problem& p) { return enqueue_at(p, p.size("n", {2048})); }

void swallows(awkward_config c, float* y, const float* x, int n, cudaStream_t stream) {
  if (launch_row(c, y, x, n, stream) != cudaSuccess) cudaGetLastError();
}
WARPTUNE_PLAIN_KERNEL(swallows, levels)(warptune::problem& p) {
  const int n = p.size("n", {2048});
  p.exact_size("flag", {0, 1});
  return enqueue_at(p, n);
}

/// It opts in for its longest row, which is also the tuned one.
cudaError_t opts_for_most(awkward_config c, float* y, const float* x, int n, cudaStream_t stream) {
  const cudaError_t status = opt_in<0>(row_shape(c, 8192).shared_bytes);
  return status != cudaSuccess ? status : launch_plainly<0>(c, y, x, n, stream);
}
WARPTUNE_PLAIN_KERNEL(opts_for_most, levels)(warptune::problem& p) { return enqueue_at(p, p.size("n", {8192})); }

cudaError_t opts_once(awkward_config c, float* y, const float* x, int n, cudaStream_t stream) {
  static const cudaError_t status = opt_in<0>(std::int64_t{96} * 1024);
  return status != cudaSuccess ? status : launch_plainly<0>(c, y, x, n, stream);
}
WARPTUNE_PLAIN_KERNEL(opts_once, levels)(warptune::problem& p) { return enqueue_at(p, p.size("n", {2048})); }

/// It forgets its 16 KiB of static shared memory, so from 32 to 48 KiB it launches only after a larger call.
cudaError_t opts_too_late(awkward_config c, float* y, const float* x, int n, cudaStream_t stream) {
  const std::int64_t bytes = row_shape(c, n).shared_bytes;
  const cudaError_t status = bytes > std::int64_t{48} * 1024 ? opt_in<16'384>(bytes) : cudaSuccess;
  return status != cudaSuccess ? status : launch_plainly<16'384>(c, y, x, n, stream);
}
WARPTUNE_PLAIN_KERNEL(opts_too_late, levels)(warptune::problem& p) { return enqueue_at(p, p.size("n", {4096})); }

cudaError_t switches(awkward_config c, float* y, const float* x, int head, cudaStream_t stream) {
  if (head != 64 && head != 128) std::abort();
  return launch_row(c, y, x, head, stream);
}
WARPTUNE_PLAIN_KERNEL(switches, levels)(warptune::problem& p) {
  p.size("n", {4096});
  return enqueue_at(p, p.exact_size("head", {64, 128}));
}

WARPTUNE_KERNEL_AS(two_shapes, levels.at_run_time(), negate_first<>)(warptune::problem& p) {
  p.size("n", {8192});
  return launch_in(p, p.exact_size("flag", {0, 1}) == 0 ? large_shape : small_shape);
}

WARPTUNE_KERNEL_AS(declines, levels.at_run_time(), negate_first<>)(warptune::problem& p) {
  const auto decline = [](int level, int n) {
    if (level == 4 && n > 5000) throw warptune::unavailable{"the row is too long"};
  };
  p.set_up(decline, p.config(&awkward_config::level), p.size("n", {2048}));
  return launch_in(p, row_shape);
}

/// Level 4 wins at every size, so the rule has no other config.
WARPTUNE_KERNEL_AS(learned, levels.at_run_time(), negate_first<>)(warptune::problem& p) {
  p.size("n", {7000, 7100, 7200, 7300, 7400, 7500, 7600, 7700, 7800, 7900, 8000, 8100, 8200, 8300});
  return launch_in(p, row_shape);
}
