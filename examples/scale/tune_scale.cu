#include <warptune/warptune.hpp>

#include "scale.cuh"

constexpr auto space = warptune::space(warptune::param("block", &scale_config::block, {64, 128, 256, 512, 1024}),
                                       warptune::param("items", &scale_config::items, {1, 2, 4, 8}))
                           .where([](scale_config c) { return c.block * c.items <= 4096; });

WARPTUNE_KERNEL(scale, space)(warptune::problem& p) {
  const int n = p.size("n", {1'000, 1 << 16, 1 << 24});
  auto x = p.input<float>(n);
  auto y = p.output<float>(n);
  p.moves_bytes(2 * sizeof(float) * n);
  return p.launch(scale_shape, y, x, 2.5F, n);
}
