// A model of the time that the CUDA driver takes to give and take memory, from calls that were timed on an H100.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

namespace warptune::detail {

/// Nanoseconds for one call, measured at a few sizes. It is linear between them, and beyond the last two.
template <std::size_t Points>
struct call_cost {
  std::array<double, Points> mebibytes;
  std::array<double, Points> ns;

  double operator()(std::size_t bytes) const {
    const double size = std::max(static_cast<double>(bytes) / 0x1p20, mebibytes[0]);
    std::size_t upper = 1;
    while (upper + 1 < Points && size > mebibytes[upper]) ++upper;
    const double share = (size - mebibytes[upper - 1]) / (mebibytes[upper] - mebibytes[upper - 1]);
    return ns[upper - 1] + share * (ns[upper] - ns[upper - 1]);
  }
};

/// For one piece, except `malloc_and_free`. Reserving addresses was not timed, and counts as nothing.
namespace driver_ns {

inline constexpr call_cost<3> create{{2, 32, 1024}, {12'991, 13'473, 26'510}};
inline constexpr call_cost<3> map{{2, 32, 1024}, {1'435, 1'144, 1'868}};
inline constexpr call_cost<3> set_access{{2, 32, 1024}, {32'665, 34'901, 78'489}};
inline constexpr call_cost<3> unmap_and_release{{2, 32, 1024}, {42'050, 41'217, 390'016}};
inline constexpr call_cost<2> malloc_and_free{{4, 1024}, {70'985, 475'034}};

}  // namespace driver_ns

}  // namespace warptune::detail
