// Candidates whose true times are known, for measuring the engine itself.
#include <warptune/warptune.hpp>

struct synthetic_config {
  int id = 0;
};

/// A chain of dependent steps, so that its time is proportional to `steps`.
template <int Copy>
void chain(float* y, const float* x, int steps) {
  float value = *x;
  for (int step = 0; step < steps; ++step) value = value * 0.999F + 1;
  asm volatile("" : : "r"(Copy));  // keeps the linker from folding the copies into one function
  *y = value > 0 ? 1 : 2;
}

template <synthetic_config C, int Faster>
void work(float* y, const float* x, int steps) {
  chain<C.id>(y, x, C.id == Faster ? steps * 10 / 11 : steps);
}

template <synthetic_config C>
void trivial(float* y) {
  *y = 1;
}

constexpr auto hundred = warptune::space(warptune::param("id", &synthetic_config::id, warptune::range(0, 99)));
constexpr auto five_hundred = warptune::space(warptune::param("id", &synthetic_config::id, warptune::range(0, 499)));

auto chain_problem(warptune::problem& p) { return p.call(p.output<float>(1), p.input<float>(1), 22'000); }

WARPTUNE_KERNEL_AS(identical, hundred, work<config, -1>)(warptune::problem& p) { return chain_problem(p); }
WARPTUNE_KERNEL_AS(one_faster, hundred, work<config, 57>)(warptune::problem& p) { return chain_problem(p); }
WARPTUNE_KERNEL(trivial, five_hundred)(warptune::problem& p) { return p.call(p.output<float>(1)); }
