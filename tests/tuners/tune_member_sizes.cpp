// A family whose sizes come from a file, and whose key has a type that no header can name.
#include <warptune/warptune.hpp>

enum class direction : std::uint8_t { up, down, level };

struct count_config {
  int step = 1;
};

template <direction Order, class C>
void count_items(int* out, int n) {
  for (int i = 0; i < n; ++i) out[i] = Order == direction::up ? i : n - i;
}

constexpr auto orders = warptune::family(warptune::key("order", {direction::up, direction::down, direction::level}));
constexpr auto space = warptune::space(warptune::param("step", &count_config::step, {1, 2}));

WARPTUNE_FAMILY(count, orders, (direction Order), space, count_items<Order, carrier>)(warptune::problem& p) {
  const int n = p.size("n", warptune::sizes_file("member_sizes.csv"));
  return p.call(p.output<int>(n), n);
}
