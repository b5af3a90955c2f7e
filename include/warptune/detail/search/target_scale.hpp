// What the model learns in place of a time, and the way back.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

namespace warptune::detail {

/// A target is the logarithm of the time, and the logarithm of that again for the slower half, so that the model spends
/// itself on fast configs. Lower is better.
class target_scale {
 public:
  target_scale(double best_ms, double median_ms, double worst_ms)
      : best_ms_(best_ms), worst_ms_(worst_ms), range_(std::max(std::log(median_ms / best_ms), 1e-9)) {}

  /// Makes `target` the new zero, which is what the model expects far from all results.
  void centre_on(double target) { centre_ += target; }

  /// A failure counts as the slowest time, which teaches the model where configs fail.
  double target_of(std::optional<double> time_ms) const {
    const double plain = std::log(time_ms.value_or(worst_ms_) / best_ms_) / range_;
    const bool slow = plain > 1 || !time_ms;
    return (slow ? 1 + 0.5 * std::log(std::max(plain, 1.0)) : plain) - centre_;
  }

  /// The time that a target stands for, over the best time. It stays within the times seen.
  double slowness_of(double target) const {
    const double shifted = target + centre_;
    const double plain = shifted > 1 ? std::exp(2 * (shifted - 1)) : shifted;
    return std::clamp(std::exp(range_ * plain), 1.0, worst_ms_ / best_ms_);
  }

 private:
  double best_ms_;
  double worst_ms_;
  double range_;
  double centre_ = 0;
};

}  // namespace warptune::detail
