// Predicts what each config loses for one member of a family, from its own timings and its siblings'.
//
// Each config has a Gaussian process, and all share one covariance. The covariance is fitted to the timings, so a
// sibling counts more if its results resemble the member's. A point is one size of one member.
#pragma once

#include <warptune/detail/rule/estimates.hpp>
#include <warptune/detail/rule/family_covariance.hpp>
#include <warptune/detail/support/cholesky.hpp>

namespace warptune::detail {

class family_model {
 public:
  family_model(const timings& own, const family_timings& family, family_covariance covariance)
      : covariance_(std::move(covariance)), own_count_(own.sizes.size()), configs_(own.configs.size()) {
    WARPTUNE_ASSERT(!family.siblings.empty(), "a family's model has a sibling to learn from");
    WARPTUNE_ASSERT(own_count_ <= most_sizes, "a family's model has room for all of the member's own sizes");
    const std::size_t sizes_per_sibling = (most_sizes - own_count_) / family.siblings.size();
    for (const timed_size& each : own.sizes) add(each, 0);
    for (std::size_t member = 0; member < family.siblings.size(); ++member) {
      for (const timed_size* each : most_timed(family.siblings[member].sizes, sizes_per_sibling))
        add(*each, 1 + member);
    }
    condition();
  }

  const family_covariance& covariance() const { return covariance_; }

  /// The sizes of all members, this one's first.
  const std::vector<size_row>& sizes() const { return sizes_; }

  /// Makes one pass over the covariance's scales. Each is multiplied or divided by `step`, if that improves the fit.
  void fit() {
    constexpr double step = 3.3;
    const std::vector<double> usual = covariance_.scales();
    double least = negative_log_posterior(usual);
    for (double& scale : covariance_.scales()) {
      const double before = scale;
      for (const double factor : {step, 1 / step}) {
        scale = before * factor;
        const double now = negative_log_posterior(usual);
        if (now < least) {
          least = now;
          break;
        }
        scale = before;
      }
    }
    condition();
  }

  /// The softened losses of the `chosen` configs, with a row for each of the sizes.
  matrix predict(const std::vector<size_row>& sizes, const std::vector<std::size_t>& chosen) const {
    std::vector<family_point> asked;
    asked.reserve(sizes.size());
    for (const size_row& each : sizes) asked.push_back({.member = 0, .features = family_features(each)});
    const matrix near = covariance_.between(asked, points_);
    matrix losses(sizes.size(), chosen.size());
    for (std::size_t s = 0; s < sizes.size(); ++s) {
      for (std::size_t c = 0; c < chosen.size(); ++c) losses[s][c] = configs_[chosen[c]].mean_at(near[s]);
    }
    return losses;
  }

  /// The means and the variances of the softened losses at the member's own sizes, with a row for each config.
  std::pair<matrix, matrix> posterior() const {
    matrix means(configs_.size(), own_count_);
    matrix variances(configs_.size(), own_count_);
    for (std::size_t c = 0; c < configs_.size(); ++c) {
      const cholesky factor = factor_of(covariances_, configs_[c].points);
      for (std::size_t s = 0; s < own_count_; ++s) {
        std::vector<double> near;
        for (const std::size_t each : configs_[c].points) near.push_back(covariances_[s][each]);
        means[c][s] = configs_[c].mean_at(covariances_[s]);
        variances[c][s] = std::max(1e-9, covariances_[s][s] - factor.quadratic_form(std::move(near)));
      }
    }
    return {std::move(means), std::move(variances)};
  }

  /// How closely a config's loss at one of the member's own sizes follows that at another, from 0 to 1.
  double correlation(std::size_t a, std::size_t b) const { return covariances_[a][b] / covariances_[a][a]; }

  /// The losses at the member's own sizes: as they were measured, and else as they are predicted.
  loss_estimates estimates() const {
    auto [means, uncertainties] = posterior();
    for (std::size_t c = 0; c < configs_.size(); ++c) {
      for (std::size_t s = 0; s < own_count_; ++s) {
        const double loss = softness * std::expm1(std::max(0.0, means[c][s]) / softness);
        means[c][s] = std::min(loss, most_loss);
        uncertainties[c][s] = std::sqrt(uncertainties[c][s] + covariance_.noise());
      }
      const config_history& history = configs_[c];
      for (std::size_t i = 0; i < history.points.size() && history.points[i] < own_count_; ++i) {
        means[c][history.points[i]] = history.losses[i] + shifts_[history.points[i]];
        uncertainties[c][history.points[i]] = 0;
      }
    }
    return {std::move(means), std::move(uncertainties)};
  }

  /// Compresses large losses. How far a slow config is behind matters little, and would distract from the close ones.
  static double softened(double loss) { return softness * std::log1p(std::min(loss, 1.5) / softness); }

 private:
  static constexpr std::size_t most_sizes = 256;  // of all members together; the time to fit grows with its cube
  static constexpr double softness = 0.2;
  static constexpr double usual_loss = 0.2;  // the prior mean of a softened loss

  struct config_history {
    std::vector<std::size_t> points;  // where the config was tried, in order
    std::vector<double> losses;       // against the best time at each of those
    std::vector<double> weights;      // of each of those in a prediction

    double mean_at(std::span<const double> covariances) const {
      double mean = usual_loss;
      for (std::size_t i = 0; i < points.size(); ++i) mean += weights[i] * covariances[points[i]];
      return mean;
    }
  };

  /// Up to `count` of the sizes, those with the most timings first.
  static std::vector<const timed_size*> most_timed(const std::vector<timed_size>& sizes, std::size_t count) {
    std::vector<const timed_size*> all;
    for (const timed_size& each : sizes) {
      if (!each.timings.empty()) all.push_back(&each);
    }
    std::ranges::stable_sort(all, std::greater{}, [](const timed_size* each) { return each->timings.size(); });
    all.resize(std::min(all.size(), count));
    return all;
  }

  void add(const timed_size& size, std::size_t member) {
    const double best = size.best_ms();
    for (const timing& each : size.timings) {
      configs_[each.config].points.push_back(points_.size());
      configs_[each.config].losses.push_back(loss_of(each.time_ms, best));
    }
    sizes_.push_back(size.sizes);
    points_.push_back({.member = member, .features = family_features(size.sizes)});
    is_complete_.push_back(size.timings.size() == configs_.size());
  }

  /// The Cholesky factor of the covariances at these points, with the noise of a timing.
  cholesky factor_of(const matrix& between, const std::vector<std::size_t>& points) const {
    cholesky factor;
    for (std::size_t i = 0; i < points.size(); ++i) {
      std::vector<double> entries(i + 1);
      for (std::size_t j = 0; j <= i; ++j) entries[j] = between[points[i]][points[j]];
      entries[i] += covariance_.noise();
      factor.append(std::move(entries));
    }
    return factor;
  }

  std::vector<double> residuals_of(const config_history& history) const {
    std::vector<double> residuals;
    residuals.reserve(history.points.size());
    for (std::size_t i = 0; i < history.points.size(); ++i)
      residuals.push_back(softened(history.losses[i] + shifts_[history.points[i]]) - usual_loss);
    return residuals;
  }

  /// Conditions each config's process on its losses, and estimates each size's shift.
  ///
  /// A loss is relative to the best config that was timed at its size, which may not be the true best. If all configs
  /// that were timed at a size do better there than elsewhere, the true best is probably missing, so the size's losses
  /// are shifted up.
  void condition() {
    constexpr double prior_precision = 200;
    covariances_ = covariance_.between(points_, points_);
    shifts_.assign(points_.size(), 0);
    std::vector<cholesky> factors;
    std::vector<double> precisions(points_.size(), prior_precision);
    for (const config_history& each : configs_) {
      const cholesky& factor = factors.emplace_back(factor_of(covariances_, each.points));
      for (std::size_t i = 0; i < each.points.size(); ++i) {
        std::vector<double> unit(each.points.size());
        unit[i] = 1;
        if (is_close(each.losses[i])) precisions[each.points[i]] += factor.quadratic_form(std::move(unit));
      }
    }
    for (int pass = 0; pass < 3; ++pass) {
      if (pass > 0) shift_sizes(precisions);
      for (std::size_t c = 0; c < configs_.size(); ++c)
        configs_[c].weights = factors[c].solve(residuals_of(configs_[c]));
    }
  }

  static bool is_close(double loss) { return loss < 0.4; }

  /// One Newton step on each size's shift. Only configs that are close to the best count.
  void shift_sizes(const std::vector<double>& precisions) {
    for (const config_history& each : configs_) {
      for (std::size_t i = 0; i < each.points.size(); ++i) {
        if (is_close(each.losses[i])) shifts_[each.points[i]] -= each.weights[i] / precisions[each.points[i]];
      }
    }
    for (std::size_t s = 0; s < shifts_.size(); ++s) {
      if (is_complete_[s] || shifts_[s] < 0) shifts_[s] = 0;
    }
  }

  /// Minus the log-likelihood of the configs that were timed most, with a charge for scales far from the `usual` ones.
  double negative_log_posterior(const std::vector<double>& usual) {
    constexpr std::size_t most_configs = 8;
    double sum = 0;
    for (std::size_t i = 0; i < usual.size(); ++i)
      sum += std::pow(std::log(covariance_.scales()[i] / usual[i]) / 1.5, 2) / 2;
    std::vector<const config_history*> ranked;
    ranked.reserve(configs_.size());
    for (const config_history& each : configs_) ranked.push_back(&each);
    std::ranges::stable_sort(ranked, std::greater{}, [](const config_history* each) { return each->points.size(); });
    ranked.resize(std::min(ranked.size(), most_configs));
    const matrix between = covariance_.between(points_, points_);
    for (const config_history* each : ranked) {
      const cholesky factor = factor_of(between, each->points);
      sum += factor.half_log_determinant() + factor.quadratic_form(residuals_of(*each)) / 2;
    }
    return sum;
  }

  family_covariance covariance_;
  std::size_t own_count_;
  std::vector<config_history> configs_;
  std::vector<size_row> sizes_;
  std::vector<family_point> points_;
  std::vector<bool> is_complete_;  // for each point, whether every config was tried there
  std::vector<double> shifts_;     // what is added to each point's losses; see `condition`
  matrix covariances_;
};

}  // namespace warptune::detail
