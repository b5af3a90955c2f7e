// Host functions that keep all of their work on the timed stream, in ways that could be mistaken for stray work.
#include <thrust/scan.h>
#include <thrust/system/cuda/execution_policy.h>

#include <thread>

#include <warptune/warptune.hpp>

struct warp_config {
  int lanes = 8;
};

constexpr auto widths = warptune::space(warptune::param("lanes", &warp_config::lanes, {8, 32}));
constexpr int count = 96;

__global__ void negate(int* to, const int* from) {
  for (unsigned i = threadIdx.x; i < count; i += blockDim.x) to[i] = -from[i];
}

__global__ void subtract(int* from, const int* amounts) {
  for (unsigned i = threadIdx.x; i < count; i += blockDim.x) from[i] -= amounts[i];
}

__global__ void sum_before(int* sums, const int* items) {
  for (unsigned i = threadIdx.x; i < count; i += blockDim.x) {
    int sum = 0;
    for (unsigned before = 0; before < i; ++before) sum += items[before];
    sums[i] = sum;
  }
}

template <warp_config C>
cudaError_t direct(int* to, const int* from, cudaStream_t stream) {
  negate<<<1, C.lanes, 0, stream>>>(to, from);
  return cudaGetLastError();
}

template <warp_config C>
cudaError_t with_pool_memory(int* to, const int* from, cudaStream_t stream) {
  int* between = nullptr;
  if (const cudaError_t code = cudaMallocAsync(&between, count * sizeof(int), stream); code != cudaSuccess) return code;
  direct<C>(between, from, stream);
  direct<C>(to, between, stream);
  return cudaFreeAsync(between, stream);
}

/// Its output is restored before each launch, so each launch has events of its own.
template <warp_config C>
cudaError_t in_place(int* from, const int* amounts, cudaStream_t stream) {
  subtract<<<1, C.lanes, 0, stream>>>(from, amounts);
  return cudaGetLastError();
}

template <warp_config C>
cudaError_t from_thread(int* to, const int* from, cudaStream_t stream) {
  cudaError_t code = cudaSuccess;
  std::thread launching([&] { code = direct<C>(to, from, stream); });
  launching.join();
  return code;
}

template <warp_config C>
cudaError_t waiting(int* to, const int* from, cudaStream_t stream) {
  direct<C>(to, from, stream);
  return cudaStreamSynchronize(stream);
}

void thrust_sums(int* sums, const int* items, cudaStream_t stream) {
  thrust::exclusive_scan(thrust::cuda::par_nosync.on(stream), items, items + count, sums);
}

auto small_numbers(warptune::problem& p) { return p.input<int>(count, warptune::uniform(1, 50)); }

WARPTUNE_KERNEL(direct, widths)(warptune::problem& p) {
  return p.enqueue(p.output<int>(count), small_numbers(p), p.stream());
}

WARPTUNE_KERNEL(with_pool_memory, widths)(warptune::problem& p) {
  return p.enqueue(p.output<int>(count), small_numbers(p), p.stream());
}

WARPTUNE_KERNEL(in_place, widths)(warptune::problem& p) {
  return p.enqueue(p.accumulator<int>(count), small_numbers(p), p.stream());
}

WARPTUNE_KERNEL(from_thread, widths)(warptune::problem& p) {
  return p.enqueue(p.output<int>(count), small_numbers(p), p.stream());
}

WARPTUNE_KERNEL(waiting, widths)(warptune::problem& p) {
  return p.enqueue(p.output<int>(count), small_numbers(p), p.stream());
}

WARPTUNE_PLAIN_KERNEL(sum_before, widths)(warptune::problem& p) {
  auto sums = p.output<int>(count);
  auto items = small_numbers(p);
  p.baseline("thrust", thrust_sums, sums, items, p.stream());
  return p.launch([](warp_config c) { return warptune::shape{1, c.lanes}; }, sums, items);
}
