#include <warptune/warptune.hpp>

#include "kernels.hpp"

constexpr auto space = warptune::space(warptune::param("passes", &pass_config::passes, {1, 30}));

WARPTUNE_KERNEL_AS(weigh, space, weigh<config>)(warptune::problem& p) {
  const int n = p.size("n", {2048});
  auto x = p.input<int>(n, warptune::uniform(1, 99));
  auto y = p.output<int>(n);
  return p.call(y, x, 9, n);
}

WARPTUNE_KERNEL(twice, space)(warptune::problem& p) {
  p.size("rounds", {1});
  const int n = p.size("n", {2048});
  auto from = p.input<int>(n, [](int i) { return i % 7 + 1; });
  return p.call(p.output<int>(n), from, n);
}

WARPTUNE_KERNEL(mix, space.on_demand())(warptune::problem& p) {
  const int n = p.size("n", {2048});
  auto mask = p.computed([](std::size_t count) { return static_cast<int>(count - 1); }, std::size_t{256});
  return p.call(p.output<int>(n), p.input<int>(n, warptune::uniform(1, 50)), mask, n);
}
