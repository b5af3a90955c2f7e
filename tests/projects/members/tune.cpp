#include <warptune/alternatives.hpp>

#include "kernels.hpp"

constexpr auto steps = warptune::space(warptune::param("step", &stepped_config::step, {1, 2}));
constexpr auto members =
    warptune::family(warptune::key<int, double>("type"), warptune::key("offset", warptune::range(1, 100))).on_demand();

WARPTUNE_FAMILY_OF_ALTERNATIVES(add, members, (class T, int Offset), (up, steps, forwards<T, Offset, config.step>),
                                (down, warptune::space(), backwards<T>))(warptune::problem& p) {
  const int n = p.size("n", {10, 100});
  auto x = p.input<T>(n, warptune::uniform(1, 99));
  auto y = p.output<T>(n);
  auto offset = p.set_up([](int count) { return count > 0 ? Offset : 0; }, n);
  p.constant<bias>(5);
  p.reference(
      [](T* out, const T* in, int count) {
        while (count-- > 0) out[count] = in[count] + Offset + 5;
      },
      y, x, n);
  p.baseline("plain", forwards<T, Offset, 7>, y, x, n);
  return p.one_of(p.call(y, x, n), p.call(y, x, n, offset));
}
