// Learns from a run's own launches how far a candidate's first few are from its settled time.
//
// A device that has been idle may be slow at first, because its clocks are low, or fast, because it is cool. How much
// depends on the card and on the length of the launch. So a launch is corrected by the bias that the launches of the
// same place and of a similar length have had, and is as uncertain as those have differed.
#pragma once

#include <array>
#include <deque>
#include <numeric>
#include <span>

#include <warptune/detail/records/statistics.hpp>

namespace warptune::detail {

class launch_noise {
 public:
  /// So many launches have a bias of their own. All later ones share the last one's noise, and have no bias.
  static constexpr std::size_t places = 4;

  /// The logarithms of a candidate's first launches, and then of its settled time.
  using profile = std::array<double, places + 1>;

  const std::vector<profile>& profiles() const { return profiles_; }
  void restore(std::vector<profile> profiles) { profiles_ = std::move(profiles); }

  /// Needs at least `places` positive times.
  void learn(std::span<const double> times_ms, double settled_ms) {
    profile made{};
    for (std::size_t place = 0; place < places; ++place) made[place] = std::log(times_ms[place]);
    made.back() = std::log(settled_ms);
    if (profiles_.size() == most_profiles) profiles_.erase(profiles_.begin());
    profiles_.push_back(made);
  }

  /// Two timings of one config, taken a while apart. Candidates that are timed so far apart differ as much by chance.
  void learn_drift(double before_ms, double after_ms) {
    if (before_ms > 0 && after_ms > 0) drift_ += (std::abs(std::log(after_ms / before_ms)) - drift_) / 4;
  }

  double drift() const { return drift_; }

  /// Launches of one config that are past any bias. They show how often other work disturbs one, and how much.
  void learn_steady(std::span<const double> times_ms, double settled_ms) {
    for (const double each : times_ms) slowdowns_.push_back(each / settled_ms);
    while (slowdowns_.size() > most_slowdowns) slowdowns_.pop_front();
  }

  /// The share of the latest steady launches that took over `factor` times their config's settled time.
  double chance_of_slowdown(double factor) const {
    const auto slower = std::ranges::count_if(slowdowns_, [&](double each) { return each > factor; });
    return slower == 0 ? 0 : static_cast<double>(slower) / static_cast<double>(slowdowns_.size());
  }

  /// The fastest of a candidate's first positive times, once each is corrected.
  double fastest_time(std::span<const double> times_ms) const {
    double least = infinity;
    for (std::size_t place = 0; place < times_ms.size(); ++place)
      least = std::min(least, corrected(place, std::log(times_ms[place])).log_ms);
    return std::exp(least);
  }

  /// The settled time that a candidate's first positive times point to.
  estimate settled_time(std::span<const double> times_ms) const {
    std::vector<corrected_launch> launches;
    double total_weight = 0;
    for (std::size_t place = 0; place < times_ms.size(); ++place) {
      launches.push_back(corrected(place, std::log(times_ms[place])));
      total_weight += launches.back().weight();
    }
    // The weighted median leans to the faster launch, since a disturbance only ever slows one.
    std::ranges::sort(launches, {}, &corrected_launch::log_ms);
    double centre = 0;
    double below = 0;
    for (const corrected_launch& each : launches) {
      if (below < 0.45 * total_weight) centre = each.log_ms;
      below += each.weight();
    }
    double scatter = 0;
    for (const corrected_launch& each : launches) scatter += each.weight() * std::pow(each.log_ms - centre, 2);
    const double deviation = std::sqrt((1 + scatter / static_cast<double>(launches.size())) / total_weight);
    const double unknown_bias = std::ranges::max(launches, {}, &corrected_launch::unknown_bias).unknown_bias;
    const double margin = deviations * (deviation + unknown_bias);
    return {std::exp(centre), std::exp(centre - margin), std::exp(centre + margin)};
  }

 private:
  static constexpr std::size_t most_profiles = 24;
  static constexpr std::size_t most_slowdowns = 64;
  static constexpr std::size_t most_nearest = 8;
  static constexpr double deviations = 1.5;  // on each side of an estimate

  struct corrected_launch {
    double log_ms = 0;
    double deviation = 0;
    double unknown_bias = 0;  // it widens the estimate, but must not make a fast launch count less than a slow one

    double weight() const { return 1 / (deviation * deviation); }
  };

  corrected_launch corrected(std::size_t place, double log_ms) const {
    const std::size_t column = std::min(place, places - 1);
    // Until something is known, a first launch may be four times too slow.
    if (profiles_.empty()) return {.log_ms = log_ms, .deviation = 0.95 / static_cast<double>(1 + place)};

    std::vector<profile> nearest = profiles_;
    std::ranges::stable_sort(nearest, {}, [&](const profile& each) { return std::abs(each[column] - log_ms); });
    nearest.resize(std::min(nearest.size(), most_nearest));
    std::vector<double> biases;
    biases.reserve(nearest.size());
    for (const profile& each : nearest) biases.push_back(each[column] - each.back());
    const double bias = place < places ? median(biases) : 0;

    const auto count = static_cast<double>(biases.size());
    double variance = 0;
    for (const double each : biases) variance += std::pow(each - bias, 2) / count;
    const double from_few = 0.02 / std::pow(static_cast<double>(profiles_.size()), 1.5);
    // A large bias is more likely a fixed cost than a factor.
    const double from_size = 0.3 * bias * bias;
    // A launch that is shorter than any known may have a larger bias.
    const double shorter = std::max(0.0, nearest.front()[column] - log_ms);
    return {.log_ms = log_ms - bias,
            .deviation = std::sqrt(variance + from_few * from_few) + from_size,
            .unknown_bias = 0.5 * shorter * shorter};
  }

  std::vector<profile> profiles_;
  std::deque<double> slowdowns_;
  double drift_ = 0;
};

}  // namespace warptune::detail
