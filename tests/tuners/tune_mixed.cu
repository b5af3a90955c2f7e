// CUDA alternatives: a family of kernels with different arguments and shapes, and kernels beside a host function.
#include <warptune/alternatives.hpp>

#include "mixed.cuh"

constexpr auto flats = warptune::space(warptune::param("block", &flat_config::block, {32, 64, 2048}));
constexpr auto strides = warptune::space(warptune::param("block", &strided_config::block, {32, 64}),
                                         warptune::param("blocks", &strided_config::blocks, {1, 4}).at_run_time())
                             .on_demand();
constexpr auto members = warptune::family(warptune::key<float, int>("type"), warptune::key("factor", {3}));

WARPTUNE_FAMILY_OF_ALTERNATIVES(kernels, members, (class T, int Factor),
                                (flat, flats, scale_flat<T, Factor, config.block>),
                                (strided, strides, scale_strided<T, carrier>))(warptune::problem& p) {
  const int n = p.size("n", {300});
  auto x = p.input<T>(n, warptune::uniform(1, 99));
  auto y = p.output<T>(n);
  return p.one_of(p.launch(flat_shape, y, x, n), p.launch(strided_shape, n, Factor, x, y));
}

WARPTUNE_ALTERNATIVES(mixed, (library, warptune::space(), scale_by_library<float, 3>),
                      (flat, flats.only_on([](flat_config c, int arch) { return c.block != 64 || arch == 75; }),
                       scale_flat<float, 3, config.block>),
                      (strided, strides, scale_strided<float, carrier>))(warptune::problem& p) {
  const int n = p.size("n", {300});
  auto x = p.input<float>(n);
  auto y = p.output<float>(n);
  return p.one_of(p.enqueue(y, x, n, p.stream()), p.launch(flat_shape, y, x, n), p.launch(strided_shape, n, 3, x, y));
}
