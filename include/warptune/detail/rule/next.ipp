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

/// By how much a normal value is expected to fall short of `bound`.
inline double expected_gain(double mean, double deviation, double bound) {
  if (deviation == 0) return std::max(0.0, bound - mean);
  const double z = (bound - mean) / deviation;
  return deviation *
         (z * std::erfc(-z / std::numbers::sqrt2) / 2 + std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi));
}

/// One at a time, the cell that is expected to gain most over its size's favourite. That itself is timed first.
inline std::vector<cell> contested_cells(const timings& given, const family_model& model, std::size_t count) {
  auto [means, variances] = model.posterior();
  const std::vector<double> weights = weights_of(given.sizes);
  std::set<cell> taken;
  const auto is_open = [&](const cell& each) {
    return given.sizes[each.size].find(each.config) == nullptr && !taken.contains(each);
  };
  std::vector<std::size_t> favourites(given.sizes.size());
  for (std::size_t s = 0; s < favourites.size(); ++s) {
    for (std::size_t c = 0; c < means.rows(); ++c) {
      if (means[c][s] < means[favourites[s]][s]) favourites[s] = c;
    }
  }
  while (taken.size() < count) {
    std::pair<double, cell> best = {-1, {}};
    for (std::size_t s = 0; s < favourites.size(); ++s) {
      const cell favourite{s, favourites[s]};
      for (std::size_t c = 0; c < means.rows(); ++c) {
        if (!is_open({s, c})) continue;
        const double deviation = std::sqrt(variances[c][s] + variances[favourite.config][s]);
        const double gain =
            c == favourite.config ? 0 : weights[s] * expected_gain(means[c][s], deviation, means[favourite.config][s]);
        if (gain > best.first) best = {gain, {s, c}};
      }
    }
    if (best.first < 0) break;
    for (const cell& next : {cell{best.second.size, favourites[best.second.size]}, best.second}) {
      if (!is_open(next) || taken.size() == count) continue;
      taken.insert(next);
      for (std::size_t s = 0; s < favourites.size(); ++s)
        variances[next.config][s] *= 1 - 0.8 * std::pow(model.correlation(next.size, s), 4);
    }
  }
  return {taken.begin(), taken.end()};
}

std::vector<cell> next_cells(const timings& given, const rule_options& options, std::size_t count) {
  if (options.family.teaches(given.sizes.size())) {
    const family_model model(given, options.family, {options.family, given.sizes.front().sizes.size()});
    return contested_cells(given, model, count);
  }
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

std::vector<double> expected_losses(const timings& given, const family_timings& family, std::size_t size) {
  const loss_estimates estimates = family_model(given, family, {family, given.sizes.front().sizes.size()}).estimates();
  std::vector<double> losses;
  losses.reserve(estimates.configs());
  for (std::size_t c = 0; c < estimates.configs(); ++c) losses.push_back(estimates.mean(c, size));
  return losses;
}

/// Of a sample of the sizes, those that leave the others the least way to the nearest one.
inline std::vector<std::size_t> typical_sizes(const std::vector<log_row>& logs, const std::vector<double>& weights,
                                              std::uint64_t seed) {
  constexpr std::size_t count = 16;
  constexpr std::size_t sampled = 64;
  random_source random(seed);
  std::vector<std::pair<double, std::size_t>> drawn;
  drawn.reserve(logs.size());
  for (std::size_t s = 0; s < logs.size(); ++s) drawn.emplace_back(-std::log(1 - random.unit()) / weights[s], s);
  std::ranges::sort(drawn);
  drawn.resize(std::min(drawn.size(), sampled));
  std::vector<double> ways(drawn.size(), HUGE_VAL);
  const auto way_between = [&](std::size_t a, std::size_t b) {
    return distance_between(logs[drawn[a].second], logs[drawn[b].second]);
  };
  std::vector<std::size_t> chosen;
  while (chosen.size() < std::min(count, drawn.size())) {
    std::vector<double> totals(drawn.size());
    for (std::size_t a = 0; a < drawn.size(); ++a) {
      for (std::size_t b = 0; b < drawn.size(); ++b) totals[a] += std::min(ways[b], way_between(a, b));
      if (std::ranges::count(chosen, drawn[a].second) > 0) totals[a] = HUGE_VAL;
    }
    const std::size_t next = place_of_least(totals);
    for (std::size_t b = 0; b < drawn.size(); ++b) ways[b] = std::min(ways[b], way_between(next, b));
    chosen.push_back(drawn[next].second);
  }
  return chosen;
}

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
  const std::vector<log_row> logs = log_sizes(sizes);
  const std::vector<double> weights = weights_of(sizes);
  std::vector<std::size_t> order = {middle_size(logs, weights)};
  if (kernel.is_member()) order = typical_sizes(logs, weights, hasher().add(kernel.identity()).value());
  std::vector<double> needs(sizes.size(), HUGE_VAL);
  for (std::size_t taken = 0; order.size() < std::min(count, sizes.size()); ++taken) {
    for (std::size_t s = 0; s < needs.size(); ++s)
      needs[s] = std::min(needs[s], weights[s] * (0.05 + distance_between(logs[s], logs[order[taken]])));
    needs[order[taken]] = -1;
    if (taken + 1 == order.size()) order.push_back(place_of_most(needs));
  }
  order.resize(std::min(order.size(), std::max<std::size_t>(count, 1)));
  return order;
}

}  // namespace warptune::detail
