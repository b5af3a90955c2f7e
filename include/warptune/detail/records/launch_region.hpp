// The sizes at which a config is known to launch on some devices.
#pragma once

#include <optional>
#include <span>

#include <warptune/detail/occupancy/shape_limits.hpp>
#include <warptune/detail/records/size_rule.hpp>

namespace warptune::detail {

/// All sizes between two corners. A `least` of 0 and a `most` of `unbounded` leave that side open.
struct size_box {
  static constexpr std::int64_t unbounded = INT64_MAX;

  size_row least;
  size_row most;

  static size_box everything(std::size_t sizes) { return {size_row(sizes, 0), size_row(sizes, unbounded)}; }

  bool holds(const size_row& sizes) const {
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      if ((least[i] > 0 && sizes[i] < least[i]) || sizes[i] > most[i]) return false;
    }
    return true;
  }

  bool holds(const size_box& other) const { return holds(other.least) && holds(other.most); }

  friend auto operator<=>(const size_box&, const size_box&) = default;
};

inline bool any_holds(std::span<const size_box> boxes, const size_row& sizes) {
  return std::ranges::any_of(boxes, [&](const size_box& each) { return each.holds(sizes); });
}

/// The smallest box that holds all of these, of which there is at least one.
inline size_box hull_of(std::span<const size_box> boxes) {
  size_box hull = boxes.front();
  for (const size_box& each : boxes) {
    for (std::size_t i = 0; i < hull.most.size(); ++i) {
      hull.least[i] = std::min(hull.least[i], each.least[i]);
      hull.most[i] = std::max(hull.most[i], each.most[i]);
    }
  }
  return hull;
}

struct launch_region {
  bool own_device = false;  // it holds for the device that was tuned
  std::vector<int> archs = {};
  bool other_archs = false;  // and for every architecture that no region names
  std::vector<size_box> boxes = {};
  std::optional<launch_limits> limits = {};  // if the shape alone decides whether it launches
};

/// Null if the config launches at no known size there.
inline const launch_region* region_for(std::span<const launch_region> regions, int arch, bool is_own_device) {
  auto found = std::ranges::find_if(regions, [&](const launch_region& each) {
    return is_own_device ? each.own_device : std::ranges::count(each.archs, arch) > 0;
  });
  if (found == regions.end()) found = std::ranges::find(regions, true, &launch_region::other_archs);
  return found == regions.end() || found->boxes.empty() ? nullptr : &*found;
}

}  // namespace warptune::detail
