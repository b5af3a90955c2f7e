// Tunes the kernels of growing.cuh, as shapes and as launchers, in lists and as learned tables.
#include <warptune/warptune.hpp>

#include "growing.cuh"

constexpr auto levels = warptune::space(warptune::param("level", &growing_config::level, {0, 1, 2, 3}));

namespace {

std::array<int, 2> few_sizes(warptune::problem& p) { return p.sizes({"m", "n"}, {{16, 32}, {256, 64}, {300, 400}}); }

std::array<int, 2> many_sizes(warptune::problem& p) {
  const int m = p.size("m", {16, 64, 200, 512});
  return {m, p.size("n", {16, 64, 200, 512})};
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define SHAPED(name, sizes, shape)                                                      \
  WARPTUNE_KERNEL_AS(name, levels, double_first<config.level>)(warptune::problem & p) { \
    sizes(p);                                                                           \
    return p.launch(shape, p.output<float>(1), p.input<float>(1));                      \
  }

#define LAUNCHED(name, sizes, seed, kind)                                                                      \
  WARPTUNE_KERNEL_AS(name, levels, launcher<seed, config.level, launcher_kind::kind>)(warptune::problem & p) { \
    const auto [m, n] = sizes(p);                                                                              \
    return p.enqueue(p.output<float>(1), p.input<float>(1), m, n, p.stream());                                 \
  }
// NOLINTEND(bugprone-macro-parentheses)

SHAPED(called_0, few_sizes, shape_0)
SHAPED(called_1, few_sizes, shape_1)
SHAPED(called_2, many_sizes, shape_2)
SHAPED(called_3, few_sizes, shape_3)
SHAPED(recorded_6, few_sizes, shape_by<6>)
SHAPED(recorded_7, many_sizes, shape_by<7>)
LAUNCHED(captured_8, few_sizes, 8, plain)
LAUNCHED(captured_9, few_sizes, 9, plain)
LAUNCHED(captured_10, many_sizes, 10, plain)
LAUNCHED(captured_11, few_sizes, 11, plain)
LAUNCHED(exiting_12, few_sizes, 12, exits_on_error)
LAUNCHED(unseen_14, few_sizes, 14, on_stream_zero)
