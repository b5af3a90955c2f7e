#include <warptune/warptune.hpp>

#include "kernels.cuh"

constexpr auto space = warptune::space(warptune::param("block", &tile_config::block, {32, 128}),
                                       warptune::param("items", &tile_config::items, {1, 4}))
                           .where([](tile_config c) { return c.block == 128 || c.items == 1; });

WARPTUNE_KERNEL_AS(weigh, space, weigh<config.block, config.items>)(warptune::problem& p) {
  const int n = p.size("n", {4096});
  auto x = p.input<float>(n);
  auto y = p.output<float>(n);
  return p.launch(tile_shape, y, x, 0.5F, n);
}

WARPTUNE_KERNEL_AS(launcher, space, launch_reverse<config.block, config.items>)(warptune::problem& p) {
  const int n = p.size("n", {4096});
  auto from = p.input<float>(n, [](int i) { return static_cast<float>(i % 7); });
  return p.enqueue(p.output<float>(n), from, n, p.stream());
}

WARPTUNE_KERNEL_AS(shift, space.on_demand(), shift<config.items>)(warptune::problem& p) {
  const int n = p.size("n", {4096});
  auto view = p.computed([](const float* items) { return shift_view{items, 3}; }, p.input<float>(n));
  return p.launch(shift_shape, p.output<float>(n), view, n);
}
