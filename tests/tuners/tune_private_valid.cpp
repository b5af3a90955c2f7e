// Its valid() is where no application can see it.
#include <warptune/warptune.hpp>

#include "strided.hpp"

using settings = strided_config;

constexpr bool valid(settings c, int n) { return n % c.width == 0; }

WARPTUNE_KERNEL(strided,
                warptune::space(warptune::param("width", &strided_config::width, {1, 4})))(warptune::problem& p) {
  const int n = p.size("n", {64});
  return p.call(p.output<float>(n), p.input<float>(n), n, 1);
}
