// Scales an array through both tables of tune_mixed.cu, and prints its last item. It is C++17.
#include <cstdio>

#include <warptune/launch.cuh>

#include "mixed_tuned.hpp"

static_assert(mixed_tuned::kernels::alternative_names[1] == "strided");
static_assert(mixed_tuned::kernels::member<int, 3>::valid_for_keys(strided_config{32, 4}, {2}));
static_assert(!mixed_tuned::kernels::member<int, 3>::valid_for_keys(strided_config{32, 4}, {1}));
static_assert(mixed_tuned::kernels::member<int, 3>::valid_for_keys(flat_config{}, {1}));

int main() {
  constexpr int n = 300;
  float* x = nullptr;
  float* y = nullptr;
  float last = 7;
  cudaMalloc(&x, n * sizeof(float));
  cudaMalloc(&y, n * sizeof(float));
  cudaMemcpy(x + n - 1, &last, sizeof last, cudaMemcpyHostToDevice);
  const auto library = [&](auto) { return scale_by_library<float, 3>(y, x, n, nullptr); };
  const auto flat = [&](auto c) {
    constexpr flat_config chosen = decltype(c)::value;
    return warptune::launch(scale_flat<float, 3, chosen.block>, flat_shape(chosen, n), nullptr, y, x, n);
  };
  const auto strided = [&](auto c, strided_config chosen) {
    return warptune::launch(scale_strided<float, decltype(c)>, strided_shape(chosen), nullptr, n, 3, x, y);
  };
  if (mixed_tuned::mixed::dispatch(warptune::current_gpu(), {n}, library, flat, strided) != cudaSuccess) return 1;
  cudaMemcpy(x, y, n * sizeof(float), cudaMemcpyDeviceToDevice);
  if (mixed_tuned::kernels::dispatch<float, 3>(warptune::current_gpu(), {n}, flat, strided) != cudaSuccess) return 1;
  cudaMemcpy(&last, y + n - 1, sizeof last, cudaMemcpyDeviceToHost);
  std::printf("%g\n", static_cast<double>(last));
}
