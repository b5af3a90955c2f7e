// Whether a kernel has one config for each target, and which devices may load a target's code.
#pragma once

#include <cstdint>

namespace warptune::detail {

enum class constant_kind : std::uint8_t {
  none,
  with_ptx,     // every later architecture
  without_ptx,  // the later architectures of its own generation
};

/// Whether a device of `arch` may load code that was compiled for `target`.
constexpr bool may_load(constant_kind kind, int arch, int target) {
  return arch >= target && (kind == constant_kind::with_ptx || arch / 10 == target / 10);
}

}  // namespace warptune::detail
