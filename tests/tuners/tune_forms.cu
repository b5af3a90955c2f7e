#include <algorithm>

#include <warptune/warptune.hpp>

#include "forms.cuh"

constexpr auto blocks = warptune::space(warptune::param("block", &block_config::block, {32, 64}));

WARPTUNE_KERNEL_AS(fill_with_value, blocks.on_demand(), static_cast<void (*)(float*, float, int)>(fill<config.block>))
(warptune::problem& p) {
  const int n = p.size("n", {300});
  auto y = p.output<float>(n);
  p.reference([=](float* out) { std::fill_n(out, n, 2.5F); }, y);
  return p.launch(block_shape, y, 2.5F, n);
}

constexpr auto types = warptune::family(warptune::key<int, float>("type"));

WARPTUNE_FAMILY(ones, types, (class T), blocks, fill_with_ones<config.block, T>)(warptune::problem& p) {
  const int n = p.size("n", {300});
  auto y = p.output<T>(n);
  p.reference([=](T* out) { std::fill_n(out, n, T{1}); }, y);
  return p.launch(block_shape, y, n);
}

quantised block_of(int value) {
  return {__floats2half2_rn(static_cast<float>(value), 0.5F), {static_cast<signed char>(value % 100)}};
}

WARPTUNE_PLAIN_KERNEL(rescale, blocks)(warptune::problem& p) {
  const int n = p.size("n", {300});
  auto x = p.input<quantised>(n, block_of);
  auto more = p.input<rescaled>(n, [](int i) { return rescaled{{}, i}; });
  auto y = p.output<rescaled>(n).compared_by(
      [](const rescaled& a, const rescaled& b) { return a.bits == b.bits && a.first == b.first; });
  p.constant<offsets>(block_of(3));
  p.reference(
      [=](rescaled* out, const quantised* in) {
        for (int i = 0; i < n; ++i) {
          out[i].scales = in[i].scales;
          out[i].first = in[i].values[0] + i + 3 + 7;
        }
      },
      y, x);
  return p.launch(block_shape, y, p.scratch<rescaled>(n), x, more, block_of(7), n);
}

WARPTUNE_PLAIN_KERNEL(increment, warptune::space(warptune::param("overlaps", &chain_config::overlaps)))
(warptune::problem& p) {
  const int n = p.size("n", {300});
  return p.launch(increment_shape, p.output<int>(n), p.input<int>(n, warptune::uniform(1, 99)), n);
}
