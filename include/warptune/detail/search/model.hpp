// The default search of a large space: a Gaussian process over the configs, asked for the best expected improvement.
#pragma once

#include <numbers>

#include <warptune/detail/search/explorer.hpp>
#include <warptune/detail/search/priced.hpp>
#include <warptune/detail/search/scored_configs.hpp>

namespace warptune::detail {

inline double expected_improvement(double gain, double deviation) {
  const double z = gain / deviation;
  return gain * std::erfc(-z / std::numbers::sqrt2) / 2 +
         deviation * std::exp(-z * z / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
}

class model_search final : public explorer, public priced_strategy {
 public:
  model_search(const search_context& context, search_pace pace)
      : explorer(context),
        in_rounds_(pace == search_pace::in_rounds),
        priors_(speeds_of(context)),
        opening_(opening_configs(space(), priors_, 8)),
        encoding_(context, priors_, pace),
        model_(encoding_.features(), in_rounds_ ? 2 : 1.5),
        pool_(space(), encoding_) {}

  void tell(point config, std::optional<double> time_ms) override {
    explorer::tell(config, time_ms);
    results_[config] = time_ms;
    if (std::find(observed_.begin(), observed_.end(), config) == observed_.end()) observe(config);
  }

  bool informed() const override {
    const auto open = [&](std::size_t i) { return i < opening_.size() && !tried(opening_[i]); };
    return fitted() && !open(0) && !open(1);
  }

  bool has_priors() const override { return !opening_.empty(); }

  std::optional<point> best_buy(const price_list& price) override { return most_promising(price); }

  void expect(point config) override {
    if (try_first(config)) observe(config);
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
    observed_.push_back(config);
    rows_.push_back(encoding_.row_of(config));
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

  /// Of a few random configs, the one that is least like those so far and has the most powers of two. A
  /// first round also leans away from extreme values.
  std::optional<point> spread_out() {
    std::optional<point> best;
    double lowest = HUGE_VAL;
    for (int draw = 0; draw < 4; ++draw) {
      std::erase_if(passed_over_, [&](point each) { return tried(each); });
      const std::optional<point> next = random_untried();
      if (!next) return best || passed_over_.empty() ? best : passed_over_.back();
      passed_over_.push_back(*next);
      const feature_row encoded = encoding_.row_of(*next);
      double cost = encoding_.oddness(*next) + (in_rounds_ ? 0.5 * encoding_.extremeness(*next) : 0);
      for (const feature_row& other : rows_) cost += model_.between(encoded, other) / static_cast<double>(rows_.size());
      if (cost < lowest) std::tie(best, lowest) = std::tuple(next, cost);
    }
    return best;
  }

  /// What the model learns, centred: lower is better, and NaN is still pending. It is the logarithm of the time, and
  /// of that again for the slower half, so that the model spends itself on fast configs. A failure counts as the
  /// slowest time, which teaches it where configs fail.
  std::vector<double> targets() const {
    const double best = ranked().front().first;
    const double range = std::max(std::log(ranked()[ranked().size() / 2].first / best), 1e-9);
    std::vector<double> values(observed_.size(), std::nan(""));
    double sum = 0;
    double known = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const auto found = results_.find(observed_[i]);
      if (found == results_.end()) continue;
      const double value = std::log(found->second.value_or(ranked().back().first) / best) / range;
      values[i] = value > 1 || !found->second ? 1 + 0.5 * std::log(std::max(value, 1.0)) : value;
      sum += values[i];
      ++known;
    }
    // Early rounds expect the worse far from all results, which keeps them near the good ones. Later ones explore.
    const double gloom = in_rounds_ ? 0.5 / (1 + std::pow(known / 50, 2)) : 0;
    for (double& each : values) each -= sum / known + gloom;
    return values;
  }

  /// Keeps the pending configs, the faster ones and a random share of the rest.
  void thin_observations() {
    std::vector<point> all = std::exchange(observed_, {});
    const auto time = [&](point each) { return results_.contains(each) ? results_.at(each).value_or(HUGE_VAL) : 0; };
    std::stable_sort(all.begin(), all.end(), [&](point a, point b) { return time(a) < time(b); });
    rows_.clear();
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (i < most_observed / 3 || random().below(all.size()) < most_observed / 2) observe(all[i]);
    }
  }

  /// A fit redoes every prediction, so it comes only when the results have grown by a share.
  void refit() {
    if (observed_.size() > most_observed) thin_observations();
    std::vector<feature_row> rows;
    std::vector<double> values;
    const std::vector<double> all = targets();
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (std::isnan(all[i])) continue;
      rows.push_back(rows_[i]);
      values.push_back(all[i]);
    }
    model_.fit(rows, values, in_rounds_ && rows.size() >= 150 ? 3 : 8);  // a long fit would leave compilers idle
    next_fit_ = results_.size() + 1 + rows.size() * 15 / 100;
    factor_ = {};
    narrow_factor_.clear();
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

  struct belief {
    feature_row whitened;  // the targets, solved against the factor
    double lowest = HUGE_VAL;
    double deviation = 0;  // of a target, before any observation
  };

  /// A pending config is taken to give what the model expects, which sends the next ask elsewhere.
  belief current_belief() {
    model_.extend(factor_, rows_);
    for (std::size_t i = narrow_factor_.size(); i < factor_.size(); ++i)
      narrow_factor_.emplace_back(factor_.row(i).begin(), factor_.row(i).end());
    const std::vector<double> values = targets();
    std::vector<double> whitened(values.size());
    double lowest = HUGE_VAL;
    double known = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double expected = dot(factor_.row(i).data(), whitened.data(), i);
      lowest = std::min(lowest, std::isnan(values[i]) ? expected : values[i]);
      if (std::isnan(values[i])) continue;
      whitened[i] = (values[i] - expected) / factor_.row(i)[i];
      ++known;
    }
    return {{whitened.begin(), whitened.end()},
            lowest,
            std::sqrt(dot(whitened.data(), whitened.data(), whitened.size()) / known + 1e-12)};
  }

  std::optional<point> most_promising(const price_list& price) {
    if (results_.size() >= next_fit_) refit();
    if (!pool_.whole()) pool_surroundings();
    belief now = current_belief();
    // Pending configs already push the next ones apart, so those need to be less curious.
    const auto pending = static_cast<double>(tries() - results_.size());
    if (in_rounds_) now.deviation *= 1 - 0.3 * pending / (pending + 4);
    const double leaning = 3 / static_cast<double>(tries());  // to powers of two; it fades as results come
    std::optional<point> best;
    double best_score = -1;
    for (auto& [configs, posterior] : pool_.blocks()) {
      posterior.update(model_, rows_, narrow_factor_, now.whitened);
      for (std::size_t lane = 0; lane < configs.size(); ++lane) {
        const double gain = now.lowest - posterior.mean(lane);
        const double deviation = now.deviation * std::sqrt(posterior.variance(lane));
        // A cheap upper bound spares most configs the error function.
        if ((gain > 0 ? gain + 0.4 * deviation : 0.4 * deviation / (1 + gain * gain / (deviation * deviation))) <=
            best_score)
          continue;
        const double cost = price ? price(configs[lane]) : 1;
        if (cost == HUGE_VAL) continue;
        const double score =
            expected_improvement(gain, deviation) * std::exp(-leaning * encoding_.oddness(configs[lane])) / cost;
        if (score > best_score && !tried(configs[lane])) std::tie(best, best_score) = std::tuple(configs[lane], score);
      }
    }
    return best;
  }

  bool in_rounds_;
  std::vector<prior_speeds> priors_;
  std::vector<point> opening_;
  encoding encoding_;
  covariance model_;
  candidate_pool pool_;

  std::unordered_map<point, std::optional<double>> results_;
  std::vector<point> observed_;  // in the order of the factor's rows, pending ones too
  std::vector<feature_row> rows_;
  cholesky factor_;
  std::vector<feature_row> narrow_factor_;
  std::size_t next_fit_ = 0;
  std::vector<point> passed_over_;
  std::unordered_set<point> surrounded_;
};

}  // namespace warptune::detail
