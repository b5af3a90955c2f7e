// Each way to give a kernel many sizes or real inputs.
#include <stdexcept>
#include <warptune/warptune.hpp>

struct config {
  int step = 1;
};

constexpr auto space = warptune::space(warptune::param("step", &config::step, {1, 2}));

/// The step 2 is wrong where the count is a multiple of 1009.
template <config C>
void copy(float* y, const float* x, int count) {
  for (int first = 0; first < (count % 1009 == 0 ? 1 : C.step); ++first) {
    for (int i = first; i < count; i += C.step) y[i] = x[i];
  }
}

auto copying(warptune::problem& p, int count) { return p.call(p.output<float>(count), p.input<float>(count), count); }

const std::vector<std::array<int, 2>>& layer_shapes() {
  static std::vector<std::array<int, 2>> shapes;
  for (int i = static_cast<int>(shapes.size()); i < 3000; ++i) shapes.push_back({1 + i % 100, 1 + i / 100});
  return shapes;
}

WARPTUNE_KERNEL_AS(listed, space, copy<config>)(warptune::problem& p) {
  const auto [m, n] = p.sizes({"m", "n"}, layer_shapes());
  return copying(p, m * n);
}

WARPTUNE_KERNEL_AS(single, space, copy<config>)(warptune::problem& p) {
  const int m = p.size("m", std::vector{2, 3});
  return copying(p, m * p.size("k", warptune::linear_range(10, 100).multiple_of(10)));
}

WARPTUNE_KERNEL_AS(captured, space, copy<config>)(warptune::problem& p) {
  const auto [m, n] = p.sizes({"m", "n"}, warptune::sizes_file("sizes.csv"));
  auto x = p.input<float>(m * n, warptune::npy_file("activations.npy"));
  auto y = p.output<float>(m * n);
  if (warptune::npy_file("activations.npy").shape() != std::vector<std::int64_t>{3, 5})
    throw std::logic_error("another shape");
  // The file holds 0.25, 0.5 and so on, so the check passes only if its items are the input.
  p.reference(
      [](float* right, int count) {
        for (int i = 0; i < count; ++i) right[i] = static_cast<float>(i % 15 + 1) / 4;
      },
      y, m * n);
  return p.call(y, x, m * n);
}
