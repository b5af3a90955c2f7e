// Decides how many samples a candidate gets: one, and more only while it may still be the best.
#pragma once

#include <functional>

#include <warptune/detail/measure/launch_noise.hpp>
#include <warptune/detail/measure/sampling.hpp>
#include <warptune/detail/records/outcome.hpp>
#include <warptune/detail/support/format.hpp>

namespace warptune::detail {

struct race_rules {
  static constexpr double long_ms = 0.2;  // from here on, launches cost more than all else that a candidate needs
  static constexpr std::size_t most_samples = 100;
  static constexpr double budget_ms = 10;  // the finalists get far more when they are confirmed
  static constexpr double tight = 0.01;    // the error of a median that has settled
  static constexpr double known = 0.02;    // the error of a time from fewer samples that needs no more
  static constexpr double tie = 0.005;     // a gain that is not worth a launch
  static constexpr double unstable = 0.25;
  static constexpr double disturbed = 1.1;  // a launch that is so much slower than its like has met other work
  static constexpr double rare = 0.02;      // a chance of bad luck that is not worth a launch
  static constexpr double far_behind = 1.3;
};

inline outcome abandoned(std::vector<double> samples_ms, double time_ms, double best_ms) {
  outcome result;
  result.state = status::abandoned;
  result.measured_ms = time_if_positive(time_ms);
  result.samples_ms = std::move(samples_ms);
  result.reason = fmt::format("{:.1f} times as slow as the best so far", time_ms / best_ms);
  return result;
}

class race {
 public:
  /// `best_ms` is the time to beat, or 0. A candidate that is followed until it settles teaches `noise`.
  race(double best_ms, launch_noise& noise) : best_ms_(best_ms), noise_(&noise) {}

  void add(const sample& taken) {
    times_.push_back(taken.time_ms);
    undisturbed_.push_back(std::max(taken.time_ms - taken.preempted_ms, 0.01 * taken.time_ms));
    spent_ms_ += taken.cost_ms;
  }

  /// Adds samples until there is a verdict.
  outcome finish(const std::function<sample()>& next) {
    if (times_.empty()) add(next());
    while (true) {
      if (std::optional<outcome> result = verdict()) return std::move(*result);
      add(next());
    }
  }

 private:
  /// Short launches are cheap, and a table needs the times of those that lose too.
  static constexpr std::size_t cheap_samples = 6;
  static constexpr std::size_t least_settled = launch_noise::places + 1;

  std::optional<outcome> verdict() {
    if (const std::optional<estimate> settled = settled_time()) {
      if (settled->relative_error() > race_rules::unstable) return unstable(*settled);
      teach(settled->value);
      return timed(settled->value);
    }
    if (best_ms_ <= 0 || std::ranges::min(times_) <= 0 || times_.size() > 2 * cheap_samples) return std::nullopt;
    const estimate time = noise_->settled_time(times_);
    if (!has_enough_looks(time.value) || is_speeding_up()) return std::nullopt;
    const bool is_known = time.relative_error() <= race_rules::known && !was_disturbed();
    // One that would lead needs a second launch anyway, for its checks.
    if (time.value < best_ms_) return is_known && times_.size() > 1 ? std::optional(timed(time.value)) : std::nullopt;
    if (may_be_bad_luck()) return std::nullopt;
    return is_known || cannot_win() ? std::optional(timed(time.value)) : std::nullopt;
  }

  void teach(double settled_ms) {
    if (std::ranges::min(times_) <= 0) return;
    noise_->learn_steady(steady_times(), settled_ms);
    // With no time to beat it is the default config, whose first launches have been spent on the set-up.
    if (best_ms_ > 0) noise_->learn(times_, settled_ms);
  }

  bool cannot_win() const {
    return noise_->settled_time(undisturbed_).low > best_ms_ * std::exp(noise_->drift() - race_rules::tie);
  }

  /// Whether a config that is clearly better than the best may have given these times, by being disturbed in each.
  bool may_be_bad_luck() const {
    const double slowdown = noise_->fastest_time(undisturbed_) / best_ms_ * (1 + race_rules::known);
    if (slowdown < 1) return true;
    const auto count = static_cast<double>(times_.size());
    return std::pow(noise_->chance_of_slowdown(std::max(slowdown, race_rules::disturbed)), count) > race_rules::rare;
  }

  /// The samples past the first launches. There are at least three.
  std::span<const double> steady_times() const {
    return std::span(times_).subspan(std::min(launch_noise::places, times_.size() - 3));
  }

  bool was_disturbed() const {
    return !std::ranges::equal(times_, undisturbed_, [](double time, double less) { return less > 0.99 * time; });
  }

  /// Clocks that are still rising say nothing of where they will end.
  bool is_speeding_up() const {
    const std::size_t count = times_.size();
    if (count < 2 || count > launch_noise::places) return false;
    return times_.back() < 0.8 * times_.front() && times_.back() < 0.97 * times_[count - 2];
  }

  /// Beside a short best time, one long launch may be a mere disturbance.
  bool has_enough_looks(double time_ms) const {
    if (best_ms_ >= race_rules::long_ms || time_ms > 30 * best_ms_ + 100) return true;
    return times_.size() >= cheap_samples || (times_.size() >= 2 && time_ms > 2 * best_ms_);
  }

  /// The median past the first launches, once it is tight or has had all that it may cost.
  std::optional<estimate> settled_time() const {
    const std::size_t count = times_.size();
    if (count < least_settled || (count < cheap_samples && times_.back() < race_rules::long_ms)) return std::nullopt;
    const std::span<const double> steady = steady_times();
    const estimate time = median_estimate({steady.begin(), steady.end()}, 0.125);
    if (time.relative_error() <= race_rules::tight || count >= race_rules::most_samples) return time;
    // One outlier among a slow kernel's few samples must not condemn it, so a wide interval earns more of them.
    const std::size_t least = time.relative_error() > race_rules::unstable ? 15 : 7;
    return count >= least && spent_ms_ >= race_rules::budget_ms ? std::optional(time) : std::nullopt;
  }

  outcome timed(double time_ms) const {
    if (best_ms_ > 0 && time_ms > race_rules::far_behind * best_ms_ && times_.size() < cheap_samples)
      return abandoned(times_, time_ms, best_ms_);
    outcome result;
    result.measured_ms = time_if_positive(time_ms);
    result.samples_ms = times_;
    return result;
  }

  outcome unstable(const estimate& time) const {
    outcome result = timed(time.value);
    result.state = status::unstable;
    result.reason = time.bounded() ? fmt::format("the median of {} samples lies anywhere from {} to {}", times_.size(),
                                                 time_text(time.low), time_text(time.high))
                                   : "the timer reads zero";
    return result;
  }

  double best_ms_;
  launch_noise* noise_;
  std::vector<double> times_;
  std::vector<double> undisturbed_;  // the same, less any wait for a processor
  double spent_ms_ = 0;
};

}  // namespace warptune::detail
