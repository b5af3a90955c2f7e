// Learns where a table may depart from the user's heuristic: only where it has gained at held-out sizes.
//
// The gain around any sizes is a mean of the held-out gains in which near sizes count most. The table departs where a
// lower confidence bound of that mean is high enough. A small decision tree then approximates that region.
#pragma once

#include <warptune/detail/records/departure.hpp>
#include <warptune/detail/rule/size_sampler.hpp>
#include <warptune/detail/rule/tree.hpp>

namespace warptune::detail {

/// What a table that was learned without this size gains there: the logarithm of the heuristic's time over the table's.
struct held_out_gain {
  size_row sizes;
  double weight = 1;
  bool differs = true;  // false if both give the same config
  double gain = 0;
  double uncertainty = 0;  // above 0 if the table's config was not timed here, so that the gain is an estimate
};

class departure_learner {
 public:
  /// A gain under `least_gain` is no reason to depart.
  departure_learner(std::vector<held_out_gain> gains, double least_gain)
      : gains_(std::move(gains)), least_gain_(least_gain) {
    WARPTUNE_ASSERT(!gains_.empty(), "a departure is learned from at least one size");
    for (const held_out_gain& each : gains_) logs_.push_back(log_sizes(each.sizes));
  }

  /// Whether the table would depart at one of the sizes, going by the gains at the others only.
  bool departs_when_held_out(std::size_t place) const { return gain_lower_bound(logs_[place], place) > least_gain_; }

  departure_rule run() const {
    constexpr std::size_t synthetic_sizes = 1000;
    constexpr std::size_t most_leaves = 8;
    std::vector<size_row> examples;
    examples.reserve(gains_.size() + synthetic_sizes);
    for (const held_out_gain& each : gains_) examples.push_back(each.sizes);
    const departure_gain figures = held_out_figures();
    // The table may depart only in a box around the tuned sizes. A greater lead widens the box, since one config
    // catches up with another at most about as fast as a size grows.
    departure_rule made{.supported = box_around(examples, supported_factor * std::max(1.0, figures.overall)),
                        .gain = figures};
    size_sampler sampler(examples, 1);
    for (std::size_t i = 0; i < synthetic_sizes; ++i) examples.push_back(sampler.near(i % gains_.size(), 0.3));
    matrix costs(examples.size(), 2);  // keeping the heuristic costs nothing, and departing costs minus the gain
    for (std::size_t i = 0; i < examples.size(); ++i) {
      const double gain = gain_lower_bound(log_sizes(examples[i]), SIZE_MAX) - least_gain_;
      costs[i][1] = -gain * gains_[i % gains_.size()].weight / static_cast<double>(examples.size());
    }
    const split_features features(examples, tiling(examples.front().size()), {}, 0);
    made.rule = tree_builder(features.all(), costs).run(most_leaves, 5e-4);
    return made;
  }

 private:
  /// The least box that holds all these sizes, widened by a factor on every side.
  static size_box box_around(const std::vector<size_row>& all, double factor) {
    std::vector<size_box> boxes;
    boxes.reserve(all.size());
    for (const size_row& each : all) boxes.push_back({.least = each, .most = each});
    size_box hull = hull_of(boxes);
    for (std::int64_t& each : hull.least) each = static_cast<std::int64_t>(static_cast<double>(each) / factor);
    for (std::int64_t& each : hull.most)
      each = std::max(each, static_cast<std::int64_t>(std::min(static_cast<double>(each) * factor, 0x1p62)));
    return hull;
  }

  struct mean_gain {
    double mean = 0;
    double error = 0;  // its standard error
  };

  /// The weighted mean gain over the sizes at which the table and the heuristic differ. Nothing if those are too few.
  /// Gains are damped, since a few great ones would widen the interval more than they raise it. Losses count in full.
  template <std::invocable<std::size_t> Weight>
  std::optional<mean_gain> weighted_gain(std::size_t left_out, const Weight& weight_of) const {
    constexpr double damping = 0.2;
    double total = 0;
    double total_of_squares = 0;
    double sum = 0;
    double squares = 0;
    for (std::size_t s = 0; s < gains_.size(); ++s) {
      if (s == left_out || !gains_[s].differs) continue;
      const double weight = weight_of(s);
      double gain = gains_[s].gain - gains_[s].uncertainty / 4;
      if (gain > 0) gain = damping * std::log1p(gain / damping);
      total += weight;
      total_of_squares += weight * weight;
      sum += weight * gain;
      squares += weight * gain * gain;
    }
    const double count = total * total / total_of_squares;  // the effective number of sizes
    if (!(count > 2)) return std::nullopt;
    const double mean = sum / total;
    return mean_gain{.mean = mean, .error = std::sqrt(std::max(1e-8, squares / total - mean * mean) / (count - 1))};
  }

  /// A lower bound of the mean gain around `at`, in which near sizes count most. The surer the table is to be faster
  /// over all sizes, the less margin it needs here.
  double gain_lower_bound(const log_row& at, std::size_t left_out) const {
    constexpr double most_margin = 1.5;  // in standard errors
    const std::optional<mean_gain> overall = weighted_gain(left_out, [](std::size_t) { return 1.0; });
    if (!overall) return 0;
    const double bandwidth = 0.1 + distance_between(at, logs_[nearest_to(at, logs_, 6).back()]);
    const auto kernel_weight = [&](std::size_t s) {
      const double scaled = distance_between(at, logs_[s]) / bandwidth;
      return 1 / std::pow(1 + scaled * scaled, 3);
    };
    const mean_gain here = weighted_gain(left_out, kernel_weight).value_or(*overall);
    const double margin = std::clamp(most_margin - overall->mean / overall->error, 0.0, most_margin);
    return here.mean - margin * here.error;
  }

  /// What departing gains, if each size departs as the other sizes' gains suggest.
  departure_gain held_out_figures() const {
    double total = 0;
    double departing = 0;
    double sum = 0;
    double worst = 0;
    for (std::size_t s = 0; s < gains_.size(); ++s) {
      total += gains_[s].weight;
      if (!gains_[s].differs || !departs_when_held_out(s)) continue;
      departing += gains_[s].weight;
      sum += gains_[s].weight * gains_[s].gain;
      worst = std::min(worst, gains_[s].gain);
    }
    if (departing == 0) return {};
    return {.share = departing / total,
            .where_it_departs = std::exp(sum / departing),
            .overall = std::exp(sum / total),
            .worst = std::exp(worst)};
  }

  std::vector<held_out_gain> gains_;
  std::vector<log_row> logs_;
  double least_gain_;
};

}  // namespace warptune::detail
