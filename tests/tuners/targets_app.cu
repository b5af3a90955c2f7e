// Launches a kernel whose config is a constant of its target, and prints what the host and the device made of it.
#include <cstdio>

#include <warptune/launch.cuh>
#include <warptune/policy_selector.cuh>

#include "targets_tuned.hpp"

namespace tuned = targets_tuned::staged_copy;

cudaError_t copy(int* y, int* compiled, const int* x, int n, cudaStream_t stream) {
  const auto kernel = staged_copy<tuned::this_target>;
  const copy_config c = tuned::for_target(warptune::loaded_target(kernel));
  return warptune::launch(kernel, copy_shape(c, n), stream, y, compiled, x, n, c.pause_ns);
}

struct block_policy {
  constexpr int operator()(copy_config c) const { return c.block; }
};

/// As CCCL's `cuda::compute_capability`.
struct capability {
  int number;
  __host__ __device__ constexpr int get() const { return number; }
};

using selector = warptune::policy_selector<tuned::this_target, block_policy>;

static_assert(selector{}(capability{80}) == tuned::for_target(80).block);
static_assert(selector{}(capability{86}) == tuned::for_target(86).block);
static_assert(selector{}(capability{999}) == copy_config{}.block);

int main() {
  constexpr int n = 1001;
  int* data = nullptr;
  cudaMalloc(&data, (2 * n + 1) * sizeof(int));
  cudaMemset(data, 1, n * sizeof(int));
  const cudaError_t status = copy(data + n, data + 2 * n, data, n, nullptr);
  int last[2] = {};
  cudaMemcpy(last, data + 2 * n - 1, sizeof last, cudaMemcpyDeviceToHost);
  const int target = warptune::loaded_target(staged_copy<tuned::this_target>);
  std::printf("target %d, host %d, device %d, %s\n", target, tuned::for_target(target).block, last[1],
              status == cudaSuccess && last[0] == 0x01010101 ? "correct" : "WRONG");
}
