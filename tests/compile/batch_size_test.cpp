#include <warptune/detail/compile/batch_size.hpp>
#include <warptune/detail/compile/recipe.hpp>

#include "../support/scratch.hpp"

namespace batch_sizes {

/// What is learnt from runs of 1 to 12 variants.
compile_costs learnt_costs(double fixed_seconds, double each_seconds, double expected_ratio) {
  compile_costs costs({}, expected_ratio);
  for (std::size_t size = 1; size <= 12; ++size)
    costs.learn({std::vector<row>(size, {1}), fixed_seconds + each_seconds * static_cast<double>(size)});
  return costs;
}

TEST_CASE("the kind of source splits a compile's time until runs of several sizes show the split") {
  recipe how;
  how.macro_file = "kernel.c";
  const double on_host = how.expected_cost_ratio();
  how.build.add("language", "CUDA");
  const double with_nvcc = how.expected_cost_ratio();
  CHECK(on_host < 1);
  CHECK(with_nvcc > 1);
  for (const double expected : {on_host, with_nvcc}) {
    const compile_costs first({{.variants = {{1}}, .seconds = 3}}, expected);
    CHECK(first.fixed_seconds() / first.each_seconds() == Approx(expected));
    CHECK(learnt_costs(2, 0.5, expected).fixed_seconds() == Approx(2).epsilon(0.25));
  }
}

TEST_CASE("a sweep's batch takes twelve times the fixed time, and at least two seconds") {
  CHECK(sweeping_batch(learnt_costs(1, 0.5, 2)) == Approx(24).epsilon(0.05));
  CHECK(sweeping_batch(learnt_costs(0.05, 0.1, 0.5)) == Approx(20).epsilon(0.05));
}

}  // namespace batch_sizes
