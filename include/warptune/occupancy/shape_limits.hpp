// The limits that a launch's shape alone can break, each worded as a need beside its limit.
#pragma once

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

inline excesses shape_excesses(const shape& size, std::int64_t static_shared_bytes, std::int64_t shared_limit) {
  excesses found;
  const auto positive = [](const extent& each) { return each.x > 0 && each.y > 0 && each.z > 0; };
  if (!positive(size.block)) found.add("its block is empty");
  if (!positive(size.grid)) found.add("its grid is empty");
  if (size.shared_bytes < 0) found.add("its shared memory is negative");
  const auto capped = [](std::int64_t length) { return length<0 ? 0 : length>(1 << 20) ? 1 << 20 : length; };
  found.check("threads per block", capped(size.block.x) * capped(size.block.y) * capped(size.block.z), 1024);
  found.check("threads along z", size.block.z, 64);
  found.check("blocks along x", size.grid.x, INT32_MAX);
  found.check("blocks along y", size.grid.y, 65535);
  found.check("blocks along z", size.grid.z, 65535);
  found.check("bytes of shared memory", static_shared_bytes + size.shared_bytes, shared_limit);
  return found;
}

}  // namespace warptune::detail
