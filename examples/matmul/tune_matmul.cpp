// The same engine on the CPU: candidates are plain function templates.
#include <warptune/warptune.hpp>

#include "matmul.hpp"
#include "plain_matmul.hpp"

using config = matmul_config;

// 13,920 configs. The search asks for about a hundred at each size, and only those are compiled.
constexpr auto space =
    warptune::space(warptune::param("rows", &config::rows, warptune::range(1, 12)),
                    warptune::param("vectors", &config::vectors, warptune::range(1, 4)),
                    warptune::param("width", &config::width, {4, 8, 16}),
                    warptune::param("block_k", &config::block_k, {32, 48, 64, 96, 128, 192, 256, 384, 512, 1024}),
                    warptune::param("block_n", &config::block_n, warptune::range(32, 512, 32)))
        .where(&config::rows, &config::vectors, [](int rows, int vectors) { return rows * vectors <= 16; })
        .on_demand();

WARPTUNE_KERNEL(matmul, space)(warptune::problem& p) {
  const auto [m, n, k] = p.sizes({"m", "n", "k"}, {{96, 96, 96}, {512, 512, 512}, {1024, 24, 1024}});
  auto a = p.input<float>(m * k);
  auto b = p.input<float>(k * n);
  auto c = p.output<float>(m * n);
  p.moves_bytes(4.0 * (m * k + k * n + m * n));
  p.computes_flops(2.0 * m * n * k);
  p.reference(plain_matmul, c, a, b, m, n, k);
  return p.call(c, a, b, p.scratch<float>(matmul_scratch), m, n, k);
}
