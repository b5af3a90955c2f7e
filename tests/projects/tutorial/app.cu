#include <cstdio>
#include <vector>

#include <warptune/launch.cuh>

#include "saxpy_tuned.hpp"

cudaError_t launch_saxpy(float* y, const float* x, float a, int n, cudaStream_t stream) {
  return saxpy_tuned::dispatch(warptune::current_gpu(), {n}, [&](auto c) {
    constexpr saxpy_config config = decltype(c)::value;
    return warptune::launch(saxpy<config.block, config.items>, saxpy_shape(config, n), stream, y, x, a, n);
  });
}

int main() {
  const int n = 50'000;
  std::vector<float> values(2 * n, 1);
  float* data = nullptr;
  cudaError_t status = cudaMalloc(&data, 2 * n * sizeof(float));
  if (status == cudaSuccess) status = cudaMemcpy(data, values.data(), 2 * n * sizeof(float), cudaMemcpyHostToDevice);
  if (status == cudaSuccess) status = launch_saxpy(data, data + n, 2, n, nullptr);
  if (status == cudaSuccess) status = cudaMemcpy(values.data(), data, n * sizeof(float), cudaMemcpyDeviceToHost);
  cudaFree(data);
  std::printf("%s: y[%d] = %g\n", cudaGetErrorString(status), n - 1, values[n - 1]);
  return status == cudaSuccess ? 0 : 1;
}
