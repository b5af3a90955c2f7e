// Two kernels whose occupancy depends on block, tile, shared memory and register cap together.
// Try: tune_conv2d plan --arch sm_86 --min-occupancy 75
#include <warptune/occupancy.hpp>
#include <warptune/warptune.hpp>

#include "cudnn_baseline.hpp"
#include "reference.cuh"

using config = conv2d_config;

constexpr auto space =
    warptune::space(warptune::param("block_x", &config::block_x, {16, 32}),
                    warptune::param("block_y", &config::block_y, {8, 16}),
                    warptune::param("tile", &config::tile, {2, 8}), warptune::param("staged", &config::staged, {1, 4}),
                    warptune::param("registers", &config::registers, warptune::register_cliffs(86, 64)))
        .where([](config c) {
          return c.block_x * c.block_y <= 256 && warptune::is_register_cliff(86, c.block_x * c.block_y, c.registers);
        })
        .on_demand();

static_assert(warptune::occupancy_of(86, {.block = 256, .registers = config{}.registers}).percent > 50);

conv2d_size declare_size(warptune::problem& p) {
  const auto [height, width, channels, filters] =
      p.sizes({"height", "width", "channels", "filters"}, {{56, 56, 32, 32}, {512, 512, 8, 8}});
  return {height, width, channels, filters};
}

WARPTUNE_KERNEL(conv2d_forward, space)(warptune::problem& p) {
  const conv2d_size size = declare_size(p);
  const int pixels = size.height * size.width;
  const int weights = size.filters * size.channels * conv2d_taps * conv2d_taps;
  auto x = p.input<float>(size.channels * pixels);
  auto w = p.input<float>(weights);
  auto y = p.output<float>(size.filters * pixels).within({.absolute = 1e-3, .relative = 1e-4});
  p.moves_bytes(4.0 * ((size.channels + size.filters) * pixels + weights));
  p.computes_flops(2.0 * weights * pixels);
  p.reference(forward_on_host, y, x, w, size);
#ifdef CONV2D_HAS_CUDNN
  p.comparison("cuDNN", cudnn_forward, y, x, w, size, p.stream());
#endif
  return p.launch([=](config c) { return conv2d_shape(c, size, size.filters); }, y, x, w, size);
}

WARPTUNE_KERNEL(conv2d_backward, space)(warptune::problem& p) {
  const conv2d_size size = declare_size(p);
  const int pixels = size.height * size.width;
  const int weights = size.filters * size.channels * conv2d_taps * conv2d_taps;
  auto dy = p.input<float>(size.filters * pixels);
  auto x = p.input<float>(size.channels * pixels);
  auto w = p.input<float>(weights);
  auto dx = p.output<float>(size.channels * pixels).within({.absolute = 1e-3, .relative = 1e-4});
  auto dw = p.accumulator<float>(weights).within({.absolute = 1e-3 + 1e-7 * pixels, .relative = 1e-4});
  p.moves_bytes(4.0 * ((2 * size.channels + size.filters) * pixels + 2 * weights));
  p.computes_flops(4.0 * weights * pixels);
  p.reference(backward_on_host, dx, dw, dy, x, w, size);
#ifdef CONV2D_HAS_CUDNN
  p.comparison("cuDNN", cudnn_backward, dx, dw, dy, x, w, size, p.stream());
#endif
  return p.launch([=](config c) { return conv2d_shape(c, size, size.channels); }, dx, dw, dy, x, w, size);
}
