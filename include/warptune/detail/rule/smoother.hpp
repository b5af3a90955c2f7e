// A Gaussian process over the logarithms of the sizes, with one covariance for all configs' losses.
#pragma once

#include <utility>

#include <warptune/detail/rule/timings.hpp>

namespace warptune::detail {

class loss_smoother {
 public:
  /// Its time grows with the cube of this.
  static constexpr std::size_t most_sizes = 200;

  /// `losses` has a row for each size. The reach and the noise are those with the least error at a size left out.
  loss_smoother(std::vector<log_row> logs, const matrix& losses) : logs_(std::move(logs)), means_(losses.columns()) {
    for (std::size_t s = 0; s < losses.rows(); ++s) {
      for (std::size_t c = 0; c < means_.size(); ++c) means_[c] += losses[s][c] / static_cast<double>(losses.rows());
    }
    for (const double reach : {2.0, 4.0, 8.0, 16.0}) {
      for (const double noise : {0.001, 0.01, 0.1}) {
        fit next = fitted(losses, reach, noise);
        if (next.error < best_.error) best_ = std::move(next);
      }
    }
  }

  /// At each size, what the others predict for it.
  const matrix& left_out() const { return best_.left_out; }

  std::vector<double> predict(const log_row& at) const {
    std::vector<double> losses = means_;
    for (std::size_t s = 0; s < logs_.size(); ++s) {
      const double near = covariance(at, logs_[s], best_.reach);
      for (std::size_t c = 0; c < losses.size(); ++c) losses[c] += near * best_.weights[s][c];
    }
    return losses;
  }

 private:
  struct fit {
    double reach = 1;
    matrix weights = {};
    matrix left_out = {};
    double error = HUGE_VAL;
  };

  /// Matern's, of order 3/2.
  static double covariance(const log_row& a, const log_row& b, double reach) {
    const double scaled = std::sqrt(3) * distance_between(a, b) / reach;
    return (1 + scaled) * std::exp(-scaled);
  }

  /// By Gauss and Jordan. A positive definite matrix needs no pivoting.
  static void invert(matrix& square) {
    for (std::size_t k = 0; k < square.rows(); ++k) {
      const std::span<double> pivots = square[k];
      const double pivot = std::exchange(pivots[k], 1);
      for (double& each : pivots) each /= pivot;
      for (std::size_t r = 0; r < square.rows(); ++r) {
        if (r == k) continue;
        const std::span<double> others = square[r];
        const double factor = std::exchange(others[k], 0);
        for (std::size_t i = 0; i < others.size(); ++i) others[i] -= factor * pivots[i];
      }
    }
  }

  fit fitted(const matrix& losses, double reach, double noise) const {
    const std::size_t count = logs_.size();
    matrix inverse(count, count);
    for (std::size_t a = 0; a < count; ++a) {
      for (std::size_t b = 0; b <= a; ++b)
        inverse[a][b] = inverse[b][a] = covariance(logs_[a], logs_[b], reach) + (a == b ? noise : 0);
    }
    invert(inverse);
    fit made{reach, {count, means_.size()}, losses, 0};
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
