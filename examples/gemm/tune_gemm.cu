// A space far too large to compile or measure whole. Variants are compiled as the search asks for them.
#ifdef GEMM_HAS_CUBLAS
#include <cublas_v2.h>
#endif

#include <warptune/warptune.hpp>

#include "../matmul/plain_matmul.hpp"
#include "gemm.cuh"

using config = gemm_config;
using warptune::param;
using warptune::powers_of_two;

constexpr auto space =
    warptune::space(param("block_m", &config::block_m, powers_of_two(16, 256)),
                    param("block_n", &config::block_n, powers_of_two(16, 256)),
                    param("block_k", &config::block_k, powers_of_two(8, 64)),
                    param("thread_m", &config::thread_m, powers_of_two(1, 16)),
                    param("thread_n", &config::thread_n, powers_of_two(1, 16)),
                    param("vector", &config::vector, {1, 2, 4}), param("pad", &config::pad, {0, 1, 4}),
                    param("unroll", &config::unroll, {1, 4, 8}), param("prefetch", &config::prefetch),
                    param("min_blocks", &config::min_blocks, {0, 2}))
        .where(&config::thread_n, &config::vector, [](int thread_n, int vector) { return thread_n % vector == 0; })
        .where(&config::thread_m, &config::thread_n,
               [](int thread_m, int thread_n) { return thread_m * thread_n <= 128; })
        .where([](config c) {
          return gemm_threads(c) >= 64 && c.block_k * (c.block_m + c.block_n) <= 32 * gemm_threads(c);
        })
        .on_demand();

#ifdef GEMM_HAS_CUBLAS
// cuBLAS is column-major, and there C = A * B reads as C' = B' * A'.
cublasStatus_t cublas_gemm(float* c, const float* a, const float* b, int m, int n, int k, cudaStream_t stream) {
  warptune::require_real_gpu();
  static cublasHandle_t handle = nullptr;
  if (handle == nullptr && cublasCreate(&handle) != CUBLAS_STATUS_SUCCESS)
    throw warptune::unavailable{"cuBLAS does not start"};
  const float one = 1;
  const float zero = 0;
  cublasSetStream(handle, stream);
  return cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one, b, n, a, k, &zero, c, n);
}
#endif

WARPTUNE_KERNEL(gemm, space)(warptune::problem& p) {
  const auto [m, n, k] = p.sizes({"m", "n", "k"}, {{512, 512, 512}, {4096, 4096, 4096}});
  auto a = p.input<float>(m * k);
  auto b = p.input<float>(k * n);
  auto c = p.output<float>(m * n).within({.absolute = 1e-4 + 1e-6 * k, .relative = 1e-4});
  p.moves_bytes(4.0 * (m * k + k * n + m * n));
  p.computes_flops(2.0 * m * n * k);
  if (1.0 * m * n * k < 1e9) p.reference(plain_matmul, c, a, b, m, n, k);  // beyond that, the baseline gives the answer
#ifdef GEMM_HAS_CUBLAS
  p.baseline("cuBLAS", cublas_gemm, c, a, b, m, n, k, p.stream());
#endif
  return p.launch(gemm_shape, c, a, b, m, n, k);
}
