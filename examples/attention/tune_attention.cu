// Three types, four head sizes and two kernels: one search makes their tables, with a heuristic as the one to beat.
#include <warptune/alternatives.hpp>

#include "attention.cuh"
#include "plain_attention.hpp"

using warptune::param, warptune::powers_of_two;

constexpr auto wholes = warptune::space(param("lanes", &whole_config::lanes, {8, 16, 32}),
                                        param("unroll", &whole_config::unroll, {1, 2, 4}),
                                        param("block", &whole_config::block, {32, 64, 128, 256}).at_run_time());
constexpr auto splits = warptune::space(param("lanes", &split_config::lanes, {8, 16, 32}),
                                        param("block", &split_config::block, {64, 128, 256}).at_run_time(),
                                        param("parts", &split_config::parts, powers_of_two(2, 64)).at_run_time());
constexpr auto members =
    warptune::family(warptune::key<float, __half, __nv_bfloat16>("type"), warptune::key("head", {32, 64, 128, 256}))
        .on_demand();

WARPTUNE_FAMILY_OF_ALTERNATIVES(attention, members, (class T, int Head),
                                (whole, wholes, attend_whole<T, Head, config.lanes, config.unroll>),
                                (split, splits, attend_split<T, Head, config.lanes>))(warptune::problem& p) {
  const int rows = p.size("rows", warptune::log_range(1, 1024));
  const int length = p.size("length", warptune::log_range(16, std::min(32'768, (1 << 19) / rows)));
  auto queries = p.input<float>(rows * Head, warptune::uniform(-4, 4));
  auto keys = p.input<T>(length * Head);
  auto values = p.input<T>(length * Head);
  auto out = p.output<float>(rows * Head).within({.absolute = 2e-5, .relative = 1e-4});
  auto scratch = p.scratch<float>([=](split_config c) { return split_scratch(c, Head, rows); });
  p.heuristic<choose_attention<T, Head>>();
  p.reference(plain_attention<T, Head>, out, queries, keys, values, rows, length);
  return p.one_of(p.launch(whole_shape<Head>, out, queries, keys, values, length),
                  p.enqueue(out, queries, keys, values, rows, length, scratch, p.config<split_config>(), p.stream()));
}
