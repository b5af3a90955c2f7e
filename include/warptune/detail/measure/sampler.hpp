// Launches and times the selected candidate on a real device.
#pragma once

#include <warptune/detail/measure/screener.hpp>
#include <warptune/detail/measure/session_plan.hpp>
#include <warptune/detail/measure/worker.hpp>
#include <warptune/detail/measure/workspace.hpp>

namespace warptune::detail {

/// What earlier samples of one candidate have shown.
struct pace {
  int launches = 0;
  bool ungated = false;
};

class sampler final : public screened_device {
 public:
  sampler(const session_plan& plan, backend& device, workspace& tuned, heartbeat& pulse)
      : plan_(&plan), device_(&device), tuned_(&tuned), pulse_(&pulse) {}

  /// Begins the screening of the selected candidate, which `has_run` if it was launched at other sizes.
  ///
  /// A CUDA kernel is loaded when it is selected. A function on the CPU may set things up in its very first call. A
  /// host function may load other kernels at each size, and OpenCL's driver may compile for each.
  void begin_candidate(bool has_run) {
    const backend_traits& traits = *plan_->tuned.traits;
    const bool is_loaded_kernel = plan_->tuned.shape_for && !traits.builds_in_worker;
    first_sets_up_ = !is_loaded_kernel && !(traits.runs_in_worker && has_run);
    candidate_pace_ = {};
    selected_pace_ = &candidate_pace_;
  }

  bool candidate_is_ungated() const { return candidate_pace_.ungated; }

  /// How many times longer the host waits for a launch than the device's timer says, as under an emulator.
  void set_stretch(double stretch) { stretch_ = std::max(stretch, 1.0); }

  sample first_launch(double limit_ms) override {
    const double preempted = device_->preempted_ms();
    const double limit_seconds = 1e-3 * limit_ms * stretch_;
    const double time = tuned_->verify_timed(plan_->cache, [&](bool running) {
      pulse_->stop_at = running ? steady_seconds() + limit_seconds : infinity;
      pulse_->stopped_after_ms = limit_ms;
    });
    return {time, time, device_->preempted_ms() - preempted};
  }

  bool first_launch_sets_up() const override { return first_sets_up_; }

  sample next_sample(bool poisoned) override {
    const double preempted = device_->preempted_ms();
    sample taken = take(*selected_pace_, poisoned);
    taken.preempted_ms = (device_->preempted_ms() - preempted) / selected_pace_->launches;
    return taken;
  }

  void check_later_launch(bool last_was_poisoned) override {
    pulse_->beat();
    tuned_->verify_again(candidate_pace_.ungated, last_was_poisoned);
  }

  void check_last_launch() override { tuned_->check(); }

  void select_default() override {
    footprint uses;
    tuned_->select(plan_->default_config, uses);
    selected_pace_ = &default_pace_;
  }

  double seconds() const override { return steady_seconds(); }

  /// Samples the selected candidate.
  sample take(pace& speed, bool poisoned = false) {
    pulse_->beat();
    timed_work work = poisoned ? tuned_->poisoned_work(plan_->cache) : tuned_->work(plan_->cache);
    work.ungated = speed.ungated;
    const auto mean_ms = [&](int launches) {
      work.launches = launches;
      return device_->time_ms(work);
    };
    const sample taken = take_sample(speed.launches, mean_ms,
                                     [&](double time) { return device_->launches_per_sample(time, plan_->cache); });
    speed.ungated = work.ungated;
    return taken;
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

  /// The default config's time between two waits for the whole device, to hold against another that was taken so.
  double whole_device_anchor() {
    select_default();
    tuned_->time_whole_device();
    pace speed;
    return median({take(speed).time_ms, take(speed).time_ms, take(speed).time_ms});
  }

 private:
  const session_plan* plan_;
  backend* device_;
  workspace* tuned_;
  heartbeat* pulse_;
  pace default_pace_;
  pace candidate_pace_;
  pace* selected_pace_ = &default_pace_;
  bool first_sets_up_ = true;
  double stretch_ = 1;
  double last_probe_ms_ = 0;
};

}  // namespace warptune::detail
