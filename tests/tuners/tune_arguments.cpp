// Kernels that are right only if the body's declarations reach them, and one whose body is a mistake on request.
#include <cstdio>
#include <cstdlib>

#include <warptune/warptune.hpp>

struct blur_config {
  int unroll = 1;
  int passes = 1;
};

template <blur_config C>
void blur(float* y, int n, int radius, int passes, blur_config whole) {
  const bool intact = radius == 16 && whole.unroll == C.unroll && whole.passes == passes;
  std::fprintf(stderr, "n=%d unroll=%d passes=%d\n", n, C.unroll, passes);
  for (int i = 0; i < n; ++i) y[i] = intact ? 1 : 2;
}

void expected_blur(float* y, int n) {
  for (int i = 0; i < n; ++i) y[i] = 1;
}

constexpr auto space = warptune::space(warptune::param("unroll", &blur_config::unroll, {1, 2}),
                                       warptune::param("passes", &blur_config::passes, {1, 3}).at_run_time());

auto declare(warptune::problem& p, int n, int radius) {
  auto y = p.output<float>(n);
  p.reference(expected_blur, y, n);
  return p.call(y, n, radius, p.config(&blur_config::passes), p.config<blur_config>());
}

WARPTUNE_KERNEL_AS(exact, space, blur<config>)(warptune::problem& p) {
  const int n = p.size("n", {64});
  p.processes_items(1000);
  return declare(p, n, p.exact_size("radius", {16}));
}

WARPTUNE_KERNEL_AS(inexact, space, blur<config>)(warptune::problem& p) {
  const int n = p.size("n", {64});
  if (std::getenv("MISTAKE") != nullptr) p.weight(-1);
  p.input<float>(1, [](int) { return static_cast<float>(std::fputs("filled\n", stderr) >= 0); });
  return declare(p, n, p.size("radius", {16}));
}
