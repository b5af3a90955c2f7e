// Runs the forward pass with the generated header's config, and checks it against the CPU.
#include <cstdio>

#include <warptune/launch.cuh>

#include "conv2d_tuned.hpp"
#include "reference.cuh"

int main() {
  const conv2d_size size{45, 70, 3, 2};
  const int inputs = size.channels * size.height * size.width;
  const int weights = size.filters * size.channels * conv2d_taps * conv2d_taps;
  std::vector<float> values(inputs + weights);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i % 7) - 3;
  std::vector<float> expected(size.filters * size.height * size.width);
  forward_on_host(expected.data(), values.data(), values.data() + inputs, size);

  float* data = nullptr;
  cudaMalloc(&data, sizeof(float) * (values.size() + expected.size()));
  cudaMemcpy(data, values.data(), sizeof(float) * values.size(), cudaMemcpyHostToDevice);
  const cudaError_t status = conv2d_tuned::conv2d_forward::dispatch(
      warptune::current_gpu(), {size.height, size.width, size.channels, size.filters}, [&]<conv2d_config C>() {
        return warptune::launch(conv2d_forward<C>, conv2d_shape(C, size, size.filters), nullptr, data + values.size(),
                                data, data + inputs, size);
      });
  std::vector<float> got(expected.size());
  cudaMemcpy(got.data(), data + values.size(), sizeof(float) * got.size(), cudaMemcpyDeviceToHost);
  cudaFree(data);
  std::printf("%s\n", status != cudaSuccess ? cudaGetErrorString(status) : got == expected ? "correct" : "WRONG");
  return status != cudaSuccess ? 3 : got == expected ? 0 : 1;
}
