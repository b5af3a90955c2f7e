// The limits that a launch's shape alone can break, each worded as a need beside its limit.
#pragma once

#include <algorithm>
#include <string>

#include <warptune/shape.hpp>

namespace warptune::detail {

class excesses {
 public:
  void check(const char* what, std::int64_t need, std::int64_t limit, const std::string& note = "") {
    if (need > limit)
      add("needs " + std::to_string(need) + " " + what + ", and the limit is " + std::to_string(limit) + note);
  }
  void add(const std::string& complaint) { text_ += (text_.empty() ? "" : "; ") + complaint; }
  bool empty() const { return text_.empty(); }
  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

/// Clusters of over 8 blocks are not portable, so only a device can say whether it has room for them.
constexpr int most_cluster_blocks(int arch) { return arch >= 90 ? 16 : 1; }

inline std::string extent_text(const extent& given) {
  std::string text = std::to_string(given.x);
  if (given.y != 1 || given.z != 1) text += " x " + std::to_string(given.y);
  return given.z != 1 ? text + " x " + std::to_string(given.z) : text;
}

/// What no device could launch, whatever its limits. `size` has been fitted to a device.
inline excesses shape_mistakes(const shape& size) {
  excesses found;
  if (!is_positive(size.block)) found.add("its block is empty");
  if (!is_positive(size.grid)) found.add("its grid is empty");
  if (!is_positive(size.cluster)) found.add("its cluster is empty");
  if (size.shared_bytes < 0) found.add("its shared memory is negative");
  if (size.most_blocks_per_sm < 0 || size.most_waves < 0) found.add("the limit on its grid is negative");
  if (is_positive(size.cluster) &&
      (size.grid.x % size.cluster.x != 0 || size.grid.y % size.cluster.y != 0 || size.grid.z % size.cluster.z != 0)) {
    found.add("its cluster of " + extent_text(size.cluster) + " does not divide its grid of " + extent_text(size.grid));
  }
  return found;
}

/// `size` has been fitted to a device. `shared_limit` is what one block can opt in to.
inline excesses shape_excesses(const shape& size, std::int64_t static_shared_bytes, int arch,
                               std::int64_t shared_limit) {
  excesses found = shape_mistakes(size);
  const auto count = [](const extent& each) {
    const auto capped = [](std::int64_t length) { return std::clamp<std::int64_t>(length, 0, 1 << 20); };
    return capped(each.x) * capped(each.y) * capped(each.z);
  };
  found.check("threads per block", count(size.block), 1024);
  found.check("threads along z", size.block.z, 64);
  found.check("blocks along x", size.grid.x, INT32_MAX);
  found.check("blocks along y", size.grid.y, 65535);
  found.check("blocks along z", size.grid.z, 65535);
  found.check("bytes of shared memory", static_shared_bytes + size.shared_bytes, shared_limit);
  found.check("blocks in a cluster", count(size.cluster), most_cluster_blocks(arch), arch < 90 ? " before sm_90" : "");
  return found;
}

/// What one kernel's launches may ask of every device of one architecture.
struct launch_limits {
  std::int64_t threads = 0;
  std::int64_t shared_bytes = 0;  // dynamic
  std::int64_t cluster_blocks = 1;

  friend bool operator==(const launch_limits&, const launch_limits&) = default;
};

/// Generated headers make the same test.
inline bool is_within(shape size, const launch_limits& limits) {
  // A device with many SMs does not shorten the grid, and so does not round it to whole clusters.
  if (size.grid.x >= largest_grid) size = fitted(size, 0, 0);
  return shape_excesses(size, 0, 90, limits.shared_bytes).empty() && size.block.count() <= limits.threads &&
         size.cluster.count() <= limits.cluster_blocks && !size.cooperative;
}

/// Gives `size` the cluster that a kernel fixes with `__cluster_dims__`, whose `x` is 0 if it has none. Returns how the
/// two disagree, or nothing.
inline std::string adopt_cluster(shape& size, const extent& fixed) {
  if (fixed.x == 0) return "";
  if (is_clustered(size) && extent_text(size.cluster) != extent_text(fixed))
    return "its shape has clusters of " + extent_text(size.cluster) + ", but the kernel requires " + extent_text(fixed);
  size.cluster = fixed;
  return "";
}

/// Why a device that holds `resident` of these blocks at once cannot launch them, or nothing.
inline std::string residency_refusal(const shape& size, std::int64_t resident) {
  if (resident == 0 && is_clustered(size))
    return "not even one cluster of " + extent_text(size.cluster) + " blocks fits the device";
  excesses found;
  if (size.cooperative) found.check("resident blocks for a cooperative launch", size.grid.count(), resident);
  return found.text();
}

}  // namespace warptune::detail
