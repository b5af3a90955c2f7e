// Screens one problem's candidates on one device: which launches each gets, and which checks.
//
// A worker and a replay both run this, each with a `screened_device` of its own. So a replay pays for every launch.
#pragma once

#include <warptune/detail/measure/candidate.hpp>
#include <warptune/detail/measure/race.hpp>

namespace warptune::detail {

/// Launches the selected candidate. A failed check is thrown as `candidate_failure`.
class screened_device {
 public:
  /// One launch that is timed and checked. It may be stopped after `limit_ms`, and then this does not return.
  virtual sample first_launch(double limit_ms) = 0;

  /// Whether that launch may also load, compile or set things up, which later ones do not.
  virtual bool first_launch_sets_up() const = 0;

  /// With `poisoned`, the outputs are poisoned before it, so that `check_later_launch` needs no launch of its own.
  virtual sample next_sample(bool poisoned) = 0;

  /// Finds a candidate that skips its work once it has run, or that puts it where no timer sees it.
  virtual void check_later_launch(bool last_was_poisoned) = 0;

  /// Finds the damage that later launches have done, which would else be blamed on the next candidate.
  virtual void check_last_launch() = 0;

  virtual void select_default() = 0;

  /// On a clock that runs while the device works.
  virtual double seconds() const = 0;

 protected:
  ~screened_device() = default;
};

class screener {
 public:
  explicit screener(screened_device& device) : device_(&device) {}

  launch_noise& noise() { return noise_; }

  /// Runs the default config until the device has stopped getting faster. `started` is when the worker's start began.
  void warm_up(double started) {
    const double from = device_->seconds();
    device_->select_default();
    std::vector<sample> last = three_samples();
    while (true) {
      const double seconds = device_->seconds() - from;
      const bool steady = last.back().time_ms > 0.99 * last.front().time_ms;
      if (seconds >= 1 || (steady && seconds > 0.03)) break;
      last.erase(last.begin());
      last.push_back(device_->next_sample(false));
    }
    set_anchor(last);
    restart_ms_ = 1e3 * (device_->seconds() - started);
  }

  /// Times the selected candidate for as long as it may be the best. It gets all its checks if it would lead, or if
  /// they cost next to nothing.
  outcome screen(const time_to_beat& best) {
    const double slowed = best.anchor_ms > 0 ? std::max(1.0, anchor_ms_ / best.anchor_ms) : 1;
    const double best_ms = best.time_ms * slowed;
    const bool sets_up = device_->first_launch_sets_up();
    const sample first = counted(device_->first_launch(sets_up ? infinity : first_launch_limit_ms(best_ms)));
    // Cold code and the cost of launching say little about a short kernel.
    const bool first_counts = !sets_up && first.time_ms >= race_rules::long_ms;
    // Poisoning would part the launches of a short kernel's sample, and so change its time.
    const bool poisons = first_counts && (best_ms > 0 ? best_ms : anchor_ms_) >= race_rules::long_ms;
    race timing(best_ms, noise_);
    if (first_counts) timing.add(first);
    outcome result = timing.finish([&] { return counted(device_->next_sample(poisons)); });
    const double time_ms = result.measured_ms.value_or(0);  // the timer may read zero
    const bool would_lead = best_ms == 0 || time_ms < best_ms;
    const bool is_cheap = time_ms < race_rules::long_ms && result.state != status::abandoned;
    if (would_lead || is_cheap) {
      device_->check_later_launch(poisons);
    } else if (result.samples_ms.size() > (first_counts ? 1U : 0U)) {
      device_->check_last_launch();
    }
    return result;
  }

  /// The default config's time about now, which shows drift. It selects that config when it times it again.
  double fresh_anchor_ms() {
    if (since_anchor_ms_ < anchor_period * anchor_cost_ms_) return anchor_ms_;
    const double before_ms = anchor_ms_;
    device_->select_default();
    set_anchor(three_samples());
    noise_.learn_drift(before_ms, anchor_ms_);
    return anchor_ms_;
  }

  double anchor_ms() const { return anchor_ms_; }

  /// Something else has used the device, so the next anchor is a fresh one.
  void expire_anchor() { since_anchor_ms_ = infinity; }

 private:
  static constexpr double anchor_period = 20;  // in times that an anchor takes

  /// Stopping a launch costs a new worker, so it pays only for one that has run several times as long as that takes.
  /// Beside a short best time, such a launch is more likely a hang, which is a fault and has a limit of its own.
  double first_launch_limit_ms(double best_ms) const {
    if (best_ms < race_rules::long_ms) return infinity;
    return 10 * best_ms + std::max(3 * restart_ms_, 500.0);
  }

  sample counted(const sample& taken) {
    since_anchor_ms_ += taken.cost_ms;
    return taken;
  }

  std::vector<sample> three_samples() {
    return {device_->next_sample(false), device_->next_sample(false), device_->next_sample(false)};
  }

  void set_anchor(const std::vector<sample>& three) {
    const std::vector<double> times_ms = {three[0].time_ms, three[1].time_ms, three[2].time_ms};
    anchor_ms_ = median(times_ms);
    if (anchor_ms_ > 0) noise_.learn_steady(times_ms, anchor_ms_);
    anchor_cost_ms_ = three[0].cost_ms + three[1].cost_ms + three[2].cost_ms;
    since_anchor_ms_ = 0;
  }

  screened_device* device_;
  launch_noise noise_;
  double restart_ms_ = 0;
  double anchor_ms_ = 0;
  double anchor_cost_ms_ = 0;
  double since_anchor_ms_ = 0;
};

/// The outcome of a candidate whose first launch was stopped. Its time is only a lower bound, and it may even hang.
inline outcome stopped_launch(double after_ms) {
  outcome result = failed(status::abandoned, fmt::format("its first launch was stopped after {}", time_text(after_ms)));
  result.measured_ms = after_ms;
  return result;
}

}  // namespace warptune::detail
