// What the model learns in place of a time, and the way back.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

namespace warptune::detail {

/// A target is the logarithm of a time, scaled so that the best time is 0 and the median is 1. Above 1 it is compressed
/// by a second logarithm, so that the model's accuracy goes to the fast configs.
class target_scale {
 public:
  target_scale(double best_ms, double median_ms, double worst_ms)
      : best_ms_(best_ms), worst_ms_(worst_ms), range_(std::max(std::log(median_ms / best_ms), 1e-9)) {}

  /// Makes `target` the new zero, which is what the model expects far from all results.
  void centre_on(double target) { centre_ += target; }

  /// A failure counts as the slowest time, which teaches the model where configs fail.
  double target_of(std::optional<double> time_ms) const {
    const double plain = std::log(time_ms.value_or(worst_ms_) / best_ms_) / range_;
    if (time_ms && plain <= 1) return plain - centre_;
    const double compressed = 1 + 0.5 * std::log(std::max(plain, 1.0));
    return compressed - centre_;
  }

  /// The time that a target stands for, over the best time. It stays within the times seen.
  double slowdown_of(double target) const {
    double plain = target + centre_;
    if (plain > 1) plain = std::exp(2 * (plain - 1));
    return std::clamp(std::exp(range_ * plain), 1.0, worst_ms_ / best_ms_);
  }

 private:
  double best_ms_;
  double worst_ms_;
  double range_;
  double centre_ = 0;
};

}  // namespace warptune::detail
