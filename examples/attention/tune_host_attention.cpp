// The twin of tune_attention.cu for the CPU, so that a machine without a GPU can measure a family for real.
#include <warptune/alternatives.hpp>

#include "host_attention.hpp"
#include "plain_attention.hpp"

using warptune::param, warptune::powers_of_two;

constexpr auto streams =
    warptune::space(param("queries", &streamed_config::queries, warptune::range(1, 4)),
                    param("block", &streamed_config::block, powers_of_two(16, largest_block)).at_run_time());
constexpr auto tiles = warptune::space(
    param("vectors", &tiled_config::vectors, warptune::range(1, 4)), param("unroll", &tiled_config::unroll, {2, 4, 8}),
    param("block", &tiled_config::block, powers_of_two(16, largest_block)).at_run_time());
constexpr auto members =
    warptune::family(warptune::key<float, bfloat16, fixed8>("type"), warptune::key("head", {32, 64, 128, 256}))
        .on_demand();

WARPTUNE_FAMILY_OF_ALTERNATIVES(host_attention, members, (class T, int Head),
                                (streamed, streams, attend_streamed<T, Head, config.queries>),
                                (tiled, tiles, attend_tiled<T, Head, config.vectors, config.unroll>))
(warptune::problem& p) {
  const int rows = p.size("rows", warptune::log_range(1, 128));
  const int length = p.size("length", warptune::log_range(16, std::min(4096, 32'768 / rows)));
  auto queries = p.input<float>(rows * Head, warptune::uniform(-4, 4));
  auto keys = p.input<T>(length * Head);
  auto values = p.input<T>(length * Head);
  auto out = p.output<float>(rows * Head).within({.absolute = 2e-5, .relative = 1e-4});
  p.heuristic<choose_host_attention<T, Head>>();
  p.reference(plain_attention<T, Head>, out, queries, keys, values, rows, length);
  return p.one_of(p.call(out, queries, keys, values, rows, length, p.config(&streamed_config::block)),
                  p.call(out, queries, keys, values, rows, length, p.config(&tiled_config::block)));
}
