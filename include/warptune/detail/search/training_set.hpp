// The configs that a Gaussian process is conditioned on, with the Cholesky factor of their covariances.
#pragma once

#include <warptune/detail/search/posterior.hpp>
#include <warptune/search/search_space.hpp>

namespace warptune::detail {

/// What the predictions need to know of the targets.
struct conditioning {
  feature_row whitened;      // the targets, solved against the factor
  double lowest = HUGE_VAL;  // the best target
  double deviation = 0;      // of a target, before any observation
};

/// It only grows, and is made anew when the covariance changes.
class training_set {
 public:
  const std::vector<point>& configs() const { return configs_; }
  const std::vector<feature_row>& rows() const { return rows_; }
  bool contains(point config) const { return std::ranges::find(configs_, config) != configs_.end(); }

  void add(point config, feature_row features) {
    configs_.push_back(config);
    rows_.push_back(std::move(features));
  }

  /// Conditions the process on a target for each config. A NaN stands for a pending config. That is taken to give what
  /// the model predicts, which sends the next choice elsewhere.
  conditioning condition(const covariance& model, const std::vector<double>& targets) {
    WARPTUNE_ASSERT(targets.size() == configs_.size(), "each config of a training set has a target");
    model.extend(factor_, rows_);
    for (std::size_t i = narrow_factor_.size(); i < factor_.size(); ++i)
      narrow_factor_.emplace_back(factor_.row(i).begin(), factor_.row(i).end());
    std::vector<double> whitened(targets.size());
    double lowest = HUGE_VAL;
    double known = 0;
    for (std::size_t i = 0; i < targets.size(); ++i) {
      const double expected = dot(factor_.row(i).data(), whitened.data(), i);
      if (std::isnan(targets[i])) {
        lowest = std::min(lowest, expected);
        continue;
      }
      lowest = std::min(lowest, targets[i]);
      whitened[i] = (targets[i] - expected) / factor_.row(i)[i];
      ++known;
    }
    const double variance = dot(whitened.data(), whitened.data(), whitened.size()) / known;
    return {.whitened = {whitened.begin(), whitened.end()}, .lowest = lowest, .deviation = std::sqrt(variance + 1e-12)};
  }

  /// Brings a block's predictions up to the latest conditioning.
  void predict(posterior_block& block, const covariance& model, const conditioning& now) const {
    block.update(model, rows_, narrow_factor_, now.whitened);
  }

 private:
  std::vector<point> configs_;
  std::vector<feature_row> rows_;
  cholesky factor_;
  std::vector<feature_row> narrow_factor_;  // the same in single precision
};

}  // namespace warptune::detail
