// Takes timing samples, and keeps the default config's time current. That anchor shows how the device drifts.
#pragma once

#include <warptune/detail/measure/sampling.hpp>
#include <warptune/detail/measure/session_plan.hpp>
#include <warptune/detail/measure/worker.hpp>
#include <warptune/detail/measure/workspace.hpp>

namespace warptune::detail {

/// What earlier samples of one candidate have shown.
struct pace {
  int launches = 0;
  bool ungated = false;
};

class sampler {
 public:
  sampler(const session_plan& plan, backend& device, workspace& tuned, heartbeat& pulse)
      : plan_(&plan), device_(&device), tuned_(&tuned), pulse_(&pulse) {}

  /// Samples the selected candidate. The first launch shows how many launches a sample needs.
  sample take(pace& speed) {
    pulse_->beat();
    timed_work work = tuned_->work(plan_->cache);
    work.ungated = speed.ungated;
    work.launches = std::max(speed.launches, 1);
    double time = device_->time_ms(work);
    // The very first launch may be slow with cold code, so the second sample may still raise the count.
    for (int wanted = 0; (wanted = device_->launches_per_sample(time, plan_->cache)) > 2 * speed.launches;) {
      speed.launches = wanted;
      if (wanted == work.launches) break;
      work.launches = wanted;
      time = device_->time_ms(work);
    }
    speed.ungated = work.ungated;
    since_anchor_ms_ += time * work.launches;
    return {time, time * work.launches};
  }

  /// Also notes how slow the machine was meanwhile: the slower of the probes before and after the sample, stretched by
  /// the share of the sample that was spent waiting for a processor.
  sample take_probed(pace& speed, std::vector<double>& probes) {
    const double before = last_probe_ms_ > 0 ? last_probe_ms_ : device_->probe_ms();
    const double preempted = device_->preempted_ms();
    const sample taken = take(speed);
    const double lost = taken.cost_ms > 0 ? std::min((device_->preempted_ms() - preempted) / taken.cost_ms, 0.9) : 0;
    last_probe_ms_ = device_->probe_ms();
    if (before > 0) probes.push_back(std::max(before, last_probe_ms_) / (1 - lost));
    return taken;
  }

  /// The default config's time about now. Keeping it current takes at most a tenth of the device's time.
  double anchor(bool fresh = false) {
    if (!fresh && since_anchor_ms_ < 10 * anchor_cost_ms_) return anchor_ms_;
    footprint uses;
    tuned_->select(plan_->default_config, uses);
    since_anchor_ms_ = 0;
    anchor_ms_ = median({take(default_pace_).time_ms, take(default_pace_).time_ms, take(default_pace_).time_ms});
    anchor_cost_ms_ = std::exchange(since_anchor_ms_, 0);
    return anchor_ms_;
  }

  /// The default config's time between two waits for the whole device, to hold against another that was taken so.
  double whole_device_anchor() {
    footprint uses;
    tuned_->select(plan_->default_config, uses);
    tuned_->time_whole_device();
    pace speed;
    return median({take(speed).time_ms, take(speed).time_ms, take(speed).time_ms});
  }

  /// Runs the default config until the device has stopped getting faster.
  void warm_up() {
    const stopwatch watch;
    for (double before = infinity; watch.seconds() < 1;) {
      const double now = anchor(true);
      if (now > 0.99 * before && watch.seconds() > 0.03) break;
      before = now;
    }
  }

  double last_anchor_ms() const { return anchor_ms_; }

  /// Counts the device's time that passed outside `take`.
  void note_time(double milliseconds) { since_anchor_ms_ += milliseconds; }

 private:
  const session_plan* plan_;
  backend* device_;
  workspace* tuned_;
  heartbeat* pulse_;
  pace default_pace_;
  double last_probe_ms_ = 0;
  double anchor_ms_ = 0;
  double anchor_cost_ms_ = 0;
  double since_anchor_ms_ = 0;
};

}  // namespace warptune::detail
