// A user's config for every form of generated header. Untuned members stand among the tuned ones, which are narrow.
#pragma once

#include <warptune/shape.hpp>

namespace my {

enum class staging : unsigned char { direct, tiled };

struct config {
  float untuned = 0.5F;
  bool prefetch = false;
  unsigned short block = 128;
  std::size_t untuned_bytes = 4;
  staging how = staging::direct;
  unsigned passes = 1;
};

constexpr bool valid(config c, int m, std::size_t n) { return m >= 0 && n % c.block == 0; }

constexpr warptune::shape shape_of(const config& c, short m, unsigned n) {
  return {{warptune::tiles(m, 4), warptune::tiles(n, c.block)}, c.block, 4 * std::int64_t{n}};
}

}  // namespace my

namespace generic {

struct config {
  unsigned passes = 1;
  int block = 128;
  my::staging how = my::staging::direct;
  bool prefetch = false;
};

template <class Size>
constexpr auto valid(config c, Size m, Size n) {
  return m >= 0 && n % c.block == 0;
}

}  // namespace generic

namespace without_sizes {

struct config : my::config {};

constexpr bool valid(config c) { return c.block <= 256; }

}  // namespace without_sizes

namespace keyed {

struct config : my::config {};

template <class T, int Head>
constexpr bool valid(config c, int m, int n) {
  return m >= 0 && n % Head == 0 && c.block > 0;
}

}  // namespace keyed
