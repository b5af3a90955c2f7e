// A kernel with a few sizes, one with a range of them, and a family, each with a heuristic.
#include <warptune/warptune.hpp>

#include "incumbent.hpp"

using incumbent::config;

constexpr auto space = warptune::space(warptune::param("block", &config::block, {1, 2, 4, 8, 16, 32})).at_run_time();

WARPTUNE_KERNEL_AS(listed, space, incumbent::count<int>)(warptune::problem& p) {
  const int n = p.size("n", {100, 10'000});
  p.heuristic<incumbent::choose>();
  return p.call(p.output<int>(1), p.config(&config::block), n);
}

WARPTUNE_KERNEL_AS(learned, space, incumbent::count<int>)(warptune::problem& p) {
  const int n = p.size("n", warptune::log_range(10, 100'000));
  p.heuristic<incumbent::choose>();
  return p.call(p.output<int>(1), p.config(&config::block), n);
}

constexpr auto members = warptune::family(warptune::key<int, float>("type"), warptune::key("width", {2, 16}));

WARPTUNE_FAMILY(keyed, members, (class T, int Width), space, incumbent::count<T>)(warptune::problem& p) {
  const int n = p.size("n", warptune::log_range(10, 100'000));
  p.heuristic<incumbent::by_keys::choose<T, Width>>();
  return p.call(p.output<T>(1), p.config(&config::block), n);
}
