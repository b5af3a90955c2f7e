#include <warptune/warptune.hpp>

#include "coarse.hpp"
#include "probes.hpp"

constexpr auto space = warptune::space(warptune::param("passes", &probe_config::passes, {1, 40})).on_demand();

auto body(warptune::problem& p) {
  shared_setting = private_setting = 64;
  const int n = p.size("n", {4096});
  return p.call(p.output<int>(n), n);
}

WARPTUNE_KERNEL(flags, space)(warptune::problem& p) { return body(p); }
WARPTUNE_KERNEL(wrong_only_when_lean, space)(warptune::problem& p) { return body(p); }
WARPTUNE_KERNEL(wrong_only_as_built, space)(warptune::problem& p) { return body(p); }
WARPTUNE_KERNEL(has_own_copy, space)(warptune::problem& p) { return body(p); }
