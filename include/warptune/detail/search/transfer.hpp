// What results from elsewhere say about a config.
#pragma once

#include <cmath>
#include <unordered_map>

#include <warptune/search/strategy.hpp>

namespace warptune::detail {

/// One prior, as each config's speed over that of its best: from 0 for a failure to 1.
class prior_speeds {
 public:
  prior_speeds(const search_space& space, const std::vector<observation>& results) : space_(&space) {
    double best = HUGE_VAL;
    for (const observation& each : results) best = std::min(best, each.time_ms.value_or(HUGE_VAL));
    for (const observation& each : results) {
      double speed = 0;
      if (each.time_ms) speed = best / *each.time_ms;
      const bool is_new = speeds_.emplace(each.config, speed).second;
      if (is_new) ranked_.push_back(each.config);
    }
    std::stable_sort(ranked_.begin(), ranked_.end(), [&](point a, point b) { return speeds_.at(a) > speeds_.at(b); });
    // The best configs, and an even sample of the rest, stand for a large prior where it has no result.
    std::size_t stride = 1;
    for (std::size_t i = 0; i < ranked_.size(); i += stride) {
      landmarks_.emplace_back(positions(ranked_[i]), speeds_.at(ranked_[i]));
      if (i >= 32) stride = 1 + ranked_.size() / 96;
    }
  }

  const std::vector<point>& ranked() const { return ranked_; }

  /// The config's speed. If the prior lacks it, that is a mean of the landmarks' speeds in which the nearest count
  /// most.
  double at(point config) const {
    if (const auto found = speeds_.find(config); found != speeds_.end()) return found->second;
    const std::vector<std::size_t> own = positions(config);
    double sum = 0;
    double total = 0;
    for (const auto& [other, speed] : landmarks_) {
      double weight = 1;
      for (std::size_t d = 0; d < own.size(); ++d) weight *= similarity(own[d], other[d]);
      sum += weight * speed;
      total += weight;
    }
    if (total == 0) return 0;
    return sum / total;
  }

 private:
  /// Of two positions in one parameter's list of values.
  static double similarity(std::size_t a, std::size_t b) {
    if (a == b) return 1;
    if (a + 1 == b || b + 1 == a) return 0.3;
    return 0.1;
  }

  std::vector<std::size_t> positions(point config) const {
    std::vector<std::size_t> all(space_->dimensions());
    for (std::size_t d = 0; d < all.size(); ++d) all[d] = space_->position(config, d);
    return all;
  }

  const search_space* space_;
  std::unordered_map<point, double> speeds_;
  std::vector<point> ranked_;
  std::vector<std::pair<std::vector<std::size_t>, double>> landmarks_;
};

/// The configs to try first: each in turn is the one that most raises the best speed found so far, averaged over the
/// priors. So the first suits them all, and the next ones cover those that it suits least.
inline std::vector<point> warm_start_configs(const search_space& space, const std::vector<prior_speeds>& priors,
                                             std::size_t count) {
  std::vector<point> options;
  for (const prior_speeds& each : priors) {
    for (std::size_t i = 0; i < std::min<std::size_t>(each.ranked().size(), 200); ++i) {
      if (space.contains(each.ranked()[i])) options.push_back(each.ranked()[i]);
    }
  }
  std::vector<point> chosen;
  std::vector<double> reached(priors.size());
  const auto gain = [&](point config) {
    double total = 0;
    for (std::size_t i = 0; i < priors.size(); ++i)
      total += std::max(0.0, priors[i].at(config) - reached[i]) + 1e-3 * priors[i].at(config);
    return total;
  };
  while (chosen.size() < count && !options.empty()) {
    std::vector<double> gains(options.size());
    std::transform(options.begin(), options.end(), gains.begin(), gain);
    const point next = options[static_cast<std::size_t>(std::max_element(gains.begin(), gains.end()) - gains.begin())];
    chosen.push_back(next);
    std::erase(options, next);
    for (std::size_t i = 0; i < priors.size(); ++i) reached[i] = std::max(reached[i], priors[i].at(next));
  }
  return chosen;
}

}  // namespace warptune::detail
