// A kernel that meets any size: one search makes a table for whole ranges.
#include <warptune/warptune.hpp>

#include "plain_softmax.hpp"
#include "softmax.cuh"

using config = softmax_config;

constexpr auto space = warptune::space(warptune::param("lanes", &config::lanes, warptune::powers_of_two(8, 1024)),
                                       warptune::param("groups", &config::groups, warptune::powers_of_two(1, 16)),
                                       warptune::param("vector", &config::vector, {1, 2, 4}),
                                       warptune::param("unroll", &config::unroll, {1, 2, 4}),
                                       warptune::param("online", &config::online, {false, true}))
                           .where([](config c) { return c.lanes * c.groups >= 32 && c.lanes * c.groups <= 1024; })
                           .on_demand();

WARPTUNE_KERNEL(softmax, space)(warptune::problem& p) {
  const int rows = p.size("rows", warptune::log_range(1, 131'072));
  const int columns = p.size("columns", warptune::log_range(32, std::min(65'536, (1 << 25) / rows)).multiple_of(4));
  auto in = p.input<float>(rows * columns, warptune::uniform(-4, 4));
  auto out = p.output<float>(rows * columns).within({.absolute = 1e-9, .relative = 1e-4});
  p.moves_bytes(2 * sizeof(float) * rows * columns);
  p.reference(plain_softmax, out, in, rows, columns);
  return p.launch(softmax_shape, out, in, rows, columns);
}
