// warptune's side of the race on the OpenCL kernel. Kernel Tuner takes its space from this one's plan.
#include <warptune/opencl.hpp>

#include "../../examples/sgemm/sgemm.hpp"

constexpr auto space = warptune::space(warptune::param("group_x", &sgemm_config::group_x, {2, 8, 16}),
                                       warptune::param("group_y", &sgemm_config::group_y, {2, 8}),
                                       warptune::param("rows", &sgemm_config::rows, {2, 4, 8}),
                                       warptune::param("columns", &sgemm_config::columns, {2, 8, 16}),
                                       warptune::param("depth", &sgemm_config::depth, {16, 64}));

WARPTUNE_OPENCL_KERNEL(sgemm, space, "../../examples/sgemm/sgemm.cl",
                       void(float*, const float*, const float*, int, int, int))
(warptune::problem& p) {
  const auto [m, n, k] = p.sizes({"m", "n", "k"}, {{512, 512, 512}});
  auto a = p.input<float>(m * k);
  auto b = p.input<float>(k * n);
  auto c = p.output<float>(m * n);
  p.reference(plain_sgemm, c, a, b, m, n, k);
  return p.launch(sgemm_shape, c, a, b, m, n, k);
}
