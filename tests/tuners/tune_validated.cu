#include <warptune/warptune.hpp>

#include "validated.cuh"

constexpr auto space = warptune::space(warptune::param("block", &validated_config::block, {1, 32}));

template <class Shape>
auto launched(warptune::problem& p, Shape shape) {
  const int n = p.size("n", {256});
  auto x = p.input<float>(n);
  return p.launch(shape, p.output<float>(n), x, n);
}

auto enqueued(warptune::problem& p) {
  const int n = p.size("n", {256});
  auto x = p.input<float>(n);
  return p.enqueue(p.output<float>(n), x, n, p.stream());
}

WARPTUNE_KERNEL_AS(above, space, copy_items<config, habit::reads_above>)(warptune::problem& p) {
  return launched(p, covering);
}
WARPTUNE_KERNEL_AS(below, space, copy_items<config, habit::reads_below>)(warptune::problem& p) {
  return launched(p, covering);
}
WARPTUNE_KERNEL_AS(aligned, space, copy_items<config, habit::needs_alignment>)(warptune::problem& p) {
  return launched(p, covering);
}
WARPTUNE_KERNEL_AS(limited, space, copy_items<config, habit::stages_all>)(warptune::problem& p) {
  return launched(p, staging);
}
WARPTUNE_KERNEL_AS(empty, space, copy_items<config, habit::stages_all>)(warptune::problem& p) {
  return launched(p, whole_blocks_first);
}
WARPTUNE_KERNEL_AS(limited_launcher, space, launch_copy<config, staging>)(warptune::problem& p) { return enqueued(p); }
WARPTUNE_KERNEL_AS(empty_launcher, space, launch_copy<config, whole_blocks_first>)(warptune::problem& p) {
  return enqueued(p);
}
WARPTUNE_KERNEL_AS(refusing_launcher, space, refuse_long<config>)(warptune::problem& p) { return enqueued(p); }
