// Compares an occupancy with the least that the user asks for.
#pragma once

namespace warptune::detail {

/// A target is met to within the rounding of a printed figure, so that one can be typed back in.
inline bool meets(double percent, double target) { return percent > 0 && percent >= target - 0.0501; }

/// An occupancy of 0 is not known, as on the host.
inline bool under_floor(double percent, double least) { return percent > 0 && !meets(percent, least); }

}  // namespace warptune::detail
