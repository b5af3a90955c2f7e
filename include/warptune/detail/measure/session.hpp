// What a worker process does for one problem: set up the right answer, then check and time candidates.
#pragma once

#include <warptune/detail/measure/confirmation.hpp>
#include <warptune/detail/measure/default_failure.hpp>
#include <warptune/detail/measure/right_answer.hpp>
#include <warptune/detail/measure/sampler.hpp>

namespace warptune::detail {

class session {
 public:
  /// In the heartbeat, while the default config runs at the tuned sizes during the set-up.
  static constexpr int default_entrant = 0;

  /// Throws `error` if the right answer cannot be had, or if the default config or a baseline does not give it.
  /// `started` is when the worker began to open the device, as if this were its first problem.
  session(const session_plan& plan, backend& device, heartbeat& pulse, double started)
      : plan_(&plan),
        pulse_(&pulse),
        device_(&device),
        tuned_(*device_, plan.tuned),
        sampler_(plan, *device_, tuned_, pulse),
        screener_(sampler_) {
    set_up(tuned_, plan.tuned, plan.answers ? &plan.answers->front() : nullptr);
    if (plan.ragged)
      set_up(ragged_.emplace(*device_, *plan.ragged), *plan.ragged, plan.answers ? &plan.answers->back() : nullptr);
    pulse.entrant = default_entrant;
    require(plan.tuned, default_name(), [&] { screener_.warm_up(started); });
    if (screener_.anchor_ms() > 0) sampler_.set_stretch(tuned_.waited_ms() / screener_.anchor_ms());
  }

  const std::vector<std::size_t>& usable_baselines() const { return baselines_; }
  const std::vector<std::string>& notes() const { return notes_; }
  const std::set<std::string>& throttling() const { return throttling_; }
  const round_times& probes() const { return probes_; }
  const std::vector<timing_mode>& timings() const { return timings_; }
  launch_noise& noise() { return screener_.noise(); }
  double check_seconds() const { return check_seconds_; }
  bool spoiled() const { return tuned_.spoiled() || (ragged_ && ragged_->spoiled()); }

  /// A kernel's resources and identity, without running it.
  outcome probe(const candidate& next) {
    footprint uses;
    outcome result = guarded([&] {
      tuned_.select(next, uses);
      const std::uint64_t code =
          next.code.module.empty() ? device_->built_in_hash(next.code.function) : next.code.code_hash;
      outcome found;
      found.identity =
          launch_identity(code, {&plan_->tuned, plan_->ragged ? &*plan_->ragged : nullptr}, next.config.data());
      return found;
    });
    result.uses = uses;
    return result;
  }

  /// Screens a candidate if `timed`, and else gives it all its checks. The ragged sizes are small, so all get that one.
  outcome evaluate(const candidate& next, const time_to_beat& best, bool timed) {
    footprint uses;
    outcome result = guarded([&] {
      select(tuned_, next, uses);
      const bool has_ragged = ragged_ && valid_at(*plan_->ragged, next.config.data());
      if (has_ragged) verify_ragged(next);
      return timed ? screen(next, best, has_ragged) : check(next);
    });
    result.uses = uses;
    return result;
  }

  /// Has the driver build a kernel, and checks one launch at the smallest sizes. Other workers do the same meanwhile.
  outcome rehearse(const candidate& next) {
    if (!std::exchange(rehearsed_, true)) screener_.expire_anchor();  // they also disturbed the warm-up
    return guarded([&] {
      footprint uses;
      select(tuned_, next, uses);
      if (ragged_ && valid_at(*plan_->ragged, next.config.data())) {
        verify_ragged(next);
      } else {
        verify(tuned_, next);
      }
      return outcome{};
    });
  }

  /// Interleaves the candidates, which are already checked, and then the usable baselines. If one of them needs the
  /// whole device timed, all are timed so.
  round_times confirm(std::vector<candidate> entrants, std::uint64_t seed, const round_limits& limits) {
    const std::size_t configs = entrants.size();
    for (const std::size_t index : baselines_)
      entrants.push_back(baseline_candidate(plan_->tuned, index, plan_->default_config));
    std::vector<pace> speeds(entrants.size());
    timings_.assign(entrants.size(), {});
    probes_.assign(entrants.size(), {});
    const auto next = [&](std::size_t index) {
      pulse_->entrant = static_cast<int>(index);
      footprint uses;
      select(tuned_, entrants[index], uses);
      if (limits.whole_device || baseline_needs_whole_device_) tuned_.time_whole_device();
      first_launch_seconds_ = 0;
      const sample taken = limits.probed ? sampler_.take_probed(speeds[index], probes_[index])
                                         : take_checked(speeds[index], entrants[index]);
      timings_[index] = {.ungated = speeds[index].ungated, .whole_device = tuned_.times_whole_device()};
      if (index == 0) device_->note_throttling(throttling_);
      return taken;
    };
    return interleave(entrants.size(), configs, next, seed, limits);
  }

 private:
  /// A driver may compile here, and some compile more at the first launch. Neither is a hang.
  void select(workspace& place, const candidate& next, footprint& uses) {
    const bool compiles = plan_->tuned.traits->builds_in_worker;
    const stopwatch watch;
    pulse_->beat(compiles ? 600 : 0);
    place.select(next, uses);
    first_launch_seconds_ += compiles ? 20 * watch.seconds() : 0;
    pulse_->beat(first_launch_seconds_);
  }

  void select_for_first_launch(workspace& place, const candidate& next) {
    footprint uses;
    select(place, next, uses);
    first_launch_seconds_ = 0;
  }

  void verify(workspace& place, const candidate& next) {
    select_for_first_launch(place, next);
    place.verify();
  }

  outcome check(const candidate& next) {
    verify(tuned_, next);
    pulse_->beat();
    tuned_.verify_again(false);
    outcome checked;
    checked.timing.whole_device = tuned_.times_whole_device();
    return checked;
  }

  outcome screen(const candidate& next, const time_to_beat& best, bool has_run) {
    select_for_first_launch(tuned_, next);
    const bool sampled_whole_device = tuned_.times_whole_device();
    sampler_.begin_candidate(has_run);
    outcome measured = screener_.screen(best);
    if (tuned_.times_whole_device() != sampled_whole_device) return time_whole_device(next, best);
    measured.timing = {.ungated = sampler_.candidate_is_ungated() || sampled_whole_device,
                       .whole_device = sampled_whole_device};
    measured.anchor_ms = screener_.fresh_anchor_ms();
    return measured;
  }

  std::string default_name() const { return fmt::format("the default config ({})", plan_->default_text); }

  /// The waits add to its time, so its anchor and the time to beat get them too.
  outcome time_whole_device(const candidate& next, const time_to_beat& best) {
    const double anchor_ms = sampler_.whole_device_anchor();
    footprint uses;
    select(tuned_, next, uses);
    tuned_.time_whole_device();
    pace speed;
    launch_noise unlearnt;
    const double best_ms = best.time_ms + std::max(0.0, anchor_ms - best.anchor_ms);
    outcome measured = race(best.time_ms > 0 ? best_ms : 0, unlearnt).finish([&] { return sampler_.take(speed); });
    measured.anchor_ms = anchor_ms;
    measured.timing = {.ungated = true, .whole_device = true};
    return measured;
  }

  sample take_checked(pace& speed, const candidate& entrant) {
    if (entrant.baseline != nullptr) return sampler_.take(speed);
    tuned_.reset();
    const sample taken = sampler_.take(speed);
    tuned_.check();
    return taken;
  }

  /// A config that fails at the tuned sizes too is reported there, since valid() would be no cure.
  void verify_ragged(const candidate& next) {
    try {
      verify(*ragged_, next);
    } catch (const candidate_failure& failure) {
      // It would not launch there, so it gives no wrong answer.
      if (failure.state == status::pruned || (failure.state == status::launch_error && failure.over_limit)) return;
      if (failure.state != status::crash) verify(tuned_, next);
      candidate_failure told = failure.after("at " + sizes_text(*plan_->ragged));
      if (is_fault(failed(failure)) && plan_->tuned.valid == nullptr)
        told.reason += "; if it does not support such sizes, say so with valid()";
      throw told;
    }
  }

  void require(const description& problem, const std::string& who, const std::function<void()>& work) {
    const outcome result = guarded([&] {
      work();
      return outcome{};
    });
    if (result.state == status::ok) return;
    std::string message =
        fmt::format("{} fails at {}: {}: {}", who, sizes_text(problem), name_of(result.state), result.reason);
    if (&problem != &plan_->tuned) {
      message +=
          ". These sizes fit no tile on purpose; if the kernel does not support them, say so with "
          "valid(config, sizes...) or exact_size()";
    }
    fail_set_up(message, problem, result, pulse_->entrant == default_entrant);
  }

  void require(workspace& place, const description& problem, const candidate& next, const std::string& who,
               bool again = false) {
    require(problem, who, [&] {
      verify(place, next);
      if (again) place.verify_again(false);
    });
  }

  /// A candidate that did nothing would pass on such a buffer. That is an error if the problem has no other result.
  void object_to_unchanged(const std::vector<std::string>& names, const description& problem, const std::string& who) {
    if (names.empty()) return;
    const std::string complaint = fmt::format(
        "at {}, {} changes {} by less than the tolerance, so a candidate that skips it would pass; make the change "
        "larger or call within() on the buffer, or may_be_zero() if it is meant to stay",
        sizes_text(problem), who, joined(names, " and "));
    if (std::ssize(names) == std::ranges::count_if(problem.buffers, holds_result))
      throw error(complaint, exit_status::check_failed);
    notes_.push_back(complaint);
  }

  void set_up(workspace& place, const description& problem, answer_cache* cache) {
    const bool tuned = &problem == &plan_->tuned;
    place.solve_draws_with([this](workspace& other) {
      pulse_->beat(draw_limit_seconds);
      run_once(other, plan_->default_config);
    });
    bool known = false;
    const auto keep_answer = [&](const std::string& who) {
      if (std::exchange(known, true)) return;
      const std::string doubt = keep_as_expected(place, !tuned);
      if (!doubt.empty())
        throw error(fmt::format("at {}, {} {}", sizes_text(problem), who, doubt), exit_status::check_failed);
      if (tuned) object_to_unchanged(unchanged_buffers(place), problem, who);
    };
    if (problem.reference) {
      run_reference(*device_, problem, place, plan_->default_config.config.data(), cache);
      keep_answer("the reference");
    }
    for (std::size_t index = 0; index < problem.baselines.size() && (tuned || !known); ++index) {
      const std::string who = fmt::format("the baseline {}", problem.baselines[index].name);
      try {
        require(place, problem, baseline_candidate(problem, index, plan_->default_config), who);
        keep_answer(who);
        if (tuned && problem.traits->has_streams)
          require(place, problem, baseline_candidate(problem, index, plan_->default_config), who, true);
        if (tuned) baselines_.push_back(index);
        if (tuned && place.times_whole_device() && !problem.own_streams) {
          baseline_needs_whole_device_ = true;
          notes_.push_back(whole_device_note(who));
        }
      } catch (const unavailable& skipped) {
        if (tuned) notes_.push_back(fmt::format("{} is left out: {}", who, skipped.reason));
      }
    }
    const std::string who = default_name();
    if (tuned) pulse_->entrant = default_entrant;
    require(place, problem, plan_->default_config, who);
    keep_answer(who);
    const stopwatch watch;
    if (tuned) require(place, problem, plan_->default_config, who, true);
    if (place.times_whole_device()) place.time_whole_device_for_all();
    check_seconds_ = std::max(check_seconds_, watch.seconds() / 2);
    pulse_->entrant = -1;
  }

  const session_plan* plan_;
  heartbeat* pulse_;
  backend* device_;
  workspace tuned_;
  sampler sampler_;
  screener screener_;
  std::optional<workspace> ragged_;
  std::vector<std::size_t> baselines_;
  std::vector<std::string> notes_;
  std::set<std::string> throttling_;
  round_times probes_;
  std::vector<timing_mode> timings_;  // of the last confirming run's entrants
  bool baseline_needs_whole_device_ = false;
  double check_seconds_ = 0;
  double first_launch_seconds_ = 0;
  bool rehearsed_ = false;
};

}  // namespace warptune::detail
