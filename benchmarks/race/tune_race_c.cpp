// warptune's side of the race on the C kernel. Kernel Tuner takes its space from this one's plan.
#include <warptune/warptune.hpp>

#include "../../examples/sgemm/sgemm.hpp"

struct gemm_config {
  int rows = 1;
  int columns = 8;
  int block_k = 32;
  int block_n = 64;
};

constexpr auto space = warptune::space(warptune::param("rows", &gemm_config::rows, {1, 2, 4, 6, 8}),
                                       warptune::param("columns", &gemm_config::columns, {8, 16, 32, 64}),
                                       warptune::param("block_k", &gemm_config::block_k, {32, 64, 128, 256, 512}),
                                       warptune::param("block_n", &gemm_config::block_n, {64, 128, 256, 512}));

WARPTUNE_MACRO_KERNEL(gemm, space, "gemm.c", float(float*, const float*, const float*, int))(warptune::problem& p) {
  const int n = p.size("n", {512});
  auto a = p.input<float>(n * n);
  auto b = p.input<float>(n * n);
  auto c = p.output<float>(n * n);
  p.reference(plain_sgemm, c, a, b, n, n, n);
  return p.call(c, a, b, n);
}
