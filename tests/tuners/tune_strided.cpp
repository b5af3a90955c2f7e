#include <warptune/warptune.hpp>

#include "strided_valid.hpp"

constexpr auto space = warptune::space(warptune::param("width", &strided_config::width, {1, 2, 4, 8, 16}),
                                       warptune::param("passes", &strided_config::passes, {1, 2, 3}).at_run_time());

auto declare(warptune::problem& p) {
  const int n = p.size("n", {1024});
  return p.call(p.output<float>(n), p.input<float>(n), n, p.config(&strided_config::passes));
}

WARPTUNE_KERNEL_AS(built_in, space, strided<carrier>)(warptune::problem& p) { return declare(p); }
WARPTUNE_KERNEL_AS(on_demand, space.on_demand(), strided<carrier>)(warptune::problem& p) { return declare(p); }
