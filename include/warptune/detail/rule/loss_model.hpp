// Predicts what each of a table's configs loses at any sizes. It is too large to ship, so a rule learns from it.
//
// A forest sees each pair of size and config, with its padding and waves, and so finds where a loss jumps. A smoother
// finds the trends, and needs fewer sizes. They are blended by how well each predicts sizes that it has not seen.
#pragma once

#include <bit>
#include <optional>

#include <warptune/detail/rule/forest.hpp>
#include <warptune/detail/rule/smoother.hpp>
#include <warptune/detail/rule/tiling.hpp>

namespace warptune::detail {

class loss_model {
 public:
  /// `losses` has a row for each size, and a column for each of the `configs`.
  loss_model(const timings& given, std::vector<timed_config> configs, tiling tiles, const matrix& losses)
      : configs_(std::move(configs)), tiles_(std::move(tiles)), sms_(given.sms) {
    WARPTUNE_ASSERT(losses.rows() == given.sizes.size() && losses.columns() == configs_.size(),
                    "there is a loss for each size and config");
    matrix soft_losses = losses;
    std::vector<double> targets;
    std::vector<size_row> sizes;
    for (std::size_t s = 0; s < losses.rows(); ++s) {
      sizes.push_back(given.sizes[s].sizes);
      for (double& each : soft_losses[s]) {
        each = softened(each);
        targets.push_back(each);
      }
    }
    const matrix examples = features_of(sizes);
    matrix features(examples.columns(), examples.rows());
    for (std::size_t i = 0; i < examples.rows(); ++i) {
      for (std::size_t f = 0; f < examples.columns(); ++f) features[f][i] = examples[i][f];
    }
    // Many sizes are too slow for the smoother, and need fewer trees.
    if (sizes.size() > loss_smoother::most_sizes) {
      forest_.emplace(features, targets, configs_.size(), 24);
      return;
    }
    forest_.emplace(features, targets, configs_.size(), 64);
    smoother_.emplace(log_sizes(given.sizes), soft_losses);
    blend(examples, soft_losses);
  }

  /// Compresses large losses, which would distract from the close ones. A failure stays far behind.
  static double softened(double loss) {
    if (loss == HUGE_VAL) return 1.5;
    return 0.3 * std::log1p(loss / 0.3);
  }

  /// The softened losses, with a row for each of the sizes.
  matrix predict(const std::vector<size_row>& sizes) const {
    const std::vector<double> stepped = forest_->predict(features_of(sizes));
    matrix losses(sizes.size(), configs_.size());
    for (std::size_t s = 0; s < sizes.size(); ++s) {
      std::vector<double> smooth(configs_.size());
      if (smooth_share_ > 0) smooth = smoother_->predict(log_sizes(sizes[s]));
      for (std::size_t c = 0; c < configs_.size(); ++c)
        losses[s][c] = smooth_share_ * smooth[c] + (1 - smooth_share_) * stepped[s * configs_.size() + c];
    }
    return losses;
  }

 private:
  static std::vector<double> size_features(const size_row& sizes) {
    const log_row logs = log_sizes(sizes);
    std::vector<double> features = logs;
    features.push_back(std::accumulate(logs.begin(), logs.end(), 0.0));
    for (std::size_t a = 0; a < sizes.size(); ++a) {
      features.push_back(std::min(std::countr_zero(static_cast<std::uint64_t>(sizes[a])), 7));
      for (std::size_t b = 0; b < a; ++b) features.insert(features.end(), {logs[a] + logs[b], logs[a] - logs[b]});
    }
    return features;
  }

  void add_config_features(std::vector<double>& features, const size_row& sizes, const timed_config& config) const {
    for (const double each : config.values) features.push_back(std::asinh(each));
    const tiled_launch launch(tiles_, sizes, config);
    const double padding = std::log(launch.padding);
    features.insert(features.end(), {std::log(launch.blocks), padding});
    int resident = config.blocks_per_sm;
    if (resident <= 0) resident = 2;  // a guess
    for (const int per_sm : {1, resident}) {
      const double waste = std::log(launch.wave_waste(sms_ * per_sm));
      features.insert(features.end(), {waste, waste + padding});
    }
  }

  matrix features_of(const std::vector<size_row>& sizes) const {
    matrix all;
    for (std::size_t s = 0; s < sizes.size(); ++s) {
      std::vector<double> features = size_features(sizes[s]);
      const std::size_t shared = features.size();
      for (std::size_t c = 0; c < configs_.size(); ++c) {
        features.resize(shared);
        add_config_features(features, sizes[s], configs_[c]);
        if (all.rows() == 0) all = {sizes.size() * configs_.size(), features.size()};
        std::ranges::copy(features, all[s * configs_.size() + c].begin());
      }
    }
    return all;
  }

  /// Finds the smoother's share by least squares on held-out predictions: the forest's error is regressed on the gap
  /// between the two models. Both are centred at each size, since only the differences between a size's configs decide
  /// anything.
  void blend(const matrix& examples, const matrix& losses) {
    double along = 0;
    double length = 1e-12;
    const auto count = static_cast<double>(configs_.size());
    for (std::size_t s = 0; s < losses.rows(); ++s) {
      double errors = 0;
      double gaps = 0;
      for (std::size_t c = 0; c < configs_.size(); ++c) {
        const double stepped = forest_->predict_out_of_bag(examples[s * configs_.size() + c], s);
        const double error = losses[s][c] - stepped;
        const double gap = smoother_->left_out()[s][c] - stepped;
        along += error * gap;
        length += gap * gap;
        errors += error;
        gaps += gap;
      }
      along -= errors * gaps / count;
      length -= gaps * gaps / count;
    }
    smooth_share_ = std::clamp(along / length, 0.0, 1.0);
  }

  std::vector<timed_config> configs_;
  tiling tiles_;
  int sms_;
  std::optional<regression_forest> forest_;
  std::optional<loss_smoother> smoother_;
  double smooth_share_ = 0;
};

}  // namespace warptune::detail
