// Candidates that are host functions, with scratch memory, a CPU reference and two library baselines.
#include <thrust/reduce.h>
#include <thrust/system/cuda/execution_policy.h>

#include <cub/device/device_reduce.cuh>
#include <numeric>

#include <warptune/warptune.hpp>

#include "reduce.cuh"

constexpr auto space =
    warptune::space(warptune::param("block", &reduce_config::block, warptune::powers_of_two(128, 1024)),
                    warptune::param("items", &reduce_config::items, {1, 4, 16}),
                    warptune::param("most_blocks", &reduce_config::most_blocks, {256, 1024}),
                    warptune::param("method", &reduce_config::method, {block_sum::shuffles, block_sum::raking}));

cudaError_t cub_sum(void* storage, std::size_t bytes, float* total, const float* x, int n, cudaStream_t stream) {
  return cub::DeviceReduce::Sum(storage, bytes, x, total, n, stream);
}

// Thrust allocates, waits and returns the sum to the host. That is its interface, so all of it is timed.
cudaError_t thrust_sum(float* total, const float* x, int n, cudaStream_t stream) {
  const float sum = thrust::reduce(thrust::cuda::par.on(stream), x, x + n);
  return cudaMemcpyAsync(total, &sum, sizeof sum, cudaMemcpyHostToDevice, stream);
}

void exact_sum(float* total, const float* x, int n) { *total = static_cast<float>(std::accumulate(x, x + n, 0.0)); }

WARPTUNE_KERNEL(reduce, space)(warptune::problem& p) {
  const int n = p.size("n", {1 << 14, 1 << 20, 1 << 25});
  auto x = p.input<float>(n, warptune::uniform(0, 1));
  auto total = p.output<float>(1).within({.relative = 1e-5});
  auto shares = p.scratch<float>([=](reduce_config c) { return reduce_shares(c, n); });
  auto cub_storage = p.scratch<char>([=](reduce_config) {
    std::size_t bytes = 0;
    cub::DeviceReduce::Sum(nullptr, bytes, static_cast<const float*>(nullptr), static_cast<float*>(nullptr), n);
    return bytes;
  });
  p.moves_bytes(sizeof(float) * n);
  p.computes_flops(n);
  p.reference(exact_sum, total, x, n);
  p.baseline("cub::DeviceReduce", cub_sum, cub_storage, cub_storage.count(), total, x, n, p.stream());
  p.baseline("thrust::reduce", thrust_sum, total, x, n, p.stream());
  return p.enqueue(total, shares, x, n, p.stream());
}
