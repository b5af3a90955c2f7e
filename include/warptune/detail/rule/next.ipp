// The functions of next.hpp.
#pragma once

#include <numbers>
#include <tuple>

#include <warptune/detail/rule/cover.hpp>
#include <warptune/detail/rule/next.hpp>

namespace warptune::detail {

/// By how much a normal value is expected to fall short of `bound`.
inline double expected_gain(double mean, double deviation, double bound) {
  if (deviation == 0) return std::max(0.0, bound - mean);
  const double z = (bound - mean) / deviation;
  return deviation *
         (z * std::erfc(-z / std::numbers::sqrt2) / 2 + std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi));
}

std::vector<cell> next_cells(const timings& given, const rule_options& options, std::size_t count) {
  const loss_estimates estimates(given);
  const std::vector<double> weights = weights_of(given.sizes);
  config_cover cover(estimates, weights, options.fixed);
  cover.grow(options.most_configs, 0);
  std::vector<double> reached = cover.losses();
  for (double& each : reached) each = std::min(each, most_loss);

  // A challenger is worth timing at one size only as far as it may earn its place at all sizes together.
  std::vector<double> promise(estimates.configs());
  for (std::size_t c = 0; c < promise.size(); ++c) {
    for (std::size_t s = 0; s < reached.size(); ++s)
      promise[c] += weights[s] * expected_gain(estimates.mean(c, s), estimates.doubt(c, s), reached[s]);
  }
  const double most = 1e-12 + std::ranges::max(promise);
  for (double& each : promise) each = (each / most) * (each / most);
  // The rule has to know where the table's own configs stop being good, so those count even if they are a little
  // behind.
  std::vector<double> margins(promise.size());
  for (const std::size_t each : cover.chosen()) std::tie(promise[each], margins[each]) = std::pair(2.0, 0.12);

  std::vector<std::pair<double, cell>> ranked;
  for (std::size_t s = 0; s < reached.size(); ++s) {
    const std::size_t first = ranked.size();
    for (std::size_t c = 0; c < promise.size(); ++c) {
      if (estimates.measured(c, s)) continue;
      ranked.push_back({-weights[s] * promise[c] *
                            expected_gain(estimates.mean(c, s), estimates.doubt(c, s), reached[s] + margins[c]),
                        {s, c}});
    }
    // One result at a size changes what the next is worth.
    std::sort(ranked.begin() + static_cast<std::ptrdiff_t>(first), ranked.end());
    for (std::size_t i = first; i < ranked.size(); ++i) ranked[i].first /= 1 + 0.3 * static_cast<double>(i - first);
  }
  std::vector<cell> cells(std::min(count, ranked.size()));
  std::ranges::partial_sort(ranked, ranked.begin() + static_cast<std::ptrdiff_t>(cells.size()));
  for (std::size_t i = 0; i < cells.size(); ++i) cells[i] = ranked[i].second;
  return cells;
}

std::vector<std::size_t> spread_order(const std::vector<timed_size>& sizes, std::size_t count) {
  const std::vector<log_row> logs = log_sizes(sizes);
  const std::vector<double> weights = weights_of(sizes);
  log_row middle(logs.front().size());
  for (std::size_t s = 0; s < logs.size(); ++s) {
    for (std::size_t i = 0; i < middle.size(); ++i)
      middle[i] += weights[s] * logs[s][i] / static_cast<double>(logs.size());
  }
  std::vector<std::size_t> order = nearest_to(middle, logs, 1);
  std::vector<double> needs(sizes.size(), HUGE_VAL);
  while (order.size() < std::min(count, sizes.size())) {
    for (std::size_t s = 0; s < needs.size(); ++s)
      needs[s] = std::min(needs[s], weights[s] * (0.05 + distance_between(logs[s], logs[order.back()])));
    needs[order.back()] = -1;
    order.push_back(place_of_most(needs));
  }
  return order;
}

}  // namespace warptune::detail
