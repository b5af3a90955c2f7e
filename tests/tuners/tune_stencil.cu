#include <warptune/warptune.hpp>

#include "stencil.cuh"

namespace physics::stencil {

constexpr auto space = warptune::space(
    warptune::param("registers", &config::registers, {32, 64}), warptune::param("rows", &config::rows, {1, 4, 16, 128}),
    warptune::param("through", &config::through, {staging::direct, staging::shared}));

WARPTUNE_KERNEL(smooth, space)(warptune::problem& p) {
  const int width = p.size("width", {48});
  const int height = p.size("height", {32});
  const int cells = layers * width * height;
  auto values = p.input<__half>(cells);
  auto bins = p.input<int>(cells, warptune::uniform(0, 15));
  auto gains =
      p.input<__nv_bfloat16>(layers, [](int layer) { return __float2bfloat16(1.5F + static_cast<float>(layer)); });
  auto out = p.output<__half>(cells);
  auto totals = p.accumulator<float>(16).within({.absolute = 0.01, .relative = 1e-3});
  auto in = p.computed([=](const __half* data) { return grid{data, width, height}; }, values);
  p.constant<weights>(usual_weights);
  p.reference(smooth_on_host, out, totals, in, bins, gains);
  return p.launch(shape_of, out, totals, in, bins, gains);
}

}  // namespace physics::stencil
