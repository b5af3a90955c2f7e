#include <warptune/warptune.hpp>

#include "saxpy.cuh"

constexpr auto space = warptune::space(warptune::param("block", &saxpy_config::block, {64, 256, 1024}),
                                       warptune::param("items", &saxpy_config::items, {1, 4}));

WARPTUNE_KERNEL_AS(saxpy, space, saxpy<config.block, config.items>)(warptune::problem& p) {
  const int n = p.size("n", {1 << 16});
  auto x = p.input<float>(n);
  auto y = p.in_out<float>(n);
  return p.launch(saxpy_shape, y, x, 2.0F, n);
}
