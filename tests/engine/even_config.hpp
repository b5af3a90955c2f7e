#pragma once

namespace scripted_fallback {

struct even_config {
  int id = 0;
};

/// The default config needs an even size.
constexpr bool valid(even_config c, int n) { return c.id != 0 || n % 2 == 0; }

}  // namespace scripted_fallback
