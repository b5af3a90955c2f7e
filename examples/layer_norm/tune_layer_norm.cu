// A kernel that is no template: every config runs the same code, so the tuner compiles no variant.
#include <warptune/warptune.hpp>

#include "layer_norm.cuh"
#include "plain_layer_norm.hpp"

constexpr auto space =
    warptune::space(warptune::param("block", &layer_norm_config::block, warptune::powers_of_two(32, 1024)),
                    warptune::param("blocks_per_sm", &layer_norm_config::blocks_per_sm, {1, 4, 16, 64}));

WARPTUNE_PLAIN_KERNEL(layer_norm, space)(warptune::problem& p) {
  const auto [rows, columns] = p.sizes({"rows", "columns"}, {{64, 4096}, {8192, 768}, {8192, 4096}});
  auto x = p.input<float>(rows * columns).named("x");
  auto gain = p.input<float>(columns, warptune::uniform(0.5, 1.5)).named("gain");
  auto bias = p.input<float>(columns).named("bias");
  auto y = p.output<float>(rows * columns).named("y");
  p.moves_bytes(2 * sizeof(float) * rows * columns);
  p.reference(plain_layer_norm, y, x, gain, bias, rows, columns);
  return p.launch(layer_norm_shape, y, x, gain, bias, rows, columns);
}
