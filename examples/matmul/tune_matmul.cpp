// The same engine on the CPU: candidates are plain function templates.
#include <warptune/warptune.hpp>

#include "matmul.hpp"

using config = matmul_config;

constexpr auto space =
    warptune::space(warptune::param("rows", &config::rows, {2, 3, 4, 6, 8}),
                    warptune::param("vectors", &config::vectors, warptune::range(1, 4)),
                    warptune::param("width", &config::width, {4, 8}),
                    warptune::param("block_k", &config::block_k, {128, 256, 512}),
                    warptune::param("block_n", &config::block_n, {96, 256}))
        .where(&config::rows, &config::vectors, [](int rows, int vectors) { return rows * vectors <= 16; });

WARPTUNE_KERNEL(matmul, space)(warptune::problem& p) {
  const auto [m, n, k] = p.sizes({"m", "n", "k"}, {{96, 96, 96}, {512, 512, 512}, {1024, 24, 1024}});
  auto a = p.input<float>(m * k);
  auto b = p.input<float>(k * n);
  auto c = p.output<float>(m * n);
  p.computes_flops(2.0 * m * n * k);
  p.reference(plain_matmul, c, a, b, m, n, k);
  return p.call(c, a, b, p.scratch<float>(matmul_scratch), m, n, k);
}
