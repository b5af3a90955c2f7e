#include <cstdio>
#include <stdexcept>

#include "faults.hpp"

template <fault_config C>
void twice(float* y, float* x, int n) {
  if (C.kind == fault::refuses) {
    std::puts("what a candidate prints must stay out of --json");
    throw std::runtime_error("not today");
  }
  for (int i = 0; i <= n; ++i) faulty_item<C.kind>(y, x, i, n);
}

WARPTUNE_KERNEL(twice, fault_space)(warptune::problem& p) {
  const int n = p.size("n", {1024});
  auto y = p.output<float>(n);
  return p.call(y, p.input<float>(n), n);
}
