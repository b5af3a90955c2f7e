// The shape of a launch. One function gives it to the tuner and to the application, so the two cannot disagree.
// Applications include this file, so it is C++17.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <warptune/detail/support/shape_members.hpp>

namespace warptune {

/// A grid, block or cluster of one to three dimensions, made from integers or from a `dim3`.
struct extent {
  std::int64_t x = 1;
  std::int64_t y = 1;
  std::int64_t z = 1;

  constexpr extent() = default;

  // GCC's -Wshadow compares these parameters with the application's global names, so they have unusual ones.
  template <class X, class Y = int, class Z = int, detail::if_integers<X, Y, Z> = 0>
  constexpr extent(X along_x, Y along_y = 1, Z along_z = 1)
      : x(static_cast<std::int64_t>(along_x)),
        y(static_cast<std::int64_t>(along_y)),
        z(static_cast<std::int64_t>(along_z)) {}

  template <class Dimensions, class = detail::sum_of_axes<Dimensions>>
  constexpr extent(const Dimensions& with_axes) : extent(with_axes.x, with_axes.y, with_axes.z) {}

  constexpr std::int64_t count() const { return x * y * z; }
};

/// A grid that only `at_most_per_sm` or `at_most_waves` limits.
inline constexpr std::int64_t largest_grid = INT32_MAX;

/// How a kernel is launched. The two limits shorten the grid along x, by whole clusters, once the device is known.
struct shape {
  extent grid;
  extent block;
  std::int64_t shared_bytes = 0;  ///< dynamic
  extent cluster = {};            ///< in blocks
  bool cooperative = false;
  int most_blocks_per_sm = 0;  ///< 0 is no limit
  int most_waves = 0;          ///< 0 is no limit
  bool dependent_launch = false;

  /// Launches thread-block clusters of this size, which has to divide the grid.
  constexpr shape in_clusters_of(extent blocks) const {
    shape changed = *this;
    changed.cluster = blocks;
    return changed;
  }

  /// Launches all blocks at once, so that the kernel may synchronise its grid.
  constexpr shape cooperatively() const {
    shape changed = *this;
    changed.cooperative = true;
    return changed;
  }

  /// Lets the kernel start before the one ahead of it in the stream has ended: a programmatic dependent launch. The
  /// kernel has to call `cudaGridDependencySynchronize`. Code for a target before sm_90 gets an ordinary launch.
  constexpr shape as_dependent_launch(bool allowed = true) const {
    shape changed = *this;
    changed.dependent_launch = allowed;
    return changed;
  }

  /// Limits the grid to `blocks` for each SM of the device.
  constexpr shape at_most_per_sm(int blocks) const {
    shape changed = *this;
    changed.most_blocks_per_sm = blocks;
    return changed;
  }

  /// Limits the grid to `waves` times the blocks of this kernel that the device holds at once.
  constexpr shape at_most_waves(int waves) const {
    shape changed = *this;
    changed.most_waves = waves;
    return changed;
  }
};

/// How many tiles of `tile` items cover `count` items.
template <class Count, class Tile, detail::if_integers<Count, Tile> = 0>
constexpr Count tiles(Count count, Tile tile) {
  const auto items = static_cast<Count>(tile);
  return static_cast<Count>(count / items + (count % items != 0 ? 1 : 0));
}

namespace detail {

/// What a block may use before its kernel has to opt in.
inline constexpr std::int64_t default_shared_bytes = std::int64_t{48} * 1024;
inline constexpr std::int64_t portable_cluster_blocks = 8;

template <class T, class = void>
inline constexpr bool is_launch_shape = false;
template <class T>
inline constexpr bool is_launch_shape<
    T, std::void_t<decltype(extent(std::declval<const T&>().grid), extent(std::declval<const T&>().block))>> = true;

template <class Shape>
constexpr shape to_shape(const Shape& given) {
  check_shape_members<Shape>();
  shape made{extent(given.grid), extent(given.block)};
  if constexpr (has_shared_bytes<Shape>) made.shared_bytes = static_cast<std::int64_t>(given.shared_bytes);
  if constexpr (has_cluster<Shape>) made.cluster = extent(given.cluster);
  if constexpr (has_cooperative<Shape>) made.cooperative = given.cooperative;
  if constexpr (has_most_blocks_per_sm<Shape>) made.most_blocks_per_sm = static_cast<int>(given.most_blocks_per_sm);
  if constexpr (has_most_waves<Shape>) made.most_waves = static_cast<int>(given.most_waves);
  if constexpr (has_dependent_launch<Shape>) made.dependent_launch = given.dependent_launch;
  return made;
}

constexpr bool is_positive(const extent& given) { return given.x > 0 && given.y > 0 && given.z > 0; }
constexpr bool is_clustered(const shape& size) {
  return size.cluster.x != 1 || size.cluster.y != 1 || size.cluster.z != 1;
}
constexpr bool follows_device(const shape& size) { return size.most_blocks_per_sm != 0 || size.most_waves != 0; }

/// The shape on a device with `sms` that holds `resident` of its blocks at once. It keeps at least one cluster along x.
constexpr shape fitted(shape size, std::int64_t sms, std::int64_t resident) {
  if (!is_positive(size.grid) || !is_positive(size.cluster)) return size;
  const auto limit_to = [&](int factor, std::int64_t blocks) {
    const std::int64_t clusters = factor * blocks / size.grid.y / size.grid.z / size.cluster.x;
    const std::int64_t most = (clusters > 1 ? clusters : 1) * size.cluster.x;
    if (factor > 0 && size.grid.x > most) size.grid.x = most;
  };
  limit_to(size.most_blocks_per_sm, sms);
  limit_to(size.most_waves, resident);
  return size;
}

}  // namespace detail

#if __cplusplus >= 202002L
/// `warptune::shape`, or a struct of your own with `grid`, `block` and any of the other members.
template <class T>
concept launch_shape = detail::is_launch_shape<T>;
#endif

}  // namespace warptune
