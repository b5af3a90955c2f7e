// Each config's loss at each size: as it was measured, or else as the nearest sizes suggest.
#pragma once

#include <warptune/detail/rule/timings.hpp>

namespace warptune::detail {

class loss_estimates {
 public:
  explicit loss_estimates(const timings& given)
      : means_(given.configs.size(), given.sizes.size()), uncertainties_(given.configs.size(), given.sizes.size(), 1) {
    std::vector<std::vector<std::size_t>> known(given.configs.size());
    for (std::size_t s = 0; s < given.sizes.size(); ++s) {
      const double best = given.sizes[s].best_ms();
      for (const timing& each : given.sizes[s].timings) {
        means_[each.config][s] = loss_of(each.time_ms, best);
        uncertainties_[each.config][s] = 0;
        known[each.config].push_back(s);
      }
    }
    const std::vector<log_row> logs = log_sizes(given.sizes);
    std::vector<double> distances(logs.size());
    for (std::size_t s = 0; s < logs.size(); ++s) {
      if (given.sizes[s].timings.size() == known.size()) continue;
      for (std::size_t other = 0; other < logs.size(); ++other)
        distances[other] = distance_between(logs[s], logs[other]);
      for (std::size_t c = 0; c < known.size(); ++c) {
        if (!measured(c, s)) estimate(c, s, known[c], distances);
      }
    }
  }

  /// Both have a row for each config. An uncertainty is 0 where the loss was measured.
  loss_estimates(matrix means, matrix uncertainties)
      : means_(std::move(means)), uncertainties_(std::move(uncertainties)) {}

  std::size_t configs() const { return means_.rows(); }
  std::size_t sizes() const { return means_.columns(); }
  /// Whether the config was tried at the size, even if it failed there.
  bool measured(std::size_t config, std::size_t size) const { return uncertainties_[config][size] == 0; }
  /// Infinite for a failure.
  double mean(std::size_t config, std::size_t size) const { return means_[config][size]; }
  double uncertainty(std::size_t config, std::size_t size) const { return uncertainties_[config][size]; }
  /// The loss that a table counts on. It favours a config that was measured over one that only may be as good.
  double pessimistic(std::size_t config, std::size_t size) const {
    return mean(config, size) + 0.7 * uncertainty(config, size);
  }

 private:
  /// Estimates a loss as a mean of the config's losses at the `known` sizes, weighted by about the inverse fourth power
  /// of their distance. A failure or a loss over 1 counts as 1. Far from all known sizes, the config is taken to be
  /// mediocre. The uncertainty grows with the distance, and with how much the known losses vary.
  void estimate(std::size_t config, std::size_t size, const std::vector<std::size_t>& known,
                const std::vector<double>& distances) {
    constexpr double mediocre = 0.4;
    double total = 0.004;  // the mediocre loss weighs as much as a known size four octaves away
    double sum = total * mediocre;
    double squares = sum * mediocre;
    double nearest = 8;
    for (const std::size_t other : known) {
      const double square = 0.5 + distances[other] * distances[other];
      const double weight = 1 / (square * square);
      const double loss = std::min(mean(config, other), 1.0);
      total += weight;
      sum += weight * loss;
      squares += weight * loss * loss;
      nearest = std::min(nearest, distances[other]);
    }
    const double average = sum / total;
    const double deviation = std::sqrt(std::max(0.0, squares / total - average * average));
    means_[config][size] = average;
    uncertainties_[config][size] = 0.02 + 0.025 * nearest + 0.5 * deviation;
  }

  matrix means_;
  matrix uncertainties_;
};

}  // namespace warptune::detail
