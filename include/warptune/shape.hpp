// The shape of a launch. One function gives it to the tuner and to the application, so the two cannot disagree.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

namespace warptune {

/// A grid or block of one to three dimensions, made from integers or from a `dim3`.
struct extent {
  std::int64_t x = 1;
  std::int64_t y = 1;
  std::int64_t z = 1;

  constexpr extent() = default;

  template <std::integral X, std::integral Y = int, std::integral Z = int>
  constexpr extent(X width, Y height = 1, Z depth = 1)
      : x(static_cast<std::int64_t>(width)),
        y(static_cast<std::int64_t>(height)),
        z(static_cast<std::int64_t>(depth)) {}

  template <class Dimensions>
    requires requires(Dimensions d) { d.x + d.y + d.z; }
  constexpr extent(const Dimensions& other) : extent(other.x, other.y, other.z) {}

  constexpr std::int64_t count() const { return x * y * z; }
};

/// Grid, block and dynamic shared memory of a launch.
struct shape {
  extent grid;
  extent block;
  std::int64_t shared_bytes = 0;
};

/// `warptune::shape`, or any struct of your own with `grid`, `block` and, if needed, `shared_bytes`.
template <class T>
concept launch_shape = requires(const T& given) {
  extent(given.grid);
  extent(given.block);
};

/// How many tiles of `tile` items cover `count` items.
template <std::integral Count, std::integral Tile>
constexpr Count tiles(Count count, Tile tile) {
  return count / static_cast<Count>(tile) + (count % static_cast<Count>(tile) != 0 ? 1 : 0);
}

namespace detail {

/// What a block may use before its kernel has to opt in.
inline constexpr std::int64_t default_shared_bytes = std::int64_t{48} * 1024;

template <launch_shape Shape>
constexpr shape to_shape(const Shape& given) {
  shape made{extent(given.grid), extent(given.block)};
  if constexpr (requires { given.shared_bytes; }) made.shared_bytes = static_cast<std::int64_t>(given.shared_bytes);
  return made;
}

}  // namespace detail
}  // namespace warptune
