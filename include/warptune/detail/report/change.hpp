// Decides whether a result has become slower: by more than matters, and by more than noise or the machine explains.
#pragma once

#include <warptune/detail/report/drift.hpp>
#include <warptune/detail/report/rank_test.hpp>

namespace warptune::detail {

/// In rising order of concern.
enum class verdict : std::uint8_t { pass, inconclusive, missing, fail };

inline std::string_view name_of(verdict value) {
  constexpr std::string_view names[] = {"pass", "inconclusive", "missing", "fail"};
  return names[static_cast<std::size_t>(value)];
}

struct change_rules {
  static constexpr double default_least = 0.05;
  static constexpr double false_alarm = 0.01;  // for a whole suite
  static constexpr double untested_margin = 0.25;
};

struct change_verdict {
  verdict state = verdict::pass;
  std::string reason;
  double before_ms = 0;  // the two times that the verdict is about
  double after_ms = 0;
};

/// Another config that was timed in the same rounds as the result, in each of the two runs.
struct companions {
  const benchmark* before = nullptr;
  const benchmark* after = nullptr;
};

class change_test {
 public:
  /// Both results are timed. `suite` is the number of results that share the chance of a false alarm.
  change_test(const benchmark& before, const benchmark& after, double least, std::size_t suite, companions others)
      : before_(&before),
        after_(&after),
        least_(least),
        level_(change_rules::false_alarm / static_cast<double>(std::max<std::size_t>(suite, 1))) {
    if (is_probed(before) && is_probed(after)) {
      const double limit = std::max(calm_limit(before), calm_limit(after));
      calm_.emplace(calm_part(before, limit), calm_part(after, limit));
      machine_ = median(now().probe_ms) / median(then().probe_ms);
      // A run that was never calm has no samples to stand for the code alone.
      const double calm_ms =
          drift_rules::calm * drift_rules::calm * std::min(fastest_probe(before), fastest_probe(after));
      if (calm_limit(after) > calm_ms) machine_ = std::max(machine_, median(after.probe_ms) / median(then().probe_ms));
      disturbed_ =
          machine_ > drift_rules::drifted ||
          (calm_limit(before) > calm_ms && median(before.probe_ms) > drift_rules::drifted * fastest_probe(before));
    }
    const std::optional<benchmark> was = relative_to(before, others.before);
    const std::optional<benchmark> is = relative_to(after, others.after);
    if (!was || !is) return;
    const auto floor = [](const benchmark* each) { return range_of(*each).first; };
    alike_ = std::min(is->result.time_ms() / was->result.time_ms(),
                      floor(&after) / floor(&before) * floor(others.before) / floor(others.after)) <= 1 + least;
    // A companion that has itself become faster makes any result look slower beside it.
    const bool steady =
        others.after->result.measured_ms.value_or(0) * (1 + least) > others.before->result.measured_ms.value_or(0);
    alone_ = steady && is_clearly_slower(*was, *is, ratio_estimate(*was, *is, level_));
  }

  change_verdict run() const {
    const estimate within = ratio_estimate(then(), now(), level_);
    change_verdict made = within.bounded() ? tested(within) : untested();
    if (made.state == verdict::fail) {
      if (std::string excuse = this->excuse(); !excuse.empty()) made = {verdict::inconclusive, std::move(excuse)};
    }
    made.before_ms = then().result.time_ms();
    made.after_ms = now().result.time_ms();
    if (made.before_ms != before_->result.time_ms() || made.after_ms != after_->result.time_ms()) {
      made.reason +=
          fmt::format("{}the times are of the {} and {} samples that other work disturbed least",
                      made.reason.empty() ? "" : "; ", then().result.samples_ms.size(), now().result.samples_ms.size());
    }
    return made;
  }

 private:
  const benchmark& then() const { return calm_ ? calm_->first : *before_; }
  const benchmark& now() const { return calm_ ? calm_->second : *after_; }
  double ratio() const { return now().result.time_ms() / then().result.time_ms(); }
  std::string least_text() const { return percent_text(100 * least_); }

  static std::pair<double, double> range_of(const benchmark& result) {
    const std::vector<double> all = usable_samples(result);
    if (!all.empty()) return {all.front(), all.back()};
    const double time = result.result.measured_ms.value_or(0);
    return {time, time};
  }

  /// The standard error that the processes give the logarithm of the ratio.
  static double process_error(const benchmark& was, const benchmark& is) {
    return std::sqrt(process_variance(was) + process_variance(is));
  }

  /// The slow-down has to pass the rank test, pass what matters by a standard error, and be three of those.
  bool is_clearly_slower(const benchmark& was, const benchmark& is, const estimate& within) const {
    const double error = process_error(was, is);
    const double change = std::log(std::min(is.result.time_ms() / was.result.time_ms(), within.value));
    return within.low > 1 && change > std::log1p(least_) + error && change > 3 * error;
  }

  change_verdict tested(const estimate& within) const {
    if (ratio() > 1 + least_ && within.low > 1) {
      if (std::log(ratio()) <= normal_quantile(level_) * before_->run_noise)
        return {verdict::inconclusive, "slower, but earlier runs differ as much"};
      if (alone_ || is_clearly_slower(then(), now(), within)) return {verdict::fail, "slower by over " + least_text()};
      if (within.low > 1 + least_)
        return {verdict::inconclusive, "slower, but one process differs from the next by as much"};
    }
    const double most = std::max(
        within.value * std::exp(std::hypot(std::log(within.high / within.value), process_error(then(), now()))),
        ratio());
    if (most > 1 + least_)
      return {verdict::inconclusive,
              ratio() > 1 && within.low > 1 ? "slower, but perhaps by under " + least_text() : "too noisy to tell"};
    if (alone_ && ratio() > 1)
      return {verdict::inconclusive, "hardly slower, but it has lost ground to the config timed beside it"};
    // A faster machine can hide a slow-down. A small step of its clock leaves the estimate's doubt alone.
    if ((machine_ * drift_rules::drifted < 1 ? most : ratio()) <= (1 + least_) * std::min(machine_, 1.0)) return {};
    return {verdict::inconclusive,
            fmt::format("the machine has drifted: its probe ran {} faster, which may hide a slow-down",
                        percent_text(100 / machine_ - 100))};
  }

  /// With too few samples for a test, only a wide gap between all of them counts, and a lone sample never does.
  change_verdict untested() const {
    if (ratio() <= 1 + least_) return {};
    const bool lone = then().result.samples_ms.size() == 1 || now().result.samples_ms.size() == 1;
    const double margin =
        std::max({least_, change_rules::untested_margin, std::expm1(normal_quantile(level_) * before_->run_noise)});
    if (!lone && range_of(now()).first > (1 + margin) * range_of(then()).second)
      return {verdict::fail, "slower by far, though the samples are too few for a rank test"};
    return {verdict::inconclusive, "the samples are too few for a rank test"};
  }

  /// What else than the code may have made the result slower; empty if nothing is seen to.
  std::string excuse() const {
    if (after_->result.timing.whole_device && !before_->result.timing.whole_device)
      return "slower, but only now the whole device was timed, which adds its waits";
    if (!after_->throttled.empty() && before_->throttled.empty())
      return "slower, but the clocks were throttled: " + after_->throttled;
    if (before_->is_mean != after_->is_mean && ratio() < 1 + change_rules::untested_margin)
      return "slower, but one time is a mean and the other a median";
    // Other work may slow a kernel far more than the probe, unless its companion shows that it alone is slower.
    if (ratio() <= (disturbed_ && !alone_ ? 2 : 1 + least_) * std::max(machine_, 1.0)) {
      return machine_ > 1 ? fmt::format("slower, but the machine has drifted: its probe took {} longer",
                                        percent_text(100 * machine_ - 100))
                          : "slower, but other work disturbed all of the earlier run";
    }
    const auto is_noisy = [&](const benchmark& all, const benchmark& calm) {
      return latency_of(all).noise > least_ || 4 * calm.result.samples_ms.size() < 3 * all.result.samples_ms.size();
    };
    if (after_->result.samples_ms.size() < 2 || (!is_noisy(*before_, then()) && !is_noisy(*after_, now()))) return "";
    // Other work only ever adds time, so slower code shows in the fastest samples too.
    const double floor = range_of(*after_).first / range_of(*before_).first;
    if (floor <= std::sqrt(ratio() * std::max(machine_, 1.0)))
      return "slower, but the samples are noisy, and the fastest of them have changed far less";
    return alike_ && !calm_ && floor < 2 ? "slower, but so is the config timed beside it, and the samples are noisy"
                                         : "";
  }

  const benchmark* before_;
  const benchmark* after_;
  double least_;
  double level_;
  std::optional<std::pair<benchmark, benchmark>> calm_;
  double machine_ = 1;      // the probe's new time over its old
  bool disturbed_ = false;  // the two runs have no samples from a machine in the same state
  bool alike_ = false;      // its companion has slowed as much
  bool alone_ = false;      // it has clearly become slower than its companion
};

inline change_verdict judge_change(const benchmark& before, const benchmark& after, double least, std::size_t suite,
                                   companions others = {}) {
  return change_test(before, after, least, suite, others).run();
}

}  // namespace warptune::detail
