// The default search of a large space: Bayesian optimisation, with a Gaussian process and expected improvement.
//
// 1. The first configs are the best ones of the priors, if there are any, and else a few that are spread out.
// 2. Once two configs have a time, the covariance is fitted to the results. It is fitted again as they grow.
// 3. The process predicts all configs of a small space, or else a sample and the neighbours of the best results.
// 4. The next config is the one with the most expected improvement for its cost. A pending config counts as if it gave
//    its predicted time, which sends the next choice elsewhere.
#pragma once

#include <numbers>
#include <numeric>

#include <warptune/detail/search/cost_aware.hpp>
#include <warptune/detail/search/explorer.hpp>
#include <warptune/detail/search/scored_configs.hpp>
#include <warptune/detail/search/target_scale.hpp>
#include <warptune/detail/search/training_set.hpp>

namespace warptune::detail {

inline double expected_improvement(double gain, double deviation) {
  const double z = gain / deviation;
  return gain * std::erfc(-z / std::numbers::sqrt2) / 2 +
         deviation * std::exp(-z * z / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
}

/// A cheap upper bound of that, which spares most configs the error function.
inline double improvement_bound(double gain, double deviation) {
  if (gain > 0) return gain + 0.4 * deviation;
  return 0.4 * deviation / (1 + gain * gain / (deviation * deviation));
}

class model_search final : public explorer, public cost_aware_strategy {
 public:
  explicit model_search(const search_context& context)
      : explorer(context),
        priors_(speeds_of(context)),
        warm_start_(warm_start_configs(space(), priors_, 8)),
        encoding_(context, priors_),
        model_(encoding_.features(), 2),
        scored_(space(), encoding_) {}

  void tell(point config, std::optional<double> time_ms) override {
    explorer::tell(config, time_ms);
    results_[config] = time_ms;
    add_to_training(config);
    if (!observed_.contains(config)) observed_.add(config, encoding_.row_of(config));
  }

  bool can_score() const override { return fitted() && !untried_warm_start(forced_warm_starts); }

  bool has_priors() const override { return !warm_start_.empty(); }

  std::optional<point> best_per_cost(const cost_function& cost_of) override { return maximise_acquisition(cost_of); }

  std::vector<double> scores_per_cost(const std::vector<point>& configs, const cost_function& cost_of) override {
    if (results_.size() >= next_fit_) refit();
    const target_scale scale = current_scale();
    const conditioning now = observed_.condition(model_, targets_of(observed_, scale));
    std::vector<double> scores;
    for (std::size_t first = 0; first < configs.size(); first += posterior_block::width) {
      const std::span<const point> some =
          std::span(configs).subspan(first, std::min(posterior_block::width, configs.size() - first));
      posterior_block posterior = scored_.posterior_of(some);
      observed_.predict(posterior, model_, now);
      for (std::size_t lane = 0; lane < some.size(); ++lane) {
        const double mean = posterior.mean(lane);
        const double deviation = now.deviation * std::sqrt(posterior.variance(lane));
        const double cost = cost_of(some[lane], scale.slowdown_of(mean));
        scores.push_back(acquisition(some[lane], now.lowest - mean, deviation) / cost);
      }
    }
    return scores;
  }

  void mark_pending(point config) override {
    if (mark_tried(config)) add_to_training(config);
  }

  /// Taking the config out of the Cholesky factor would redo every prediction, so that waits for the next fit.
  void unmark_pending(point config) override {
    unmark_tried(config);
    scored_.keep(config);
  }

  void keep_in_sample(point config) override { scored_.keep(config); }

 private:
  static constexpr std::size_t most_observed = 400;  // the cost grows with its square and its cube
  static constexpr std::size_t forced_warm_starts = 2;

  static std::vector<prior_speeds> speeds_of(const search_context& context) {
    std::vector<prior_speeds> all;
    for (const std::vector<observation>& each : context.priors) {
      if (std::any_of(each.begin(), each.end(), [](const observation& one) { return one.time_ms.has_value(); }))
        all.emplace_back(*context.space, each);
    }
    return all;
  }

  void add_to_training(point config) {
    if (!with_pending_.contains(config)) with_pending_.add(config, encoding_.row_of(config));
  }

  bool fitted() const { return ranked().size() >= 2 && (tries() >= 3 || !warm_start_.empty()); }

  /// The first untried config among the first `count` of the warm start.
  std::optional<point> untried_warm_start(std::size_t count) const {
    for (std::size_t i = 0; i < std::min(count, warm_start_.size()); ++i) {
      if (!tried(warm_start_[i])) return warm_start_[i];
    }
    return std::nullopt;
  }

  /// The priors' two best configs come first whatever is known. More of them follow until the model can be fitted.
  std::optional<point> propose() override {
    std::optional<point> next = untried_warm_start(forced_warm_starts);
    if (!next && !fitted()) next = untried_warm_start(warm_start_.size());
    if (!next && fitted()) next = maximise_acquisition({});
    if (!next) next = space_filling_config();
    if (next) add_to_training(*next);
    return next;
  }

  /// Of a few random configs, the one that is least like those so far, has the most powers of two, and has the
  /// fewest extreme values.
  std::optional<point> space_filling_config() {
    std::optional<point> best;
    double lowest = HUGE_VAL;
    for (int draw = 0; draw < 4; ++draw) {
      std::erase_if(passed_over_, [&](point each) { return tried(each); });
      const std::optional<point> next = random_untried();
      if (!next) break;
      passed_over_.push_back(*next);
      const feature_row encoded = encoding_.row_of(*next);
      double penalty = encoding_.non_powers_of_two(*next) + 0.5 * encoding_.extremeness(*next);
      for (const feature_row& other : with_pending_.rows())
        penalty += model_.between(encoded, other) / static_cast<double>(with_pending_.rows().size());
      if (penalty < lowest) {
        best = next;
        lowest = penalty;
      }
    }
    // The random order gives each config once. When it has ended, those that were passed over are all that is left.
    if (!best && !passed_over_.empty()) return passed_over_.back();
    return best;
  }

  target_scale current_scale() const {
    WARPTUNE_ASSERT(!ranked().empty(), "the model is used only once some config has a time");
    target_scale scale(ranked().front().first, ranked()[ranked().size() / 2].first, ranked().back().first);
    const std::vector<double> targets = targets_of(observed_, scale);
    const auto known = static_cast<double>(targets.size());
    // At first the model is pessimistic far from all results, which keeps it near the good ones. Later it explores.
    const double pessimism = 0.25 / (1 + std::pow(known / 50, 2));
    scale.centre_on(std::accumulate(targets.begin(), targets.end(), 0.0) / known + pessimism);
    return scale;
  }

  /// NaN for a config that has no result yet.
  std::vector<double> targets_of(const training_set& set, const target_scale& scale) const {
    std::vector<double> targets;
    targets.reserve(set.configs().size());
    for (const point each : set.configs()) {
      const auto found = results_.find(each);
      if (found == results_.end()) {
        targets.push_back(std::nan(""));
      } else {
        targets.push_back(scale.target_of(found->second));
      }
    }
    return targets;
  }

  /// The configs to fit to. If there are too many, it keeps the faster ones and a random share of the rest.
  std::vector<point> results_to_keep() {
    std::vector<point> all = observed_.configs();
    if (all.size() <= most_observed) return all;
    std::ranges::stable_sort(all, {}, [&](point each) { return results_.at(each).value_or(HUGE_VAL); });
    std::vector<point> kept;
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (i < most_observed / 3 || random().below(all.size()) < most_observed / 2) kept.push_back(all[i]);
    }
    return kept;
  }

  /// Fits the covariance again. That redoes every prediction, so it comes only when the results have grown by 15%.
  void refit() {
    training_set kept;
    for (const point each : results_to_keep()) kept.add(each, encoding_.row_of(each));
    observed_ = kept;
    for (const point each : with_pending_.configs()) {
      if (tried(each) && !results_.contains(each)) kept.add(each, encoding_.row_of(each));
    }
    with_pending_ = std::move(kept);
    const std::size_t count = observed_.configs().size();
    const int rounds = count >= 150 ? 3 : 8;  // a long fit would leave compilers and devices idle
    model_.fit(observed_.rows(), targets_of(observed_, current_scale()), rounds);
    next_fit_ = results_.size() + 1 + count * 15 / 100;
    expanded_.clear();
    scored_.renew(random().bits());
  }

  /// Adds the configs near the five best to those that are scored, since a sample of a large space would miss them.
  void add_neighbourhoods() {
    for (std::size_t rank = 0; rank < std::min<std::size_t>(ranked().size(), 5); ++rank) {
      const point centre = ranked()[rank].second;
      if (!expanded_.insert(centre).second) continue;
      std::vector<point> near = neighbours(centre);
      for (int attempt = 0; attempt < 1000; ++attempt) {
        point next = mutated(mutated(centre));
        if (attempt % 2 == 1) next = mutated(next);
        if (space().contains(next)) near.push_back(next);
      }
      scored_.add(std::move(near));
    }
  }

  /// The expected improvement, with a leaning to powers of two that fades as results come.
  double acquisition(point config, double gain, double deviation) const {
    const double leaning = 3 / static_cast<double>(tries());
    return expected_improvement(gain, deviation) * std::exp(-leaning * encoding_.non_powers_of_two(config));
  }

  /// The untried config with the highest acquisition for its cost. With no `cost_of`, all cost the same.
  std::optional<point> maximise_acquisition(const cost_function& cost_of) {
    if (results_.size() >= next_fit_) refit();
    if (!scored_.whole()) add_neighbourhoods();
    const target_scale scale = current_scale();
    conditioning now = with_pending_.condition(model_, targets_of(with_pending_, scale));
    // Pending configs already push the next ones apart, so those need to explore less.
    const auto pending = static_cast<double>(tries() - results_.size());
    now.deviation *= 1 - 0.3 * pending / (pending + 4);
    std::optional<point> best;
    double best_score = -1;
    for (auto& [configs, posterior] : scored_.blocks()) {
      with_pending_.predict(posterior, model_, now);
      for (std::size_t lane = 0; lane < configs.size(); ++lane) {
        const double gain = now.lowest - posterior.mean(lane);
        const double deviation = now.deviation * std::sqrt(posterior.variance(lane));
        if (improvement_bound(gain, deviation) <= best_score) continue;
        double cost = 1;
        if (cost_of) cost = cost_of(configs[lane], scale.slowdown_of(posterior.mean(lane)));
        if (cost == HUGE_VAL) continue;
        const double score = acquisition(configs[lane], gain, deviation) / cost;
        if (score > best_score && !tried(configs[lane])) {
          best = configs[lane];
          best_score = score;
        }
      }
    }
    return best;
  }

  std::vector<prior_speeds> priors_;
  std::vector<point> warm_start_;
  encoding encoding_;
  covariance model_;
  scored_configs scored_;

  std::unordered_map<point, std::optional<double>> results_;
  training_set observed_;               // the configs that have results
  training_set with_pending_;           // those, and the pending ones
  std::size_t next_fit_ = 0;            // a number of results
  std::vector<point> passed_over_;      // by `space_filling_config`
  std::unordered_set<point> expanded_;  // the configs whose neighbourhoods are scored
};

}  // namespace warptune::detail
