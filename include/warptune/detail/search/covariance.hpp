// How alike two configs' times are expected to be, and the fitting of that to the times seen so far.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include <warptune/detail/support/assert.hpp>
#include <warptune/detail/support/cholesky.hpp>

namespace warptune::detail {

using feature_row = std::vector<float>;

struct feature {
  bool categorical = false;  // only equality counts; else the value lies from 0 to 1
  double usual_weight = 1;
};

/// Matérn 3/2 over a weighted distance. Each feature's weight, and the noise, are fitted.
class covariance {
 public:
  /// `spread` is how far the logarithm of a weight is expected to stray from the usual.
  covariance(std::vector<feature> features, double spread) : features_(std::move(features)), spread_(spread) {
    for (const feature& each : features_) usual_.push_back(std::log(each.usual_weight));
    usual_.push_back(std::log(0.01));
    set(usual_);
  }

  const std::vector<feature>& features() const { return features_; }
  double weight(std::size_t index) const { return weights_[index]; }
  double noise() const { return weights_.back() + 1e-4; }

  double between(const feature_row& a, const feature_row& b) const {
    const double r = distance(a, b);
    return (1 + r) * std::exp(-r);
  }

  /// Extends the Cholesky `factor` of the first of `rows` to all of them.
  void extend(cholesky& factor, const std::vector<feature_row>& rows) const {
    for (std::size_t i = factor.size(); i < rows.size(); ++i) {
      std::vector<double> entries(i + 1, 1 + noise());
      for (std::size_t j = 0; j < i; ++j) entries[j] = between(rows[i], rows[j]);
      factor.append(std::move(entries));
    }
  }

  /// Fits the weights by gradient ascent on the likelihood of `values`, times a log-normal prior around the usual
  /// weights. It uses only the gradient's signs (Rprop), which needs no line search, and it starts from the last fit.
  void fit(const std::vector<feature_row>& rows, const std::vector<double>& values, int rounds) {
    WARPTUNE_ASSERT(rows.size() == values.size(), "a fit has a value for each row");
    std::vector<double> logs = logs_;
    std::vector<double> steps(logs.size(), 0.3);
    std::vector<double> before(logs.size());
    for (int round = 0; round < rounds; ++round) {
      const std::vector<double> now = gradient(rows, values);
      for (std::size_t i = 0; i < logs.size(); ++i) {
        const bool has_overshot = now[i] * before[i] < 0;
        steps[i] *= has_overshot ? 0.5 : 1.2;
        if (now[i] > 0) {
          logs[i] += steps[i];
        } else {
          logs[i] -= steps[i];
        }
      }
      before = now;
      set(logs);
    }
  }

 private:
  double gap(std::size_t index, float a, float b) const {
    const auto apart = static_cast<double>(a - b);
    if (features_[index].categorical) return static_cast<double>(apart != 0);
    return apart * apart;
  }

  double distance(const feature_row& a, const feature_row& b) const {
    double sum = 0;
    for (std::size_t i = 0; i < a.size(); ++i) sum += weights_[i] * gap(i, a[i], b[i]);
    return std::sqrt(sum);
  }

  void set(const std::vector<double>& logs) {
    logs_ = logs;
    weights_.resize(logs.size());
    std::transform(logs.begin(), logs.end(), weights_.begin(), [](double each) { return std::exp(each); });
  }

  /// The gradient of the log-posterior, by the logarithm of each weight.
  std::vector<double> gradient(const std::vector<feature_row>& rows, const std::vector<double>& values) const {
    const std::size_t n = rows.size();
    cholesky factor;
    extend(factor, rows);
    const std::vector<std::vector<double>> inverse = factor.inverse();
    std::vector<double> alpha(n);
    for (std::size_t i = 0; i < n; ++i) alpha[i] = dot(inverse[i].data(), values.data(), n);
    const double variance = dot(alpha.data(), values.data(), n) / static_cast<double>(n) + 1e-12;
    std::vector<double> result(logs_.size());
    for (std::size_t i = 0; i < n; ++i) {
      result.back() += (alpha[i] * alpha[i] / variance - inverse[i][i]) / 2;
      for (std::size_t j = 0; j < i; ++j) {
        const double pair_term =
            (inverse[i][j] - alpha[i] * alpha[j] / variance) * std::exp(-distance(rows[i], rows[j])) / 2;
        for (std::size_t f = 0; f < features_.size(); ++f) result[f] += pair_term * gap(f, rows[i][f], rows[j][f]);
      }
    }
    for (std::size_t f = 0; f < result.size(); ++f)
      result[f] = result[f] * weights_[f] - (logs_[f] - usual_[f]) / (spread_ * spread_);
    return result;
  }

  std::vector<feature> features_;
  double spread_;
  std::vector<double> usual_;  // logarithms; the noise is last
  std::vector<double> logs_;
  std::vector<double> weights_;
};

}  // namespace warptune::detail
