// A C++17 application that takes prefix sums under the tuned policy, wherever that is faster than CUB's own.
#include <cstdio>
#include <numeric>
#include <vector>

#include <warptune/launch.cuh>

#include "scan_tuned.hpp"

template <class T>
cudaError_t tuned_scan(void* storage, T* sums, const T* x, int n, cudaStream_t stream) {
#if CUB_VERSION >= 300500
  return scan<scan_tuned::this_target<T>>(storage, sums, x, n, stream);
#else
  return scan_tuned::dispatch<T>(warptune::current_gpu(), {n},
                                 [&](auto c) { return scan<decltype(c)>(storage, sums, x, n, stream); });
#endif
}

/// The target whose policy CUB takes on the current GPU.
int cub_target() {
  int version = 0;
  return cub::PtxVersion(version) == cudaSuccess ? version / 10 : 0;
}

template <class T>
cudaError_t fastest_scan(void* storage, T* sums, const T* x, int n, cudaStream_t stream) {
  if (scan_tuned::beats_baseline<T>(cub_target())) return tuned_scan(storage, sums, x, n, stream);
  return cub_scan(storage, sums, x, n, stream);
}

template <class T, class Scan>
bool is_right(Scan run_scan) {
  constexpr int n = 20'011;
  std::vector<T> values(n);
  for (int i = 0; i < n; ++i) values[i] = static_cast<T>(i % 7 - 2);

  T* data = nullptr;
  void* storage = nullptr;
  std::vector<T> sums(n);
  cudaError_t status = cudaMalloc(&data, 2 * sizeof(T) * n);
  if (status == cudaSuccess) status = cudaMalloc(&storage, scan_storage_bytes(n));
  if (status == cudaSuccess) status = cudaMemcpy(data, values.data(), sizeof(T) * n, cudaMemcpyHostToDevice);
  if (status == cudaSuccess) status = run_scan(storage, data + n, data, n, nullptr);
  if (status == cudaSuccess) status = cudaMemcpy(sums.data(), data + n, sizeof(T) * n, cudaMemcpyDeviceToHost);
  cudaFree(storage);
  cudaFree(data);
  if (status != cudaSuccess) std::fprintf(stderr, "scan_app: %s\n", cudaGetErrorString(status));
  std::partial_sum(values.begin(), values.end(), values.begin());
  return status == cudaSuccess && sums == values;
}

template <class T>
int count_wrong(const char* type) {
  const bool right = is_right<T>(tuned_scan<T>) && is_right<T>(fastest_scan<T>);
  const scan_config tuned = scan_tuned::for_target<T>(cub_target());
  std::printf("%s: block=%d items=%d, %s: %s\n", type, tuned.block, tuned.items,
              scan_tuned::beats_baseline<T>(cub_target()) ? "in use" : "CUB's policy stays",
              right ? "correct" : "WRONG");
  return right ? 0 : 1;
}

int main() {
  std::printf("C++%ld, CUB %d.%d\n", __cplusplus / 100 % 100, CUB_MAJOR_VERSION, CUB_MINOR_VERSION);
  int wrong = count_wrong<int>("int");
  wrong += count_wrong<long long>("long long");
  wrong += count_wrong<float>("float");
  return wrong == 0 ? 0 : 1;
}
