#include <my/sum.hpp>
#include <warptune/warptune.hpp>

static_assert(sizeof GREETING == 10, "the tuner inherits the definitions of what it links");

constexpr auto space = warptune::space(warptune::param("repeats", &sum_config::repeats, {1, 20, 50}));

WARPTUNE_KERNEL(sum, space)(warptune::problem& p) {
  const int n = p.size("n", {500});
  return p.call(p.output<float>(1), p.input(std::vector<float>(static_cast<std::size_t>(n), 0.5F)), n);
}
