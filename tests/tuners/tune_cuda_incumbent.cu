#include <warptune/warptune.hpp>

#include "cuda_incumbent.cuh"

using cuda_incumbent::config;

constexpr auto space = warptune::space(warptune::param("block", &config::block, {32, 64, 256})).at_run_time();

WARPTUNE_KERNEL_AS(number, space, cuda_incumbent::number)(warptune::problem& p) {
  const int n = p.size("n", {100, 10'000});
  p.heuristic<cuda_incumbent::choose>();
  return p.launch(cuda_incumbent::shape_of, p.output<int>(n), n);
}
