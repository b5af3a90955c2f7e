// The functions of learn.hpp.
#pragma once

#include <warptune/detail/rule/between.hpp>
#include <warptune/detail/rule/cover.hpp>
#include <warptune/detail/rule/loss_model.hpp>
#include <warptune/detail/rule/next.hpp>
#include <warptune/detail/rule/tree.hpp>
#include <warptune/detail/support/parallel.hpp>

namespace warptune::detail {

std::pair<double, double> shares_of(std::vector<std::pair<double, double>> losses) {
  std::ranges::sort(losses, std::greater{});
  double sum = 0;
  double total = 0;
  for (auto& [loss, weight] : losses) {
    loss = std::min(loss, most_loss);
    sum += weight * loss;
    total += weight;
  }
  // With equal weights this is the usual percentile, which interpolates between the two nearest ranks.
  double left = 0.05 * (total - (losses.front().second + losses.back().second) / 2);
  for (std::size_t i = 0; i + 1 < losses.size(); ++i) {
    const double step = (losses[i].second + losses[i + 1].second) / 2;
    if (left <= step)
      return {std::exp(-sum / total),
              std::lerp(std::exp(-losses[i].first), std::exp(-losses[i + 1].first), left / step)};
    left -= step;
  }
  return {std::exp(-sum / total), std::exp(-losses.back().first)};
}

inline double mean_share(const std::vector<double>& losses, const std::vector<double>& weights) {
  std::vector<std::pair<double, double>> pairs;
  pairs.reserve(losses.size());
  for (std::size_t s = 0; s < losses.size(); ++s) pairs.emplace_back(losses[s], weights[s]);
  return shares_of(std::move(pairs)).first;
}

/// The timed sizes teach with their own losses, and made-up sizes around them with those that the model predicts.
inline size_rule rule_for(const timings& given, const loss_estimates& estimates, const tiling& tiles,
                          const std::vector<std::size_t>& chosen) {
  constexpr std::size_t made_up = 4000;
  constexpr std::size_t most_leaves = 64;
  constexpr double least_gain = 2e-5;  // of all the time, for each test
  const std::size_t count = given.sizes.size();
  std::vector<timed_config> configs;
  configs.reserve(chosen.size());
  for (const std::size_t each : chosen) configs.push_back(given.configs[each]);
  matrix losses(count, chosen.size());
  std::vector<size_row> examples;
  for (std::size_t s = 0; s < count; ++s) {
    examples.push_back(given.sizes[s].sizes);
    for (std::size_t c = 0; c < chosen.size(); ++c) losses[s][c] = estimates.cautious(chosen[c], s);
    const double least = std::min(most_loss, std::ranges::min(losses[s]));
    for (double& each : losses[s]) each -= least;
  }
  sizes_between between(examples, 1);
  for (std::size_t i = 0; i < made_up; ++i) examples.push_back(between.near(i % count, 0.3));
  matrix costs = loss_model(given, configs, tiles, losses).predict(examples);
  const std::vector<double> weights = weights_of(given.sizes);
  for (std::size_t i = 0; i < examples.size(); ++i) {
    for (std::size_t c = 0; c < chosen.size(); ++c) {
      if (i < count) costs[i][c] = loss_model::softened(losses[i][c]);
      costs[i][c] *= weights[i % count] / static_cast<double>(examples.size());
    }
  }
  return tree_growth(question_list(examples, tiles, configs, given.sms).all(), costs).run(most_leaves, least_gain);
}

inline learned_rule learn_once(const timings& given, const tiling& tiles, const rule_options& options) {
  const loss_estimates estimates(given);
  const std::vector<double> weights = weights_of(given.sizes);
  config_cover cover(estimates, weights, options.fixed);
  cover.grow(options.most_configs, options.tolerance);
  std::vector<std::size_t> chosen = cover.chosen();
  std::stable_sort(chosen.begin() + std::ssize(options.fixed), chosen.end(),
                   [&](std::size_t a, std::size_t b) { return cover.loss_alone(a) < cover.loss_alone(b); });
  learned_rule made{chosen, rule_for(given, estimates, tiles, chosen)};
  made.quality.tuned = mean_share(cover.losses(), weights);
  cover.grow(2 * options.most_configs, options.tolerance);
  made.quality.tuned_with_twice = mean_share(cover.losses(), weights);
  return made;
}

/// The time to learn grows with the square of the sizes, so a spread of them stands for a great many.
inline std::vector<std::size_t> teaching_sizes(const timings& given) {
  std::vector<std::size_t> places = spread_order(given.sizes, 2000);
  std::ranges::sort(places);
  return places;
}

inline timings only_at(const timings& given, const std::vector<std::size_t>& places) {
  timings part{{}, given.configs, given.sms};
  for (const std::size_t each : places) part.sizes.push_back(given.sizes[each]);
  return part;
}

/// Each of `parts` was learned without one fold. A config that was not timed at a held-out size counts as its estimate
/// there. Where that is so for most sizes, the quality is not known.
inline void cross_validate(learned_rule& made, std::span<const learned_rule> parts, const timings& taught,
                           const std::vector<std::size_t>& places) {
  const loss_estimates estimates(taught);
  const std::vector<double> weights = weights_of(taught.sizes);
  std::vector<std::pair<double, double>> losses;
  std::size_t measured = 0;
  for (std::size_t s = 0; s < places.size(); ++s) {
    const learned_rule& part = parts[s % quality_folds];
    const std::size_t config = part.configs[config_by(part.rule, taught.sizes[s].sizes)];
    losses.emplace_back(estimates.mean(config, s), weights[s]);
    if (!estimates.measured(config, s)) continue;
    made.held_out[places[s]] = std::exp(-std::min(losses.back().first, most_loss));
    ++measured;
  }
  if (2 * measured > places.size())
    std::tie(made.quality.untuned, made.quality.untuned_p5) = shares_of(std::move(losses));
}

learned_rule learn_rule(const timings& given, const rule_options& options) {
  const std::vector<std::size_t> places = teaching_sizes(given);
  const timings taught = only_at(given, places);
  const tiling tiles = tiling_search(taught).run();
  // The first is learned from all sizes, and each other without one fold.
  std::vector<learned_rule> rules(places.size() >= 2 * quality_folds ? 1 + quality_folds : 1);
  in_parallel(rules.size(), [&](std::size_t part) {
    std::vector<std::size_t> rest;
    for (std::size_t s = 0; s < places.size(); ++s) {
      if (1 + s % quality_folds != part) rest.push_back(s);
    }
    rules[part] = learn_once(only_at(taught, rest), tiles, options);
  });
  rules[0].held_out.resize(given.sizes.size());
  if (rules.size() > 1) cross_validate(rules[0], std::span(rules).subspan(1), taught, places);
  return std::move(rules[0]);
}

double gain_over(const timings& given, const rule_options& options, const std::vector<std::size_t>& served) {
  const std::vector<std::size_t> places = teaching_sizes(given);
  const timings taught = only_at(given, places);
  const loss_estimates estimates(taught);
  const std::vector<double> weights = weights_of(taught.sizes);
  std::vector<double> losses;
  losses.reserve(places.size());
  for (std::size_t s = 0; s < places.size(); ++s) losses.push_back(estimates.mean(served[places[s]], s));
  config_cover cover(estimates, weights, options.fixed);
  cover.grow(options.most_configs, options.tolerance);
  return mean_share(cover.losses(), weights) / mean_share(losses, weights) - 1;
}

std::vector<size_row> fresh_sizes(const std::vector<size_row>& known, std::size_t count) {
  sizes_between between(known, 2);
  std::set<size_row> seen(known.begin(), known.end());
  std::vector<size_row> fresh;
  for (std::size_t i = 0; i < 50 * count && fresh.size() < count; ++i) {
    size_row next = between.near(random_bits(3, i) % known.size(), 0);
    if (seen.insert(next).second) fresh.push_back(std::move(next));
  }
  return fresh;
}

}  // namespace warptune::detail
