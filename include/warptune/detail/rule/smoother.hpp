// A Gaussian process over the logarithms of the sizes, with one covariance for all configs' losses.
#pragma once

#include <utility>

#include <warptune/detail/rule/timings.hpp>

namespace warptune::detail {

class loss_smoother {
 public:
  /// The time to fit grows with the cube of the number of sizes.
  static constexpr std::size_t most_sizes = 200;

  /// `losses` has a row for each size. The length scale and the noise are those with the least leave-one-out error.
  loss_smoother(std::vector<log_row> logs, const matrix& losses) : logs_(std::move(logs)), means_(losses.columns()) {
    for (std::size_t s = 0; s < losses.rows(); ++s) {
      for (std::size_t c = 0; c < means_.size(); ++c) means_[c] += losses[s][c] / static_cast<double>(losses.rows());
    }
    for (const double length_scale : {2.0, 4.0, 8.0, 16.0}) {
      for (const double noise : {0.001, 0.01, 0.1}) {
        fit next = fitted(losses, length_scale, noise);
        if (next.error < best_.error) best_ = std::move(next);
      }
    }
  }

  /// At each size, what the others predict for it.
  const matrix& left_out() const { return best_.left_out; }

  std::vector<double> predict(const log_row& at) const {
    std::vector<double> losses = means_;
    for (std::size_t s = 0; s < logs_.size(); ++s) {
      const double near = covariance(at, logs_[s], best_.length_scale);
      for (std::size_t c = 0; c < losses.size(); ++c) losses[c] += near * best_.weights[s][c];
    }
    return losses;
  }

 private:
  struct fit {
    double length_scale = 1;
    matrix weights = {};
    matrix left_out = {};
    double error = HUGE_VAL;
  };

  /// The Matérn 3/2 kernel.
  static double covariance(const log_row& a, const log_row& b, double length_scale) {
    const double scaled = std::sqrt(3) * distance_between(a, b) / length_scale;
    return (1 + scaled) * std::exp(-scaled);
  }

  /// Gauss-Jordan elimination, in place. A positive definite matrix needs no pivoting.
  static void invert(matrix& square) {
    for (std::size_t k = 0; k < square.rows(); ++k) {
      const std::span<double> pivots = square[k];
      const double pivot = pivots[k];
      pivots[k] = 1;
      for (double& each : pivots) each /= pivot;
      for (std::size_t r = 0; r < square.rows(); ++r) {
        if (r == k) continue;
        const std::span<double> others = square[r];
        const double factor = others[k];
        others[k] = 0;
        for (std::size_t i = 0; i < others.size(); ++i) others[i] -= factor * pivots[i];
      }
    }
  }

  fit fitted(const matrix& losses, double length_scale, double noise) const {
    const std::size_t count = logs_.size();
    matrix inverse(count, count);
    for (std::size_t a = 0; a < count; ++a) {
      for (std::size_t b = 0; b <= a; ++b) inverse[a][b] = inverse[b][a] = covariance(logs_[a], logs_[b], length_scale);
      inverse[a][a] += noise;
    }
    invert(inverse);
    fit made{.length_scale = length_scale, .weights = matrix(count, means_.size()), .left_out = losses, .error = 0};
    for (std::size_t s = 0; s < count; ++s) {
      for (std::size_t c = 0; c < means_.size(); ++c) {
        for (std::size_t other = 0; other < count; ++other)
          made.weights[s][c] += inverse[s][other] * (losses[other][c] - means_[c]);
        const double residual = made.weights[s][c] / inverse[s][s];
        made.left_out[s][c] -= residual;
        made.error += residual * residual;
      }
    }
    return made;
  }

  std::vector<log_row> logs_;
  std::vector<double> means_;
  fit best_;
};

}  // namespace warptune::detail
