// The functions of learn.hpp.
#pragma once

#include <warptune/detail/rule/between.hpp>
#include <warptune/detail/rule/cover.hpp>
#include <warptune/detail/rule/departure.hpp>
#include <warptune/detail/rule/family_model.hpp>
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

/// The timed sizes teach with their own losses, and made-up sizes around them with those that the models predict.
inline size_rule rule_for(const timings& given, const loss_estimates& estimates, const tiling& tiles,
                          const std::vector<std::size_t>& chosen, const std::optional<family_model>& family) {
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
  std::vector<double> weights = weights_of(given.sizes);
  if (family) {
    // A sibling's size shows where else the rule may be asked, and weighs as the nearest own one does.
    examples = family->sizes();
    const std::vector<log_row> own = log_sizes(given.sizes);
    for (const size_row& each : std::span(examples).subspan(count))
      weights.push_back(weights[nearest_to(log_sizes(each), own, 1).front()]);
  }
  sizes_between between(examples, 1);
  for (std::size_t i = 0; i < made_up; ++i) examples.push_back(between.near(i % weights.size(), 0.3));
  matrix costs = loss_model(given, configs, tiles, losses).predict(examples);
  const matrix shared = family ? family->predict(examples, chosen) : matrix();
  for (std::size_t i = 0; i < examples.size(); ++i) {
    for (std::size_t c = 0; c < chosen.size(); ++c) {
      if (family) costs[i][c] = std::lerp(costs[i][c], shared[i][c], 0.7);
      if (i < count) costs[i][c] = loss_model::softened(losses[i][c]);
      costs[i][c] *= weights[i % weights.size()] / static_cast<double>(examples.size());
    }
  }
  return tree_growth(question_list(examples, tiles, configs, given.sms).all(), costs).run(most_leaves, least_gain);
}

/// `covariance` is that of the family, if this is a member that learns from others.
inline learned_rule learn_once(const timings& given, const tiling& tiles, const rule_options& options,
                               const std::optional<family_covariance>& covariance) {
  std::optional<family_model> family;
  if (covariance) family.emplace(given, options.family, *covariance);
  const loss_estimates estimates = family ? family->estimates() : loss_estimates(given);
  const std::vector<double> weights = weights_of(given.sizes);
  config_cover cover(estimates, weights, options.fixed);
  cover.grow(options.most_configs, family ? 0 : options.tolerance);
  std::vector<std::size_t> chosen = cover.chosen();
  std::stable_sort(chosen.begin() + std::ssize(options.fixed), chosen.end(),
                   [&](std::size_t a, std::size_t b) { return cover.loss_alone(a) < cover.loss_alone(b); });
  learned_rule made{chosen, rule_for(given, estimates, tiles, chosen, family)};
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

/// The config that each size gets from the one of `learn_with_folds`' rules that was learned without it.
inline std::vector<std::size_t> held_out_configs(std::span<const learned_rule> parts, const timings& taught) {
  std::vector<std::size_t> configs;
  for (std::size_t s = 0; s < taught.sizes.size(); ++s) {
    const learned_rule& part = parts[1 + s % quality_folds];
    configs.push_back(part.configs[config_by(part.rule, taught.sizes[s].sizes)]);
  }
  return configs;
}

/// Learns where the table departs from the incumbents, and puts those into `served` elsewhere. Nothing if no size has a
/// timed incumbent.
inline std::optional<departure_rule> learn_departure(const timings& taught, const loss_estimates& estimates,
                                                     std::vector<std::size_t>& served, double tolerance) {
  const std::vector<double> weights = weights_of(taught.sizes);
  std::vector<held_out_gain> gains;
  std::vector<std::size_t> places;
  for (std::size_t s = 0; s < served.size(); ++s) {
    const std::optional<std::size_t> incumbent = taught.sizes[s].incumbent;
    if (!incumbent || !estimates.measured(*incumbent, s)) continue;
    const auto loss = [&](std::size_t config) { return std::min(estimates.mean(config, s), most_loss); };
    gains.push_back({.sizes = taught.sizes[s].sizes,
                     .weight = weights[s],
                     .differs = served[s] != *incumbent,
                     .gain = loss(*incumbent) - loss(served[s]),
                     .doubt = estimates.doubt(served[s], s)});
    places.push_back(s);
  }
  if (gains.empty()) return std::nullopt;
  const departure_learner learner(std::move(gains), tolerance / 2);
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (!learner.departs_unseen(i)) served[places[i]] = taught.sizes[places[i]].incumbent.value();
  }
  return learner.run();
}

/// A config that was not timed at a held-out size counts as its estimate there. Where that is so for most sizes, the
/// quality is not known.
inline void state_quality(learned_rule& made, const timings& taught, const loss_estimates& estimates,
                          const std::vector<std::size_t>& served, const std::vector<std::size_t>& places) {
  const std::vector<double> weights = weights_of(taught.sizes);
  std::vector<std::pair<double, double>> losses;
  std::size_t measured = 0;
  for (std::size_t s = 0; s < places.size(); ++s) {
    losses.emplace_back(estimates.mean(served[s], s), weights[s]);
    if (!estimates.measured(served[s], s)) continue;
    made.held_out[places[s]] = std::exp(-std::min(losses.back().first, most_loss));
    ++measured;
  }
  if (2 * measured > places.size())
    std::tie(made.quality.untuned, made.quality.untuned_p5) = shares_of(std::move(losses));
}

/// The first is learned from all sizes. If there are enough, each of the others is learned without one fold.
inline std::vector<learned_rule> learn_with_folds(const timings& taught, const tiling& tiles,
                                                  const rule_options& options,
                                                  const std::optional<family_covariance>& covariance) {
  std::vector<learned_rule> rules(taught.sizes.size() >= 2 * quality_folds ? 1 + quality_folds : 1);
  in_parallel(rules.size(), [&](std::size_t part) {
    std::vector<std::size_t> rest;
    for (std::size_t s = 0; s < taught.sizes.size(); ++s) {
      if (1 + s % quality_folds != part) rest.push_back(s);
    }
    rules[part] = learn_once(only_at(taught, rest), tiles, options, covariance);
  });
  return rules;
}

/// Whether a member's own times show that it loses less at held-out sizes without its siblings.
inline bool does_better_alone(const timings& taught, const loss_estimates& estimates,
                              const std::vector<std::size_t>& alone, const std::vector<std::size_t>& together) {
  const std::vector<double> weights = weights_of(taught.sizes);
  double gain = 0;
  double squares = 0;
  for (std::size_t s = 0; s < weights.size(); ++s) {
    const auto loss = [&](std::size_t config) { return std::min(estimates.mean(config, s), most_loss); };
    gain += weights[s] * (loss(together[s]) - loss(alone[s]));
    squares += std::pow(weights[s] * (loss(together[s]) - loss(alone[s])), 2);
  }
  return gain > 0.5 * std::sqrt(squares);
}

learned_rule learn_rule(const timings& given, const rule_options& options) {
  const std::vector<std::size_t> places = teaching_sizes(given);
  const timings taught = only_at(given, places);
  const tiling tiles = tiling_search(taught).run();
  std::optional<family_model> family;
  std::optional<family_covariance> covariance;
  if (options.family.teaches(taught.sizes.size())) {
    family.emplace(taught, options.family, family_covariance(options.family, taught.sizes.front().sizes.size())).fit();
    covariance = family->covariance();
  }
  std::vector<learned_rule> rules = learn_with_folds(taught, tiles, options, covariance);
  const loss_estimates estimates = family ? family->estimates() : loss_estimates(taught);
  if (family && rules.size() > 1) {
    std::vector<learned_rule> alone = learn_with_folds(taught, tiles, options, std::nullopt);
    if (does_better_alone(taught, estimates, held_out_configs(alone, taught), held_out_configs(rules, taught)))
      rules = std::move(alone);
  }
  learned_rule& made = rules[0];
  made.held_out.resize(given.sizes.size());
  if (rules.size() == 1) return std::move(made);
  std::vector<std::size_t> served = held_out_configs(rules, taught);
  made.departure = learn_departure(taught, estimates, served, options.tolerance);
  state_quality(made, taught, estimates, served, places);
  return std::move(made);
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
