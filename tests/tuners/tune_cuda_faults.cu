#include "faults.hpp"

template <fault_config C>
__global__ void twice(float* y, float* x, int n) {
  faulty_item<C.kind>(y, x, static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x), n);
}

WARPTUNE_KERNEL(twice, fault_space)(warptune::problem& p) {
  const int n = p.size("n", {1024});
  auto y = p.output<float>(n);
  const auto shape = [=](fault_config c) {
    return warptune::shape{n / 64 + 1, 64, c.kind == fault::refuses ? 1 << 20 : 0};
  };
  return p.launch(shape, y, p.input<float>(n), n);
}

WARPTUNE_KERNEL_AS(never_fits, fault_space, twice<config>)(warptune::problem& p) {
  auto y = p.output<float>(1);
  return p.launch([](fault_config) { return warptune::shape{1, 2048, 1 << 20}; }, y, p.input<float>(1), 1);
}

WARPTUNE_KERNEL_AS(enqueued, warptune::space(warptune::param("kind", &fault_config::kind, {fault_config{}.kind})),
                   twice<config>)(warptune::problem& p) {
  return p.enqueue(p.output<float>(1), p.input<float>(1), 1);
}
