// A family of twenty members, of which tests tune only a few.
#include <warptune/warptune.hpp>

#include "members.hpp"

using members::layout;

constexpr auto all =
    warptune::family(warptune::key<float, int, unsigned, members::fixed_point, double>("type"),
                     warptune::key("layout", {layout::rows, layout::columns}), warptune::key("width", {8, 16}));

template <class T>
constexpr auto space =
    warptune::space(warptune::param("haste", &members::config::haste, {1, 64})).where([](members::config c) {
      return !std::is_same_v<T, members::fixed_point> || c.haste < 64;
    });

WARPTUNE_FAMILY(fill, all, (class T, layout Layout, int Width), space<T>, members::fill<T, Layout, Width, carrier>)
(warptune::problem& p) {
  const int n = p.size("n", {256});
  return p.call(p.output<int>(n), n);
}
