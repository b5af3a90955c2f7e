// Sums a vector with the config that the generated header picks for this GPU and size: reduce_app [N].
#include <cstdio>
#include <cstdlib>
#include <vector>

#include <warptune/launch.cuh>

#include "reduce_tuned.hpp"

int main(int argc, char** argv) {
  const int n = argc > 1 ? std::atoi(argv[1]) : 100'003;
  std::vector<float> values(n);
  long expected = 0;
  for (int i = 0; i < n; ++i) {
    values[i] = static_cast<float>(i % 3);
    expected += i % 3;
  }

  float sum = 0;
  const cudaError_t status = reduce_tuned::dispatch(warptune::current_gpu(), {.n = n}, [&]<reduce_config C>() {
    float* data = nullptr;  // the total, the input, and the scratch memory that this config needs
    cudaError_t code = cudaMalloc(&data, sizeof(float) * (1 + values.size() + reduce_shares(C, n)));
    if (code == cudaSuccess) code = cudaMemcpy(data + 1, values.data(), sizeof(float) * n, cudaMemcpyHostToDevice);
    if (code == cudaSuccess) code = reduce<C>(data, data + 1 + n, data + 1, n, nullptr);
    if (code == cudaSuccess) code = cudaMemcpy(&sum, data, sizeof sum, cudaMemcpyDeviceToHost);
    cudaFree(data);
    std::printf("block=%d items=%d most_blocks=%d\n", C.block, C.items, C.most_blocks);
    return code;
  });
  if (status != cudaSuccess) {
    std::fprintf(stderr, "reduce_app: %s\n", cudaGetErrorString(status));
    return 3;
  }
  std::printf("the sum of %d values is %.0f, and should be %ld\n", n, sum, expected);
  return std::abs(sum - static_cast<double>(expected)) <= 1e-6 * static_cast<double>(expected) ? 0 : 1;
}
