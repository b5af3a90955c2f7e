// A library's kernel whose set-up stays outside the timed span, with its own number type and a run-time parameter.
#include <warptune/warptune.hpp>

#include "hopper_gemm.cuh"

using gemm_config = hopper_gemm_config;

constexpr auto space = warptune::space(warptune::param("tile_m", &gemm_config::tile_m, {64, 128, 256}),
                                       warptune::param("tile_n", &gemm_config::tile_n, {64, 128, 256}),
                                       warptune::param("cluster_m", &gemm_config::cluster_m, {1, 2}),
                                       warptune::param("cluster_n", &gemm_config::cluster_n, {1, 2}),
                                       warptune::param("pingpong", &gemm_config::pingpong),
                                       warptune::param("swizzle", &gemm_config::swizzle, {1, 2, 4, 8}).at_run_time())
                           .where([](gemm_config c) { return c.pingpong ? c.tile_m == 64 : c.tile_m >= 128; })
                           .where([](gemm_config c) { return c.tile_m * c.tile_n <= 128 * 256; })
                           .on_demand();

static __global__ void plain_gemm(cutlass::half_t* d, const cutlass::half_t* a, const cutlass::half_t* b, int n,
                                  int k) {
  const long row = blockIdx.x;
  for (long column = threadIdx.x; column < n; column += blockDim.x) {
    float sum = 0;
    for (int i = 0; i < k; ++i) sum += static_cast<float>(a[row * k + i]) * static_cast<float>(b[column * k + i]);
    d[row * n + column] = static_cast<cutlass::half_t>(sum);
  }
}

WARPTUNE_KERNEL(hopper_gemm, space)(warptune::problem& p) {
  using half = cutlass::half_t;
  const auto [m, n, k] = p.sizes({"m", "n", "k"}, {{256, 4096, 1024}, {2048, 2048, 2048}});
  auto a = p.input<half>(m * k).named("a");
  auto b = p.input<half>(n * k).named("b");
  auto d = p.output<half>(m * n).named("d");
  p.computes_flops(2.0 * m * n * k);
  const auto plain = [](half* out, const half* left, const half* right, int rows, int columns, int depth,
                        cudaStream_t stream) {
    plain_gemm<<<rows, 256, 0, stream>>>(out, left, right, columns, depth);
    return cudaGetLastError();
  };
  p.comparison("a plain kernel", plain, d, a, b, m, n, k, p.stream());  // it gives the right answer
  return p.enqueue_prepared(d, a, b, m, n, k, p.config(&gemm_config::swizzle));
}
