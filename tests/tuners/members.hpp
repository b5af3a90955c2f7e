// A family over types, an enum and a number, whose configs differ so much in speed that the winner is certain.
#pragma once

#include <cstdint>
#include <type_traits>

namespace members {

/// As large as a float, like `int` and `unsigned`.
struct fixed_point {
  std::int32_t bits;
};

enum class layout : std::uint8_t { rows, columns };

struct config {
  int haste = 1;
};

/// Small problems of `unsigned` have only the default config.
template <class T, layout Layout, int Width>
constexpr bool valid(config c, int n) {
  return !std::is_same_v<T, unsigned> || n > 100 || c.haste == 1;
}

template <class T, layout Layout, int Width, class C>
void fill(int* out, int n) {
  static_assert(!std::is_same_v<T, fixed_point> || C::value.haste < 64, "the space of fixed_point leaves this out");
  volatile int spent = 0;
  for (int i = 0; i < 200'000 / C::value.haste; ++i) spent = i;
  for (int i = 0; i < n; ++i) out[i] = spent * 0 + Width + i;
}

}  // namespace members
