// Tunes an OpenCL kernel, beside CLBlast where that is installed.
#include <warptune/opencl.hpp>

#include "sgemm.hpp"

#ifdef WITH_CLBLAST
#define CL_TARGET_OPENCL_VERSION 120
#include <clblast_c.h>

CLBlastStatusCode clblast_sgemm(cl_command_queue queue, cl_mem c, cl_mem a, cl_mem b, size_t m, size_t n, size_t k) {
  return CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, m, n, k, 1, a, 0, k, b, 0, n, 0, c,
                      0, n, &queue, nullptr);
}
#endif

constexpr auto space = warptune::space(warptune::param("group_x", &sgemm_config::group_x, {2, 4, 8, 16, 32}),
                                       warptune::param("group_y", &sgemm_config::group_y, {2, 4, 8, 16}),
                                       warptune::param("rows", &sgemm_config::rows, {1, 2, 4, 8}),
                                       warptune::param("columns", &sgemm_config::columns, {1, 2, 4, 8, 16}),
                                       warptune::param("depth", &sgemm_config::depth, {8, 16, 32}))
                           .where([](sgemm_config c) { return c.rows * c.columns <= 64; });

WARPTUNE_OPENCL_KERNEL(sgemm, space, "sgemm.cl", void(float*, const float*, const float*, int, int, int))
(warptune::problem& p) {
  const auto [m, n, k] = p.sizes({"m", "n", "k"}, {{256, 256, 256}});
  auto a = p.input<float>(m * k);
  auto b = p.input<float>(k * n);
  auto c = p.output<float>(m * n);
  p.moves_bytes(4.0 * (m * k + k * n + m * n));
  p.computes_flops(2.0 * m * n * k);
  p.reference(plain_sgemm, c, a, b, m, n, k);
#ifdef WITH_CLBLAST
  using warptune::opencl::memory;
  p.comparison("CLBlast", clblast_sgemm, warptune::opencl::queue(), memory(c), memory(a), memory(b), m, n, k);
#endif
  return p.launch(sgemm_shape, c, a, b, m, n, k);
}
