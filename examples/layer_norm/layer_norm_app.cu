// A C++17 application that normalises rows with the config that the generated header picks.
#include <cstdio>
#include <vector>

#include <warptune/launch.cuh>

#include "layer_norm_tuned.hpp"
#include "plain_layer_norm.hpp"

cudaError_t tuned_layer_norm(float* y, const float* x, const float* gain, const float* bias, int rows, int columns,
                             cudaStream_t stream) {
  const layer_norm_config config = layer_norm_tuned::lookup(warptune::current_gpu(), {rows, columns}).config;
  return warptune::launch(layer_norm, layer_norm_shape(config, rows, columns), stream, y, x, gain, bias, rows, columns);
}

int main() {
  constexpr int rows = 37;
  constexpr int columns = 301;
  constexpr int cells = rows * columns;
  std::vector<float> values(cells + 2 * columns);  // the input, the gain and the bias
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i * 7 % 23) / 8;
  std::vector<float> expected(cells);
  plain_layer_norm(expected.data(), values.data(), &values[cells], &values[cells + columns], rows, columns);

  float* in = nullptr;
  std::vector<float> result(cells);
  cudaError_t status = cudaMalloc(&in, sizeof(float) * (values.size() + cells));
  float* out = in + values.size();
  if (status == cudaSuccess)
    status = cudaMemcpy(in, values.data(), sizeof(float) * values.size(), cudaMemcpyHostToDevice);
  if (status == cudaSuccess)
    status = tuned_layer_norm(out, in, in + cells, in + cells + columns, rows, columns, nullptr);
  if (status == cudaSuccess) status = cudaMemcpy(result.data(), out, sizeof(float) * cells, cudaMemcpyDeviceToHost);
  cudaFree(in);
  if (status != cudaSuccess) {
    std::fprintf(stderr, "layer_norm_app: %s\n", cudaGetErrorString(status));
    return 3;
  }

  int wrong = 0;
  for (int i = 0; i < cells; ++i) wrong += std::abs(result[i] - expected[i]) <= 1e-4F ? 0 : 1;
  const layer_norm_config used = layer_norm_tuned::lookup(warptune::current_gpu(), {rows, columns}).config;
  std::printf("C++%ld, block=%d blocks_per_sm=%d: %d wrong\n", __cplusplus / 100 % 100, used.block, used.blocks_per_sm,
              wrong);
  return wrong == 0 ? 0 : 1;
}
