#include <warptune/warptune.hpp>

struct triple_config {
  int items = 1;
  int block = 32;
};

constexpr auto space = warptune::space(warptune::param("ITEMS", &triple_config::items, warptune::range(1, 8)),
                                       warptune::param("BLOCK", &triple_config::block, {32, 64}));

WARPTUNE_MACRO_KERNEL(triple, space, "triple.inc", void(float*, const float*, int))(warptune::problem& p) {
  const int n = p.size("n", {100, 700});
  const auto shape = [](triple_config c, int size) {
    return warptune::shape{warptune::tiles(size, c.block * c.items), c.block};
  };
  return p.launch(shape, p.output<float>(n), p.input<float>(n), n);
}
