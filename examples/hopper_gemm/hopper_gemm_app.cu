// A C++17 application that multiplies with the CUTLASS kernel that the generated header picks. It needs a Hopper GPU.
#include <cstdio>
#include <vector>

#include <warptune/launch.cuh>

#include "hopper_gemm_tuned.hpp"

gemm_launch tuned_gemm(cutlass::half_t* d, const cutlass::half_t* a, const cutlass::half_t* b, int m, int n, int k) {
  return hopper_gemm_tuned::dispatch(warptune::current_gpu(), {m, n, k}, [&](auto c, hopper_gemm_config chosen) {
    return hopper_gemm<decltype(c)>(d, a, b, m, n, k, chosen.swizzle);
  });
}

int main() {
  constexpr int m = 300;
  constexpr int n = 264;
  constexpr int k = 136;
  if (warptune::current_gpu().arch != 90) {
    std::fprintf(stderr, "hopper_gemm_app: there is no sm_90 device\n");
    return 3;
  }
  std::vector<cutlass::half_t> values((m + n) * k);  // small integers, whose products and sums are exact
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = cutlass::half_t(static_cast<int>(i * 5 % 7) - 3);
  std::vector<cutlass::half_t> result(m * n);

  cutlass::half_t* data = nullptr;
  bool ran = cudaMalloc(&data, 2 * (values.size() + result.size())) == cudaSuccess &&
             cudaMemcpy(data, values.data(), 2 * values.size(), cudaMemcpyHostToDevice) == cudaSuccess;
  const gemm_launch launch = ran ? tuned_gemm(data + values.size(), data, data + m * k, m, n, k) : gemm_launch();
  ran = launch && launch(nullptr) == cutlass::Status::kSuccess &&
        cudaMemcpy(result.data(), data + values.size(), 2 * result.size(), cudaMemcpyDeviceToHost) == cudaSuccess;
  cudaFree(data);

  int wrong = 0;
  for (int cell = 0; cell < m * n; ++cell) {
    float sum = 0;
    for (int i = 0; i < k; ++i)
      sum += static_cast<float>(values[cell / n * k + i]) * static_cast<float>(values[(m + cell % n) * k + i]);
    wrong += static_cast<float>(result[cell]) == sum ? 0 : 1;
  }
  std::printf("%s\n", !ran ? "the launch failed" : wrong == 0 ? "correct" : "WRONG");
  return ran && wrong == 0 ? 0 : 1;
}
