// Chooses the few configs with which the sizes lose the least time.
//
// This is the k-medians problem. It is solved greedily, and then improved by swaps.
#pragma once

#include <warptune/detail/rule/estimates.hpp>

namespace warptune::detail {

/// The sizes' weights, scaled to a mean of 1. Every size keeps a little weight, since a table also serves sizes that
/// were never seen.
inline std::vector<double> weights_of(const std::vector<timed_size>& sizes) {
  double total = 0;
  for (const timed_size& each : sizes) total += each.weight;
  std::vector<double> weights(sizes.size(), 1);
  if (!(total > 0)) return weights;
  const auto count = static_cast<double>(sizes.size());
  for (std::size_t s = 0; s < sizes.size(); ++s) weights[s] = 0.1 + 0.9 * sizes[s].weight * count / total;
  return weights;
}

class config_cover {
 public:
  /// The `fixed` configs are in the table anyway.
  config_cover(const loss_estimates& losses, std::vector<double> weights, std::vector<std::size_t> fixed)
      : costs_(losses.configs(), losses.sizes()),
        weights_(std::move(weights)),
        chosen_(std::move(fixed)),
        fixed_(chosen_.size()) {
    WARPTUNE_ASSERT(weights_.size() == losses.sizes(), "each size has a weight");
    for (std::size_t c = 0; c < losses.configs(); ++c) {
      for (std::size_t s = 0; s < losses.sizes(); ++s) costs_[c][s] = std::min(losses.pessimistic(c, s), failure);
    }
  }

  const std::vector<std::size_t>& chosen() const { return chosen_; }

  /// At each size, the loss of the best config chosen.
  std::vector<double> losses() const { return losses_without(chosen_.size()); }

  /// The weighted loss over all sizes of a table with this config only.
  double loss_alone(std::size_t config) const { return total_of(costs_[config], costs_[config]); }

  /// Keeps adding the config that gains most, until there are `most`, every size is within the `tolerance`, or no
  /// config gains anything. Then it swaps chosen configs for better ones.
  void grow(std::size_t most, double tolerance) {
    while (chosen_.size() < most && std::ranges::max(losses()) > std::log1p(tolerance)) {
      const std::vector<double> before = losses();
      const auto [config, total] = best_beside(before);
      if (total >= total_of(before, before) - 1e-9) break;
      chosen_.push_back(config);
    }
    for (int pass = 0; pass < 4; ++pass) {
      if (!improve_by_swaps()) break;
    }
  }

 private:
  static constexpr double failure = 50;  // the loss of a failure, so that one unserved size outweighs many slow ones

  /// At each size, the loss of the best config chosen but for the one at `place`.
  std::vector<double> losses_without(std::size_t place) const {
    std::vector<double> least(weights_.size(), 2 * failure);
    for (std::size_t i = 0; i < chosen_.size(); ++i) {
      if (i == place) continue;
      for (std::size_t s = 0; s < least.size(); ++s) least[s] = std::min(least[s], costs_[chosen_[i]][s]);
    }
    return least;
  }

  /// The weighted sum of the lesser of two losses at each size.
  double total_of(std::span<const double> a, std::span<const double> b) const {
    double total = 0;
    for (std::size_t s = 0; s < a.size(); ++s) total += weights_[s] * std::min(a[s], b[s]);
    return total;
  }

  /// The config that does best beside those with the losses `others`, and the total loss of all together.
  std::pair<std::size_t, double> best_beside(const std::vector<double>& others) const {
    std::vector<double> totals(costs_.rows());
    for (std::size_t c = 0; c < totals.size(); ++c) totals[c] = total_of(costs_[c], others);
    return {place_of_least(totals), std::ranges::min(totals)};
  }

  /// Replaces each config that is not fixed with the best one beside the others. Returns whether any has changed.
  bool improve_by_swaps() {
    bool swapped = false;
    for (std::size_t place = fixed_; place < chosen_.size(); ++place) {
      const std::vector<double> others = losses_without(place);
      const auto [config, total] = best_beside(others);
      if (total >= total_of(costs_[chosen_[place]], others) - 1e-9) continue;
      chosen_[place] = config;
      swapped = true;
    }
    return swapped;
  }

  matrix costs_;  // a row for each config
  std::vector<double> weights_;
  std::vector<std::size_t> chosen_;
  std::size_t fixed_;  // how many of the first chosen configs are fixed
};

}  // namespace warptune::detail
