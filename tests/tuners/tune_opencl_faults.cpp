// Each kind of candidate in faults.cl but 0 and 9 fails in its own way.
#include <warptune/opencl.hpp>

struct twice_config {
  int kind = 0;
};

warptune::shape twice_shape(twice_config c, int n) {
  const int group = c.kind == 6 ? 1 << 20 : 64;
  return {warptune::tiles(n, group), group, c.kind == 7 ? 1 << 30 : 4 * group};
}

constexpr auto space = warptune::space(warptune::param("kind", &twice_config::kind, warptune::range(0, 9)));

using warptune::opencl::local_memory;

WARPTUNE_OPENCL_KERNEL(twice, space, "faults.cl", void(float*, const float*, local_memory, int))(warptune::problem& p) {
  const int n = p.size("n", {4096});
  p.build_options("-DFACTOR=2");
  return p.launch(twice_shape, p.output<float>(n), p.input<float>(n), local_memory{}, n);
}
