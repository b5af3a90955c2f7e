#include <algorithm>

#include <warptune/warptune.hpp>

#include "launches.cuh"

constexpr auto clusters = warptune::space(warptune::param("cluster", &cluster_config::cluster, {1, 2, 5, 8, 16, 24}));

auto declare_passing(warptune::problem& p) {
  constexpr int n = passing_blocks * 32;
  auto x = p.input<int>(n, warptune::uniform(1, 1000));
  auto y = p.output<int>(n);
  p.reference([](int* out, const int* in) { std::copy_n(in, n, out); }, y, x);
  return p.launch(passing_shape, y, x);
}

WARPTUNE_PLAIN_KERNEL(pass_on, clusters)(warptune::problem& p) { return declare_passing(p); }
WARPTUNE_PLAIN_KERNEL(pass_in_pairs, clusters)(warptune::problem& p) { return declare_passing(p); }

constexpr auto grids = warptune::space(warptune::param("blocks", &grid_config::blocks, {2, 20, 100'000}),
                                       warptune::param("waves", &grid_config::waves, {0, 1, 2}));

WARPTUNE_PLAIN_KERNEL(add_total, grids)(warptune::problem& p) {
  return p.launch(total_shape, p.output<int>(500), p.accumulator<int>(1), p.input<int>(500, warptune::uniform(1, 9)),
                  500);
}

WARPTUNE_KERNEL(product, warptune::space(warptune::param("steps", &product_config::steps, {1, 2, 4})).on_demand())(
    warptune::problem& p) {
  return p.enqueue(p.output<float>(128), p.stream());
}
