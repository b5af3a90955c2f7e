// The default search of a large space: a Gaussian process over the configs, asked for the best expected improvement.
#pragma once

#include <numbers>
#include <numeric>

#include <warptune/detail/search/explorer.hpp>
#include <warptune/detail/search/priced.hpp>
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
inline double most_improvement(double gain, double deviation) {
  return gain > 0 ? gain + 0.4 * deviation : 0.4 * deviation / (1 + gain * gain / (deviation * deviation));
}

class model_search final : public explorer, public priced_strategy {
 public:
  explicit model_search(const search_context& context)
      : explorer(context),
        priors_(speeds_of(context)),
        opening_(opening_configs(space(), priors_, 8)),
        encoding_(context, priors_),
        model_(encoding_.features(), 2),
        pool_(space(), encoding_) {}

  void tell(point config, std::optional<double> time_ms) override {
    explorer::tell(config, time_ms);
    results_[config] = time_ms;
    observe(config);
    if (!told_.contains(config)) told_.add(config, encoding_.row_of(config));
  }

  bool informed() const override {
    const auto open = [&](std::size_t i) { return i < opening_.size() && !tried(opening_[i]); };
    return fitted() && !open(0) && !open(1);
  }

  bool has_priors() const override { return !opening_.empty(); }

  std::optional<point> best_buy(const price_list& price) override { return most_promising(price); }

  std::vector<double> appraise(const std::vector<point>& configs, const price_list& price) override {
    if (results_.size() >= next_fit_) refit();
    const target_scale scale = current_scale();
    const belief now = told_.believe(model_, targets_of(told_, scale));
    std::vector<double> scores;
    for (std::size_t first = 0; first < configs.size(); first += posterior_block::width) {
      const std::span<const point> some =
          std::span(configs).subspan(first, std::min(posterior_block::width, configs.size() - first));
      posterior_block posterior = pool_.posterior_of(some);
      told_.predict(posterior, model_, now);
      for (std::size_t lane = 0; lane < some.size(); ++lane) {
        const double mean = posterior.mean(lane);
        const double deviation = now.deviation * std::sqrt(posterior.variance(lane));
        scores.push_back(promise_of(some[lane], now.lowest - mean, deviation) /
                         price(some[lane], scale.slowness_of(mean)));
      }
    }
    return scores;
  }

  void expect(point config) override {
    if (try_first(config)) observe(config);
  }

  /// Taking it out of the factor would redo every prediction, so that waits for the next fit.
  void forget(point config) override {
    untry(config);
    pool_.keep(config);
  }

  void consider(point config) override { pool_.keep(config); }

 private:
  static constexpr std::size_t most_observed = 400;  // the cost grows with its square and its cube

  static std::vector<prior_speeds> speeds_of(const search_context& context) {
    std::vector<prior_speeds> all;
    for (const std::vector<observation>& each : context.priors) {
      if (std::any_of(each.begin(), each.end(), [](const observation& one) { return one.time_ms.has_value(); }))
        all.emplace_back(*context.space, each);
    }
    return all;
  }

  void observe(point config) {
    if (!asked_.contains(config)) asked_.add(config, encoding_.row_of(config));
  }

  bool fitted() const { return ranked().size() >= 2 && (tries() >= 3 || !opening_.empty()); }

  std::optional<point> propose() override {
    const bool ready = fitted();
    std::optional<point> next;
    // The priors' two best come first whatever is known, and more of them for as long as nothing is.
    for (std::size_t i = 0; i < opening_.size() && !next && (i < 2 || !ready); ++i) {
      if (!tried(opening_[i])) next = opening_[i];
    }
    if (!next && ready) next = most_promising({});
    if (!next) next = spread_out();
    if (next) observe(*next);
    return next;
  }

  /// Of a few random configs, the one that is least like those so far, has the most powers of two, and has the
  /// fewest extreme values.
  std::optional<point> spread_out() {
    std::optional<point> best;
    double lowest = HUGE_VAL;
    for (int draw = 0; draw < 4; ++draw) {
      std::erase_if(passed_over_, [&](point each) { return tried(each); });
      const std::optional<point> next = random_untried();
      if (!next) return best || passed_over_.empty() ? best : passed_over_.back();
      passed_over_.push_back(*next);
      const feature_row encoded = encoding_.row_of(*next);
      double cost = encoding_.oddness(*next) + 0.5 * encoding_.extremeness(*next);
      for (const feature_row& other : asked_.rows())
        cost += model_.between(encoded, other) / static_cast<double>(asked_.rows().size());
      if (cost < lowest) std::tie(best, lowest) = std::tuple(next, cost);
    }
    return best;
  }

  target_scale current_scale() const {
    target_scale scale(ranked().front().first, ranked()[ranked().size() / 2].first, ranked().back().first);
    const std::vector<double> targets = targets_of(told_, scale);
    const auto known = static_cast<double>(targets.size());
    // Early on, the model expects the worse far from all results, which keeps it near the good ones. Later it explores.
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
      targets.push_back(found != results_.end() ? scale.target_of(found->second) : std::nan(""));
    }
    return targets;
  }

  /// Of too many results, the faster ones and a random share of the rest.
  std::vector<point> results_to_keep() {
    std::vector<point> all = told_.configs();
    if (all.size() <= most_observed) return all;
    std::ranges::stable_sort(all, {}, [&](point each) { return results_.at(each).value_or(HUGE_VAL); });
    std::vector<point> kept;
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (i < most_observed / 3 || random().below(all.size()) < most_observed / 2) kept.push_back(all[i]);
    }
    return kept;
  }

  /// A fit redoes every prediction, so it comes only when the results have grown by a share.
  void refit() {
    training_set kept;
    for (const point each : results_to_keep()) kept.add(each, encoding_.row_of(each));
    told_ = kept;
    for (const point each : asked_.configs()) {
      if (tried(each) && !results_.contains(each)) kept.add(each, encoding_.row_of(each));
    }
    asked_ = std::move(kept);
    const std::size_t count = told_.configs().size();
    const int rounds = count >= 150 ? 3 : 8;  // a long fit would leave compilers and devices idle
    model_.fit(told_.rows(), targets_of(told_, current_scale()), rounds);
    next_fit_ = results_.size() + 1 + count * 15 / 100;
    surrounded_.clear();
    pool_.renew(random().bits());
  }

  /// A sample of a large space would miss the configs near the best ones.
  void pool_surroundings() {
    for (std::size_t rank = 0; rank < std::min<std::size_t>(ranked().size(), 5); ++rank) {
      const point centre = ranked()[rank].second;
      if (!surrounded_.insert(centre).second) continue;
      std::vector<point> near = neighbours(centre);
      for (int attempt = 0; attempt < 1000; ++attempt) {
        const point next = mutated(mutated(attempt % 2 == 0 ? centre : mutated(centre)));
        if (space().contains(next)) near.push_back(next);
      }
      pool_.add(std::move(near));
    }
  }

  /// The expected improvement, with a leaning to powers of two that fades as results come.
  double promise_of(point config, double gain, double deviation) const {
    const double leaning = 3 / static_cast<double>(tries());
    return expected_improvement(gain, deviation) * std::exp(-leaning * encoding_.oddness(config));
  }

  std::optional<point> most_promising(const price_list& price) {
    if (results_.size() >= next_fit_) refit();
    if (!pool_.whole()) pool_surroundings();
    const target_scale scale = current_scale();
    belief now = asked_.believe(model_, targets_of(asked_, scale));
    // Pending configs already push the next ones apart, so those need to be less curious.
    const auto pending = static_cast<double>(tries() - results_.size());
    now.deviation *= 1 - 0.3 * pending / (pending + 4);
    std::optional<point> best;
    double best_score = -1;
    for (auto& [configs, posterior] : pool_.blocks()) {
      asked_.predict(posterior, model_, now);
      for (std::size_t lane = 0; lane < configs.size(); ++lane) {
        const double gain = now.lowest - posterior.mean(lane);
        const double deviation = now.deviation * std::sqrt(posterior.variance(lane));
        if (most_improvement(gain, deviation) <= best_score) continue;
        const double cost = price ? price(configs[lane], scale.slowness_of(posterior.mean(lane))) : 1;
        if (cost == HUGE_VAL) continue;
        const double score = promise_of(configs[lane], gain, deviation) / cost;
        if (score > best_score && !tried(configs[lane])) std::tie(best, best_score) = std::tuple(configs[lane], score);
      }
    }
    return best;
  }

  std::vector<prior_speeds> priors_;
  std::vector<point> opening_;
  encoding encoding_;
  covariance model_;
  candidate_pool pool_;

  std::unordered_map<point, std::optional<double>> results_;
  training_set told_;   // the configs that have results
  training_set asked_;  // those, and the pending ones
  std::size_t next_fit_ = 0;
  std::vector<point> passed_over_;
  std::unordered_set<point> surrounded_;
};

}  // namespace warptune::detail
