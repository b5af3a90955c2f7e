// Multiplies two matrices with the generated header's config, and checks the product against the CPU.
#include <cstdio>
#include <vector>

#include <warptune/launch.cuh>

#include "../matmul/plain_matmul.hpp"
#include "gemm_tuned.hpp"

int main() {
  constexpr int m = 70;
  constexpr int n = 45;
  constexpr int k = 53;
  std::vector<float> values(m * k + k * n);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i % 7) - 3;
  std::vector<float> expected(m * n);
  plain_matmul(expected.data(), values.data(), values.data() + m * k, m, n, k);

  float* data = nullptr;
  cudaMalloc(&data, sizeof(float) * (values.size() + expected.size()));
  cudaMemcpy(data, values.data(), sizeof(float) * values.size(), cudaMemcpyHostToDevice);
  const cudaError_t status =
      gemm_tuned::dispatch(warptune::current_gpu(), {.m = m, .n = n, .k = k}, [&]<gemm_config C>() {
        std::printf("block_m=%d block_n=%d: ", C.block_m, C.block_n);
        return warptune::launch(gemm<C>, gemm_shape(C, m, n, k), nullptr, data + values.size(), data, data + m * k, m,
                                n, k);
      });
  std::vector<float> got(expected.size());
  cudaMemcpy(got.data(), data + values.size(), sizeof(float) * got.size(), cudaMemcpyDeviceToHost);
  cudaFree(data);
  std::printf("%s\n", status != cudaSuccess ? cudaGetErrorString(status) : got == expected ? "correct" : "WRONG");
  return status != cudaSuccess ? 3 : got == expected ? 0 : 1;
}
