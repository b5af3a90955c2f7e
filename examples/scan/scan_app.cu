// A C++17 application that takes prefix sums under the policy that the generated header picks.
#include <cstdio>
#include <numeric>
#include <vector>

#include <warptune/launch.cuh>

#include "scan_tuned.hpp"

cudaError_t tuned_scan(void* storage, std::size_t& bytes, int* sums, const int* x, int n, cudaStream_t stream) {
  return scan_tuned::dispatch(warptune::current_gpu(), {n},
                              [&](auto c) { return scan<decltype(c)>(storage, bytes, sums, x, n, stream); });
}

int main() {
  constexpr int n = 20'011;
  std::vector<int> values(n);
  for (int i = 0; i < n; ++i) values[i] = i % 7 - 2;

  int* data = nullptr;
  void* storage = nullptr;
  std::size_t bytes = 0;
  std::vector<int> sums(n);
  cudaError_t status = cudaMalloc(&data, 2 * sizeof(int) * n);
  if (status == cudaSuccess) status = cudaMemcpy(data, values.data(), sizeof(int) * n, cudaMemcpyHostToDevice);
  if (status == cudaSuccess) status = tuned_scan(nullptr, bytes, data + n, data, n, nullptr);
  if (status == cudaSuccess) status = cudaMalloc(&storage, bytes);
  if (status == cudaSuccess) status = tuned_scan(storage, bytes, data + n, data, n, nullptr);
  if (status == cudaSuccess) status = cudaMemcpy(sums.data(), data + n, sizeof(int) * n, cudaMemcpyDeviceToHost);
  cudaFree(storage);
  cudaFree(data);
  if (status != cudaSuccess) {
    std::fprintf(stderr, "scan_app: %s\n", cudaGetErrorString(status));
    return 3;
  }

  std::partial_sum(values.begin(), values.end(), values.begin());
  const scan_config used = scan_tuned::lookup(warptune::current_gpu(), {n}).config;
  std::printf("C++%ld, block=%d items=%d: %s\n", __cplusplus / 100 % 100, used.block, used.items,
              sums == values ? "correct" : "WRONG");
  return sums == values ? 0 : 1;
}
