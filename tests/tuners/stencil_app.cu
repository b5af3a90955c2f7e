// Runs the tuned stencil at a size that was never tuned, and checks it. Tests compile it against a header they made.
#include <cmath>
#include <cstdio>
#include <vector>

#include <warptune/launch.cuh>

#include "stencil_tuned.hpp"

using namespace physics::stencil;

template <class T>
T* on_device(const std::vector<T>& values) {
  T* data = nullptr;
  cudaMalloc(&data, values.size() * sizeof(T));
  cudaMemcpy(data, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
  return data;
}

int main() {
  constexpr int width = 37;
  constexpr int height = 19;
  std::vector<__half> values;
  std::vector<int> bins;
  for (int i = 0; i < layers * width * height; ++i) {
    values.push_back(__float2half(static_cast<float>(i % 9)));
    bins.push_back(i % 5);
  }
  const std::vector<__nv_bfloat16> gains = {__float2bfloat16(1), __float2bfloat16(2)};
  std::vector<__half> out(values.size());
  std::vector<float> expected(5);
  float* totals = on_device(expected);
  smooth_on_host(out.data(), expected.data(), {values.data(), width, height}, bins.data(), gains.data());

  cudaMemcpyToSymbol(weights, usual_weights, sizeof usual_weights);
  const cudaError_t status =
      stencil_tuned::dispatch(warptune::current_gpu(), {.width = width, .height = height}, [&]<class C>() {
        std::printf("rows=%d\n", C::value.rows);
        return warptune::launch(smooth<C>, shape_of(C::value, width, height), nullptr, on_device(values), totals,
                                grid{on_device(values), width, height}, on_device(bins), on_device(gains));
      });
  std::vector<float> got(5);
  cudaMemcpy(got.data(), totals, sizeof(float) * got.size(), cudaMemcpyDeviceToHost);
  return status == cudaSuccess && got == expected ? 0 : 1;
}
