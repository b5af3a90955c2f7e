// The functions of learn.hpp.
#pragma once

#include <warptune/detail/rule/cover.hpp>
#include <warptune/detail/rule/departure.hpp>
#include <warptune/detail/rule/family_model.hpp>
#include <warptune/detail/rule/loss_model.hpp>
#include <warptune/detail/rule/next.hpp>
#include <warptune/detail/rule/size_sampler.hpp>
#include <warptune/detail/rule/tree.hpp>
#include <warptune/detail/support/parallel.hpp>

namespace warptune::detail {

std::pair<double, double> shares_of(std::vector<std::pair<double, double>> losses) {
  WARPTUNE_ASSERT(!losses.empty(), "a share is taken over at least one size");
  std::ranges::sort(losses, std::greater{});
  double sum = 0;
  double total = 0;
  for (auto& [loss, weight] : losses) {
    loss = std::min(loss, most_loss);
    sum += weight * loss;
    total += weight;
  }
  const double mean = std::exp(-sum / total);
  // With equal weights this is the usual percentile, which interpolates between the two nearest ranks.
  double left = 0.05 * (total - (losses.front().second + losses.back().second) / 2);
  for (std::size_t i = 0; i + 1 < losses.size(); ++i) {
    const auto& [loss, weight] = losses[i];
    const auto& [next_loss, next_weight] = losses[i + 1];
    const double step = (weight + next_weight) / 2;
    if (left <= step) return {mean, std::lerp(std::exp(-loss), std::exp(-next_loss), left / step)};
    left -= step;
  }
  return {mean, std::exp(-losses.back().first)};
}

inline double mean_share(const std::vector<double>& losses, const std::vector<double>& weights) {
  std::vector<std::pair<double, double>> pairs;
  pairs.reserve(losses.size());
  for (std::size_t s = 0; s < losses.size(); ++s) pairs.emplace_back(losses[s], weights[s]);
  return shares_of(std::move(pairs)).first;
}

/// At each timed size, how far each of the `chosen` configs is behind the best of them.
inline matrix losses_among(const loss_estimates& estimates, const std::vector<std::size_t>& chosen) {
  matrix losses(estimates.sizes(), chosen.size());
  for (std::size_t s = 0; s < losses.rows(); ++s) {
    for (std::size_t c = 0; c < chosen.size(); ++c) losses[s][c] = estimates.pessimistic(chosen[c], s);
    const double least = std::min(most_loss, std::ranges::min(losses[s]));
    for (double& each : losses[s]) each -= least;
  }
  return losses;
}

struct tree_examples {
  std::vector<size_row> sizes;  // the timed ones first
  std::vector<double> weights;
};

/// The timed sizes, those of the siblings, and synthetic sizes around them all.
inline tree_examples examples_for(const timings& given, const std::optional<family_model>& family) {
  constexpr std::size_t synthetic_sizes = 4000;
  tree_examples made{.sizes = {}, .weights = weights_of(given.sizes)};
  for (const timed_size& each : given.sizes) made.sizes.push_back(each.sizes);
  if (family) {
    // A sibling's size shows where else the rule may be asked, and weighs as the nearest own one does.
    const std::vector<log_row> own = log_sizes(given.sizes);
    for (const size_row& each : std::span(family->sizes()).subspan(own.size())) {
      const std::size_t nearest = nearest_to(log_sizes(each), own, 1).front();
      made.sizes.push_back(each);
      made.weights.push_back(made.weights[nearest]);
    }
  }
  const std::size_t real_sizes = made.sizes.size();
  size_sampler sampler(made.sizes, 1);
  for (std::size_t i = 0; i < synthetic_sizes; ++i) {
    const std::size_t origin = i % real_sizes;
    made.sizes.push_back(sampler.near(origin, 0.3));
    made.weights.push_back(made.weights[origin]);
  }
  return made;
}

/// Steps 4 and 5. A timed size has its own losses, and any other has those that the models predict.
inline size_rule rule_for(const timings& given, const loss_estimates& estimates, const tiling& tiles,
                          const std::vector<std::size_t>& chosen, const std::optional<family_model>& family) {
  constexpr std::size_t most_leaves = 64;
  constexpr double least_gain = 2e-5;   // each test of the rule has to lower the mean loss by this much
  constexpr double family_share = 0.7;  // the weight of the family's model beside the loss model
  WARPTUNE_ASSERT(!chosen.empty(), "a rule has a config to give");
  std::vector<timed_config> configs;
  configs.reserve(chosen.size());
  for (const std::size_t each : chosen) configs.push_back(given.configs[each]);
  const matrix losses = losses_among(estimates, chosen);
  const tree_examples examples = examples_for(given, family);

  matrix costs = loss_model(given, configs, tiles, losses).predict(examples.sizes);
  matrix family_losses;
  if (family) family_losses = family->predict(examples.sizes, chosen);
  for (std::size_t i = 0; i < costs.rows(); ++i) {
    for (std::size_t c = 0; c < chosen.size(); ++c) {
      if (i < losses.rows()) {
        costs[i][c] = loss_model::softened(losses[i][c]);
      } else if (family) {
        costs[i][c] = std::lerp(costs[i][c], family_losses[i][c], family_share);
      }
      costs[i][c] *= examples.weights[i] / static_cast<double>(costs.rows());
    }
  }
  const split_features features(examples.sizes, tiles, configs, given.sms);
  return tree_builder(features.all(), costs).run(most_leaves, least_gain);
}

inline loss_estimates estimates_for(const timings& given, const std::optional<family_model>& family) {
  if (family) return family->estimates();
  return loss_estimates(given);
}

/// Steps 2 to 5. `covariance` is that of the family, if this is a member that learns from others.
inline learned_rule learn_once(const timings& given, const tiling& tiles, const rule_options& options,
                               const std::optional<family_covariance>& covariance) {
  std::optional<family_model> family;
  if (covariance) family.emplace(given, options.family, *covariance);
  const loss_estimates estimates = estimates_for(given, family);
  const std::vector<double> weights = weights_of(given.sizes);
  config_cover cover(estimates, weights, options.fixed);
  // A member has few sizes of its own, so a config that gains little at those may gain more at others.
  const double tolerance = family ? 0 : options.tolerance;
  cover.grow(options.most_configs, tolerance);
  std::vector<std::size_t> chosen = cover.chosen();
  std::stable_sort(chosen.begin() + std::ssize(options.fixed), chosen.end(),
                   [&](std::size_t a, std::size_t b) { return cover.loss_alone(a) < cover.loss_alone(b); });
  learned_rule made{.configs = chosen, .rule = rule_for(given, estimates, tiles, chosen, family)};
  made.quality.tuned = mean_share(cover.losses(), weights);
  // The rule is made by now. The cover grows on only to state what twice as many configs would give.
  cover.grow(2 * options.most_configs, options.tolerance);
  made.quality.tuned_with_twice = mean_share(cover.losses(), weights);
  return made;
}

/// The places of the sizes to learn from. The time to learn grows with their square, so a great many are sampled.
inline std::vector<std::size_t> training_sizes(const timings& given) {
  std::vector<std::size_t> places = spread_order(given.sizes, 2000);
  std::ranges::sort(places);
  return places;
}

inline timings only_at(const timings& given, const std::vector<std::size_t>& places) {
  timings part{.sizes = {}, .configs = given.configs, .sms = given.sms};
  for (const std::size_t each : places) part.sizes.push_back(given.sizes[each]);
  return part;
}

struct cross_validation {
  learned_rule whole;                         // learned from all sizes
  std::vector<std::size_t> held_out_configs;  // what each size gets from a rule learned without it; empty if too few
};

/// Step 6. Learns one rule from all sizes, and one without each fold, in parallel. Size `s` is in fold
/// `s % quality_folds`. Rule 0 leaves out no size.
inline cross_validation cross_validate(const timings& training, const tiling& tiles, const rule_options& options,
                                       const std::optional<family_covariance>& covariance) {
  const bool has_folds = training.sizes.size() >= 2 * quality_folds;
  const auto rule_without = [](std::size_t size) { return 1 + size % quality_folds; };
  std::vector<learned_rule> rules(1);
  if (has_folds) rules.resize(1 + quality_folds);
  in_parallel(rules.size(), [&](std::size_t part) {
    std::vector<std::size_t> kept;
    for (std::size_t s = 0; s < training.sizes.size(); ++s) {
      if (rule_without(s) != part) kept.push_back(s);
    }
    rules[part] = learn_once(only_at(training, kept), tiles, options, covariance);
  });
  cross_validation made{.whole = std::move(rules.front()), .held_out_configs = {}};
  if (!has_folds) return made;
  for (std::size_t s = 0; s < training.sizes.size(); ++s) {
    const learned_rule& part = rules[rule_without(s)];
    made.held_out_configs.push_back(part.configs[config_by(part.rule, training.sizes[s].sizes)]);
  }
  return made;
}

/// Learns where the table departs from the heuristic. At each size where it would not have departed, it replaces the
/// held-out config in `served` with the heuristic's. Nothing if the heuristic's config was tried at no size.
inline std::optional<departure_rule> learn_departure(const timings& training, const loss_estimates& estimates,
                                                     std::vector<std::size_t>& served, double tolerance) {
  const std::vector<double> weights = weights_of(training.sizes);
  std::vector<held_out_gain> gains;
  std::vector<std::size_t> places;
  for (std::size_t s = 0; s < served.size(); ++s) {
    const std::optional<std::size_t> incumbent = training.sizes[s].incumbent;
    if (!incumbent || !estimates.measured(*incumbent, s)) continue;
    const auto loss = [&](std::size_t config) { return std::min(estimates.mean(config, s), most_loss); };
    gains.push_back({.sizes = training.sizes[s].sizes,
                     .weight = weights[s],
                     .differs = served[s] != *incumbent,
                     .gain = loss(*incumbent) - loss(served[s]),
                     .uncertainty = estimates.uncertainty(served[s], s)});
    places.push_back(s);
  }
  if (gains.empty()) return std::nullopt;
  const departure_learner learner(std::move(gains), tolerance / 2);
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (!learner.departs_when_held_out(i)) served[places[i]] = training.sizes[places[i]].incumbent.value();
  }
  return learner.run();
}

/// Sets the rule's quality at untuned sizes from the held-out configs in `served`. A config that was not timed at its
/// size counts as its estimate there. If that is so for half of the sizes or more, the quality stays unknown.
inline void state_quality(learned_rule& made, const timings& training, const loss_estimates& estimates,
                          const std::vector<std::size_t>& served, const std::vector<std::size_t>& places) {
  const std::vector<double> weights = weights_of(training.sizes);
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

/// Whether a member's own times show that it loses less at held-out sizes without its siblings, by half a standard
/// error.
inline bool does_better_alone(const timings& training, const loss_estimates& estimates,
                              const std::vector<std::size_t>& alone, const std::vector<std::size_t>& together) {
  const std::vector<double> weights = weights_of(training.sizes);
  double gain = 0;
  double squares = 0;
  for (std::size_t s = 0; s < weights.size(); ++s) {
    const auto loss = [&](std::size_t config) { return std::min(estimates.mean(config, s), most_loss); };
    const double difference = weights[s] * (loss(together[s]) - loss(alone[s]));
    gain += difference;
    squares += std::pow(difference, 2);
  }
  return gain > 0.5 * std::sqrt(squares);
}

learned_rule learn_rule(const timings& given, const rule_options& options) {
  assert_well_formed(given);
  const std::vector<std::size_t> places = training_sizes(given);
  const timings training = only_at(given, places);
  const tiling tiles = tiling_search(training).run();
  std::optional<family_model> family;
  std::optional<family_covariance> covariance;
  if (options.family.helps(training.sizes.size())) {
    const std::size_t dimensions = training.sizes.front().sizes.size();
    family.emplace(training, options.family, family_covariance(options.family, dimensions));
    family->fit();
    covariance = family->covariance();
  }
  cross_validation learned = cross_validate(training, tiles, options, covariance);
  const bool has_folds = !learned.held_out_configs.empty();
  const loss_estimates estimates = estimates_for(training, family);
  if (family && has_folds) {
    cross_validation alone = cross_validate(training, tiles, options, std::nullopt);
    if (does_better_alone(training, estimates, alone.held_out_configs, learned.held_out_configs))
      learned = std::move(alone);
  }
  learned_rule made = std::move(learned.whole);
  made.held_out.resize(given.sizes.size());
  if (!has_folds) return made;
  made.departure = learn_departure(training, estimates, learned.held_out_configs, options.tolerance);
  state_quality(made, training, estimates, learned.held_out_configs, places);
  return made;
}

double gain_over(const timings& given, const rule_options& options, const std::vector<std::size_t>& served) {
  WARPTUNE_ASSERT(served.size() == given.sizes.size(), "each size is served by a config");
  const std::vector<std::size_t> places = training_sizes(given);
  const timings training = only_at(given, places);
  const loss_estimates estimates(training);
  const std::vector<double> weights = weights_of(training.sizes);
  std::vector<double> losses;
  losses.reserve(places.size());
  for (std::size_t s = 0; s < places.size(); ++s) losses.push_back(estimates.mean(served[places[s]], s));
  config_cover cover(estimates, weights, options.fixed);
  cover.grow(options.most_configs, options.tolerance);
  return mean_share(cover.losses(), weights) / mean_share(losses, weights) - 1;
}

std::vector<size_row> fresh_sizes(const std::vector<size_row>& known, std::size_t count) {
  size_sampler sampler(known, 2);
  std::set<size_row> seen(known.begin(), known.end());
  std::vector<size_row> fresh;
  for (std::size_t i = 0; i < 50 * count && fresh.size() < count; ++i) {
    size_row next = sampler.near(random_bits(3, i) % known.size(), 0);
    if (seen.insert(next).second) fresh.push_back(std::move(next));
  }
  return fresh;
}

}  // namespace warptune::detail
