// Scales a vector with the config that the generated header picks for this GPU and size: scale_app [N].
#include <cstdio>
#include <cstdlib>
#include <vector>

#include <warptune/launch.cuh>

#include "scale_tuned.hpp"

cudaError_t tuned_scale(float* y, const float* x, float factor, int n, cudaStream_t stream) {
  return scale_tuned::dispatch(warptune::current_gpu(), {.n = n}, [&]<scale_config C>() {
    return warptune::launch(scale<C>, scale_shape(C, n), stream, y, x, factor, n);
  });
}

int main(int argc, char** argv) {
  const int n = argc > 1 ? std::atoi(argv[1]) : 100'003;
  std::vector<float> values(n);
  for (int i = 0; i < n; ++i) values[i] = static_cast<float>(i % 1000);

  float* data = nullptr;
  const std::size_t bytes = values.size() * sizeof(float);
  cudaError_t status = cudaMalloc(&data, 2 * bytes);
  if (status == cudaSuccess) status = cudaMemcpy(data, values.data(), bytes, cudaMemcpyHostToDevice);
  if (status == cudaSuccess) status = tuned_scale(data + n, data, 3, n, nullptr);
  if (status == cudaSuccess) status = cudaMemcpy(values.data(), data + n, bytes, cudaMemcpyDeviceToHost);
  cudaFree(data);
  if (status != cudaSuccess) {
    std::fprintf(stderr, "scale_app: %s\n", cudaGetErrorString(status));
    return 3;
  }

  int wrong = 0;
  for (int i = 0; i < n; ++i) wrong += values[i] != static_cast<float>(3 * (i % 1000)) ? 1 : 0;
  const scale_config used = scale_tuned::lookup(warptune::current_gpu(), {.n = n}).config;
  std::printf("scaled %d values with block=%d items=%d: %d wrong\n", n, used.block, used.items, wrong);
  return wrong == 0 ? 0 : 1;
}
