// Host alternatives: one that is built in, one that is compiled on demand, and a call without parameters.
#include <warptune/alternatives.hpp>

#include "choices.hpp"

using choices::split_config;
using choices::tiled_config;

constexpr auto tiles = warptune::space(warptune::param("block", &tiled_config::block, {2, 4}),
                                       warptune::param("passes", &tiled_config::passes, {1, 2}).at_run_time());
constexpr auto splits = warptune::space(warptune::param("block", &split_config::block, {8, 16}),
                                        warptune::param("parts", &split_config::parts, {2, 4}))
                            .where([](split_config c) { return c.block * c.parts != 64; })
                            .on_demand();

WARPTUNE_ALTERNATIVES(twice, (tiled, tiles, choices::tiled<config.block>), (split, splits, choices::split<carrier>),
                      (library, warptune::space(), choices::library))(warptune::problem& p) {
  const int n = p.size("n", {10, 100, 1000});
  auto x = p.input<int>(n, warptune::uniform(1, 99));
  auto y = p.output<int>(n);
  auto partial = p.scratch<int>([](split_config c) { return c.parts; });
  auto passes = p.set_up([](tiled_config c) { return c.passes; }, p.config<tiled_config>());
  return p.one_of(p.call(y, x, n, passes), p.call(y, partial, partial.count(), x, n), p.call(n, x, y));
}

static_assert(decltype(warptune_kernel_twice::declared)::parameter_count == 5);
