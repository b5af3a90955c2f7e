// The functions of next.hpp.
#pragma once

#include <numbers>
#include <set>
#include <tuple>

#include <warptune/detail/rule/cover.hpp>
#include <warptune/detail/rule/family_model.hpp>
#include <warptune/detail/rule/next.hpp>
#include <warptune/detail/support/hash.hpp>

namespace warptune::detail {

/// The expected improvement of a normally distributed loss over `bound`.
inline double expected_gain(double mean, double deviation, double bound) {
  if (deviation == 0) return std::max(0.0, bound - mean);
  const double z = (bound - mean) / deviation;
  return deviation *
         (z * std::erfc(-z / std::numbers::sqrt2) / 2 + std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi));
}

/// Picks cells one at a time, for a family's member.
class member_cell_picker {
 public:
  member_cell_picker(const timings& given, const family_model& model)
      : given_(&given), model_(&model), weights_(weights_of(given.sizes)), favourites_(given.sizes.size()) {
    std::tie(means_, variances_) = model.posterior();
    for (std::size_t s = 0; s < favourites_.size(); ++s) {
      for (std::size_t c = 0; c < means_.rows(); ++c) {
        if (means_[c][s] < means_[favourites_[s]][s]) favourites_[s] = c;
      }
    }
  }

  std::vector<cell> run(std::size_t count) && {
    while (picked_.size() < count) {
      const std::optional<cell> best = best_open_cell();
      if (!best) break;
      const cell favourite = {.size = best->size, .config = favourites_[best->size]};
      for (const cell& each : {favourite, *best}) {
        if (is_open(each) && picked_.size() < count) pick(each);
      }
    }
    return {picked_.begin(), picked_.end()};
  }

 private:
  bool is_open(const cell& each) const {
    return given_->sizes[each.size].find(each.config) == nullptr && !picked_.contains(each);
  }

  double gain_over_favourite(const cell& each) const {
    const std::size_t s = each.size;
    const std::size_t favourite = favourites_[s];
    if (each.config == favourite) return 0;
    const double deviation = std::sqrt(variances_[each.config][s] + variances_[favourite][s]);
    return weights_[s] * expected_gain(means_[each.config][s], deviation, means_[favourite][s]);
  }

  std::optional<cell> best_open_cell() const {
    cell best;
    double best_gain = -1;
    for (std::size_t s = 0; s < favourites_.size(); ++s) {
      for (std::size_t c = 0; c < means_.rows(); ++c) {
        const cell each = {.size = s, .config = c};
        if (!is_open(each)) continue;
        const double gain = gain_over_favourite(each);
        if (gain > best_gain) {
          best = each;
          best_gain = gain;
        }
      }
    }
    if (best_gain < 0) return std::nullopt;
    return best;
  }

  /// The cell's result will also tell much about its config at correlated sizes.
  void pick(const cell& next) {
    picked_.insert(next);
    for (std::size_t s = 0; s < favourites_.size(); ++s)
      variances_[next.config][s] *= 1 - 0.8 * std::pow(model_->correlation(next.size, s), 4);
  }

  const timings* given_;
  const family_model* model_;
  std::vector<double> weights_;
  std::vector<std::size_t> favourites_;  // at each size, the config with the least predicted loss
  matrix means_;                         // these two have a row for each config
  matrix variances_;
  std::set<cell> picked_;
};

/// Step 3: each config's priority, from 0 to 1. It is the config's expected improvement over all sizes, divided by the
/// greatest of any config, and squared.
inline std::vector<double> config_priorities(const loss_estimates& estimates, const std::vector<double>& weights,
                                             const std::vector<double>& table_losses) {
  std::vector<double> priorities(estimates.configs());
  for (std::size_t c = 0; c < priorities.size(); ++c) {
    for (std::size_t s = 0; s < table_losses.size(); ++s)
      priorities[c] += weights[s] * expected_gain(estimates.mean(c, s), estimates.uncertainty(c, s), table_losses[s]);
  }
  const double most = 1e-12 + std::ranges::max(priorities);
  for (double& each : priorities) each = (each / most) * (each / most);
  return priorities;
}

inline family_model unfitted_model(const timings& given, const family_timings& family) {
  const std::size_t dimensions = given.sizes.front().sizes.size();
  return {given, family, family_covariance(family, dimensions)};
}

std::vector<cell> next_cells(const timings& given, const rule_options& options, std::size_t count) {
  assert_well_formed(given);
  if (options.family.helps(given.sizes.size())) {
    const family_model model = unfitted_model(given, options.family);
    return member_cell_picker(given, model).run(count);
  }
  const loss_estimates estimates(given);
  const std::vector<double> weights = weights_of(given.sizes);
  config_cover cover(estimates, weights, options.fixed);
  cover.grow(options.most_configs, 0);
  std::vector<double> table_losses = cover.losses();
  for (double& each : table_losses) each = std::min(each, most_loss);

  // The table's own configs get twice the priority that any other can have. Their margin makes them worth timing even
  // where they are expected to be a little behind.
  std::vector<double> priorities = config_priorities(estimates, weights, table_losses);
  std::vector<double> margins(priorities.size());
  for (const std::size_t each : cover.chosen()) {
    priorities[each] = 2;
    margins[each] = 0.12;
  }

  std::vector<std::pair<double, cell>> ranked;  // each cell's worth is negated, so that the best sorts first
  for (std::size_t s = 0; s < table_losses.size(); ++s) {
    const std::size_t first = ranked.size();
    for (std::size_t c = 0; c < priorities.size(); ++c) {
      if (estimates.measured(c, s)) continue;
      const double gain =
          expected_gain(estimates.mean(c, s), estimates.uncertainty(c, s), table_losses[s] + margins[c]);
      ranked.emplace_back(-weights[s] * priorities[c] * gain, cell{.size = s, .config = c});
    }
    // Step 4: the further down a cell ranks at its size, the more its worth is discounted.
    std::sort(ranked.begin() + static_cast<std::ptrdiff_t>(first), ranked.end());
    for (std::size_t i = first; i < ranked.size(); ++i) ranked[i].first /= 1 + 0.3 * static_cast<double>(i - first);
  }
  std::vector<cell> cells(std::min(count, ranked.size()));
  std::ranges::partial_sort(ranked, ranked.begin() + static_cast<std::ptrdiff_t>(cells.size()));
  for (std::size_t i = 0; i < cells.size(); ++i) cells[i] = ranked[i].second;
  return cells;
}

std::vector<double> expected_losses(const timings& given, const family_timings& family, std::size_t size) {
  const loss_estimates estimates = unfitted_model(given, family).estimates();
  std::vector<double> losses;
  losses.reserve(estimates.configs());
  for (std::size_t c = 0; c < estimates.configs(); ++c) losses.push_back(estimates.mean(c, size));
  return losses;
}

/// Draws a weighted sample of the sizes, and chooses its medoids greedily: each most reduces the sum of the distances
/// from the sample to the nearest chosen size.
inline std::vector<std::size_t> typical_sizes(const std::vector<log_row>& logs, const std::vector<double>& weights,
                                              std::uint64_t seed) {
  constexpr std::size_t count = 16;
  constexpr std::size_t sampled = 64;
  random_source random(seed);
  std::vector<std::pair<double, std::size_t>> drawn;
  drawn.reserve(logs.size());
  // Each size draws an exponential number whose rate is its weight. The least of those make a weighted sample.
  for (std::size_t s = 0; s < logs.size(); ++s) drawn.emplace_back(-std::log(1 - random.unit()) / weights[s], s);
  std::ranges::sort(drawn);
  drawn.resize(std::min(drawn.size(), sampled));
  std::vector<double> nearest(drawn.size(), HUGE_VAL);
  const auto distance = [&](std::size_t a, std::size_t b) {
    return distance_between(logs[drawn[a].second], logs[drawn[b].second]);
  };
  std::vector<std::size_t> chosen;
  while (chosen.size() < std::min(count, drawn.size())) {
    std::vector<double> totals(drawn.size());
    for (std::size_t a = 0; a < drawn.size(); ++a) {
      for (std::size_t b = 0; b < drawn.size(); ++b) totals[a] += std::min(nearest[b], distance(a, b));
      if (std::ranges::count(chosen, drawn[a].second) > 0) totals[a] = HUGE_VAL;
    }
    const std::size_t next = place_of_least(totals);
    for (std::size_t b = 0; b < drawn.size(); ++b) nearest[b] = std::min(nearest[b], distance(next, b));
    chosen.push_back(drawn[next].second);
  }
  return chosen;
}

/// The size that is nearest to the weighted mean of all.
inline std::size_t middle_size(const std::vector<log_row>& logs, const std::vector<double>& weights) {
  log_row middle(logs.front().size());
  for (std::size_t s = 0; s < logs.size(); ++s) {
    for (std::size_t i = 0; i < middle.size(); ++i)
      middle[i] += weights[s] * logs[s][i] / static_cast<double>(logs.size());
  }
  return nearest_to(middle, logs, 1).front();
}

std::vector<std::size_t> spread_order(const std::vector<timed_size>& sizes, std::size_t count,
                                      const kernel_id& kernel) {
  WARPTUNE_ASSERT(!sizes.empty(), "there is a size to start from");
  const std::vector<log_row> logs = log_sizes(sizes);
  const std::vector<double> weights = weights_of(sizes);
  std::vector<std::size_t> order = {middle_size(logs, weights)};
  if (kernel.is_member()) order = typical_sizes(logs, weights, hasher().add(kernel.identity()).value());
  std::vector<double> gaps(sizes.size(), HUGE_VAL);  // each size's weighted distance from those that are taken
  for (std::size_t taken = 0; order.size() < std::min(count, sizes.size()); ++taken) {
    for (std::size_t s = 0; s < gaps.size(); ++s)
      gaps[s] = std::min(gaps[s], weights[s] * (0.05 + distance_between(logs[s], logs[order[taken]])));
    gaps[order[taken]] = -1;
    if (taken + 1 == order.size()) order.push_back(place_of_most(gaps));
  }
  order.resize(std::min(order.size(), std::max<std::size_t>(count, 1)));
  return order;
}

}  // namespace warptune::detail
