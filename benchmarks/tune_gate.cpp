// The host matmul, ten times in each call. The configs that SLOWER names, "tuned" or "all", do it an eleventh time.
#include <cstdlib>
#include <string_view>

#include <warptune/warptune.hpp>

#include "../examples/matmul/matmul.hpp"

template <matmul_config C>
void gate(float* c, const float* a, const float* b, float* scratch, int n) {
  static const char* const given = std::getenv("SLOWER");
  static const std::string_view slower = given != nullptr ? given : "";
  static const int turns = slower == "all" || (slower == "tuned" && C.rows != matmul_config{}.rows) ? 11 : 10;
  for (int turn = 0; turn < turns; ++turn) matmul<C>(c, a, b, scratch, n, n, n);
}

constexpr auto space = warptune::space(warptune::param("rows", &matmul_config::rows, {4, 6}));

WARPTUNE_KERNEL(gate, space)(warptune::problem& p) {
  const auto n = p.size("n", {48, 96, 192});
  auto a = p.input<float>(n * n);
  auto b = p.input<float>(n * n);
  return p.call(p.output<float>(n * n), a, b, p.scratch<float>(matmul_scratch), n);
}
