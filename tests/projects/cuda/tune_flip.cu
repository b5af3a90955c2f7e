#include <warptune/warptune.hpp>

#include "flip.cuh"

constexpr auto space = warptune::space(warptune::param("tile", &flip_config::tile, {256, 4096, 16384}))
                           .only_on([](flip_config c, int arch) { return c.tile <= 12288 || arch == 90; });

WARPTUNE_KERNEL(flip, space)(warptune::problem& p) {
  const int n = p.size("n", {16384});
  auto in = p.input<int>(n, [](int i) { return i; });
  return p.launch([](flip_config) { return warptune::shape{1, 256}; }, p.output<int>(n), in, n);
}
