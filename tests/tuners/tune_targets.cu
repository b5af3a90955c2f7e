#include <warptune/warptune.hpp>

#include "targets.cuh"

constexpr auto space = warptune::space(warptune::param("block", &copy_config::block, {32, 64, 96, 128, 256}),
                                       warptune::param("pause_ns", &copy_config::pause_ns, {0}).at_run_time());

auto declare_copy(warptune::problem& p) {
  const int n = p.size("n", {512, 2048});
  return p.launch(copy_shape, p.output<int>(n), p.scratch<int>(1), p.input<int>(n, warptune::uniform(1, 99)), n,
                  p.config(&copy_config::pause_ns));
}

WARPTUNE_KERNEL(staged_copy, space.per_target())(warptune::problem& p) { return declare_copy(p); }

WARPTUNE_KERNEL_AS(one_generation, space.per_target_without_ptx(), staged_copy<carrier>)(warptune::problem& p) {
  return declare_copy(p);
}

constexpr auto rows_up_to(int most) {
  return warptune::space(warptune::param("tile", &rows_config::tile, {32, 64}),
                         warptune::param("most_rows", &rows_config::most_rows, warptune::range(most, most)))
      .default_config({.most_rows = most})
      .at_run_time()
      .per_target();
}

auto declare_rows(warptune::problem& p) {
  const int n = p.size("n", {256});
  return p.launch(rows_shape, p.output<int>(n), n);
}

WARPTUNE_KERNEL_AS(any_rows, rows_up_to(1 << 30), number_rows)(warptune::problem& p) { return declare_rows(p); }
WARPTUNE_KERNEL_AS(few_rows, rows_up_to(1 << 20), number_rows)(warptune::problem& p) { return declare_rows(p); }
