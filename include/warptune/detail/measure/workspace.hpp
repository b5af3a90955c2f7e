// One problem's buffers on a device, and the running and checking of a candidate on them.
#pragma once

#include <optional>

#include <warptune/detail/measure/candidate.hpp>
#include <warptune/detail/measure/candidate_set_up.hpp>
#include <warptune/detail/measure/stray_work.hpp>
#include <warptune/detail/support/clock.hpp>

namespace warptune::detail {

class workspace {
 public:
  workspace(backend& device, const description& problem, std::uint64_t seed = 0)
      : device_(&device),
        problem_(&problem),
        whole_device_for_all_(problem.traits->has_streams && problem.own_streams) {
    for (const buffer_spec& spec : problem.buffers) buffers_.emplace_back(device, spec, buffers_.size(), seed);
  }
  workspace(const workspace&) = delete;
  workspace& operator=(const workspace&) = delete;

  /// `solve` leaves a right answer in the workspace that it is given. Other draws of the data are solved with it, if a
  /// tolerance needs their scale.
  void solve_draws_with(std::function<void(workspace&)> solve) { solve_ = std::move(solve); }
  bool has_draws() const { return solve_ && has_seeded_data(*problem_); }

  /// Puts other data into the same buffers. The expected answers stay.
  void draw(std::uint64_t seed) {
    for (checked_buffer& each : buffers_) each.draw(seed);
  }

  /// A candidate has to be selected again afterwards.
  void move_to(const placement& where) {
    set_up_.clear();
    for (checked_buffer& each : buffers_) each.move_to(where);
  }

  /// Makes `next` the candidate that the calls below run. Throws if it cannot launch.
  void select(const candidate& next, footprint& uses) {
    device_->name_work(next.name);
    set_up_.clear();
    last_right_.reset();
    call_ = next.baseline != nullptr ? next.baseline : &problem_->call;
    config_ = next.config;
    now_.config = config_.data();
    const bool launches = next.baseline == nullptr && problem_->shape_for;
    const auto prune_for = [](const std::string& refusal) {
      if (!refusal.empty()) throw candidate_failure{status::pruned, refusal};
    };
    if (launches) shape_ = problem_->shape_for(now_.config, size_values(*problem_).data());
    if (launches) prune_for(device_->early_refusal(shape_));
    now_.function = device_->load(next.code, problem_->constants);
    if (launches) shape_ = device_->fit(now_.function, shape_);
    if (launches) prune_for(device_->prepare(now_.function, shape_, uses));
    picks_streams_ = problem_->traits->has_streams && !launches;
    whole_device_ = whole_device_for_all_;
    pointers_.clear();
    counts_.clear();
    for (checked_buffer& each : buffers_) {
      if (each.spec().count_for) each.resize(each.spec().count_for(now_.config));
      pointers_.push_back(each.data());
      counts_.push_back(each.count());
    }
    now_.buffers = pointers_.data();
    now_.counts = counts_.data();
    now_.stream = device_->stream();
    now_.launcher = this;
    now_.launch = [](const frame& now, void** arguments) {
      const auto* self = static_cast<const workspace*>(now.launcher);
      self->device_->launch(now.function, self->shape_, arguments);
    };
  }

  /// Runs the candidate once, from poisoned outputs, and throws if anything about the result is wrong.
  void verify(poison_kind poison = poison_kind::usual) {
    set_up();
    reset(poison);
    device_->finish();
    const stopwatch watch;
    run();
    device_->finish();
    waited_ms_ = 1e3 * watch.seconds();
    check();
  }

  /// Like `verify`, and gives the launch's time. `running` is told when the launch starts, and when it has ended.
  double verify_timed(cache_mode cache, const std::function<void(bool)>& running) {
    timed_work first = poisoned_work(cache);
    first.ungated = picks_streams_;  // until its streams are checked, it is only known to be right on an idle device
    stopwatch watch;
    first.run = [&] {
      running(true);
      watch = {};
      run();
    };
    const double time = device_->time_ms(first);
    device_->finish();
    waited_ms_ = 1e3 * watch.seconds();
    running(false);
    check();
    return time;
  }

  /// How long the host waited for the last launch that was verified.
  double waited_ms() const { return waited_ms_; }

  /// Like `verify`, for many launches in a row. Small results that repeat the last right ones to the bit need no look.
  void verify_repeat() {
    set_up();
    reset();
    device_->finish();
    run();
    device_->finish();
    std::optional<std::string> results = small_results();
    if (!results || results != last_right_) check_results();
    last_right_ = std::move(results);
  }

  /// Checks more launches after `verify`, made as the timed ones are. It finds a candidate that skips its work once it
  /// has run, and one whose results come outside the timed span. If other work may do so, the whole device is timed.
  /// With `last_was_poisoned`, the last launch was one of `poisoned_work`, and serves where streams need no check.
  void verify_again(bool ungated, bool last_was_poisoned = false) {
    if (!picks_streams_ || problem_->own_streams)
      return last_was_poisoned ? check_later_launch() : verify_timed_launch(ungated);
    if (const std::optional<std::string> evidence = find_stray_results(false)) {
      // Work on a stream that synchronises with stream 0 is right once that order is enforced, and wrong every time
      // without it. A result that is wrong only now and then must not pass for that.
      const bool on_blocking_stream = !find_stray_results(true) && find_stray_results(false);
      if (!on_blocking_stream) refuse_stray_work(*evidence);
      whole_device_ = true;
    }
    whole_device_ = whole_device_ || suspects_untimed_work(ungated);
  }

  /// Whether the selected candidate is timed between two waits for the whole device.
  bool times_whole_device() const { return whole_device_; }
  void time_whole_device() { whole_device_ = true; }
  void time_whole_device_for_all() { whole_device_ = whole_device_for_all_ = true; }

  /// Runs the candidate once, as all that a profiler sees.
  void run_profiled() {
    set_up();
    reset();
    device_->finish();
    device_->profile(true);
    run();
    device_->finish();
    device_->profile(false);
  }

  /// Throws if the last launch left anything wrong.
  void check() {
    device_->finish();
    for (const checked_buffer& each : buffers_) {
      const std::string harm = each.trespass();
      spoiled_ = spoiled_ || !harm.empty();
      if (!harm.empty()) throw candidate_failure{status::wrong_result, harm};
    }
    check_results();
  }

  /// How one buffer differs from its right answer, by more than its whole tolerance.
  std::optional<candidate_failure> mismatch_of(std::size_t index) {
    checked_buffer& buffer = buffers_[index];
    std::optional<candidate_failure> wrong = buffer.mismatch();
    if (!wrong || buffer.spec().equal || !buffer.expected()->may_pass_with_draws(buffer.data())) return wrong;
    learn_scales(index);
    return buffer.mismatch();
  }

  /// Whether a candidate has damaged inputs or guards, after which no check here can be trusted.
  bool spoiled() const { return spoiled_; }

  /// Poisons the outputs, and gives the buffers that were declared `in_out` their first content.
  void reset(poison_kind poison = poison_kind::usual) const {
    restore();
    for (const checked_buffer& each : buffers_) {
      if (each.spec().use != role::scratch || !has_set_up(*problem_)) each.poison(poison);
    }
  }

  std::vector<checked_buffer>& buffers() { return buffers_; }

  /// The selected candidate as work to time.
  timed_work work(cache_mode cache) {
    set_up();
    timed_work made;
    made.cache = cache;
    made.whole_device = whole_device_;
    made.run = [this] { run(); };
    for (const checked_buffer& each : buffers_) {
      made.memory.emplace_back(each.data(), each.bytes());
      if (each.needs_restoring()) made.restore = [this] { restore(); };
    }
    return made;
  }

  /// The same, from poisoned outputs, so that the result of its last launch can be checked.
  timed_work poisoned_work(cache_mode cache) {
    timed_work made = work(cache);
    made.restore = [this] { reset(); };
    return made;
  }

 private:
  void restore() const {
    for (const checked_buffer& each : buffers_) each.restore();
  }

  /// It may leave things in scratch memory, so that is poisoned before it and not again.
  void set_up() {
    if (set_up_.done() || !has_set_up(*problem_)) return;
    restore();
    for (const checked_buffer& each : buffers_) each.poison();
    device_->finish();
    set_up_.run(*device_, *problem_, now_, call_ == &problem_->call);
    device_->finish();
  }

  void check_results() {
    for (std::size_t index = 0; index < buffers_.size(); ++index) {
      if (std::optional<candidate_failure> wrong = mismatch_of(index)) throw std::move(*wrong);
    }
  }

  /// Solving the draws may undo what the selected candidate's set-up did, so that runs again.
  void learn_scales(std::size_t index) {
    expected_answer& expected = *buffers_[index].expected();
    set_up_.clear();
    std::vector<double> largest;
    const outcome drawn = guarded([&] {
      constexpr std::uint64_t first_seed = 1;
      workspace other(*device_, *problem_, first_seed);
      for (std::uint64_t seed = first_seed; seed < first_seed + (expected.has_few_values() ? 8 : 4); ++seed) {
        if (seed != first_seed) other.draw(seed);
        solve_(other);
        expected.add_draw(largest, other.buffers_[index].data());
      }
      return outcome{};
    });
    if (!drawn.lasting) throw candidate_failure{drawn.state, drawn.reason, false};
    expected.take_draws(std::move(largest));
  }

  std::optional<std::string> small_results() const {
    constexpr std::size_t most_bytes = std::size_t{256} << 10U;
    std::string all;
    for (const checked_buffer& each : buffers_) {
      if (!holds_result(each.spec()) || each.bytes() == 0) continue;
      if (all.size() + each.bytes() > most_bytes) return std::nullopt;
      all.resize(all.size() + each.bytes());
      device_->download(all.data() + all.size() - each.bytes(), each.data(), each.bytes());
    }
    return all;
  }

  void check_later_launch() {
    try {
      check();
    } catch (const candidate_failure& failure) {
      throw failure.after("on a later launch");
    }
  }

  void verify_timed_launch(bool ungated) {
    timed_work again = poisoned_work(cache_mode::warm);
    again.ungated = ungated;
    device_->time_ms(again);
    check_later_launch();
  }

  /// The timed stream is held for longer than a whole launch takes, and only then are the outputs poisoned. So work
  /// that does not wait for that stream has its results wiped out, and work that the stream does not wait for changes
  /// them after their snapshot. With `beside_stream_zero`, the streams that synchronise with stream 0 count as the
  /// timed one.
  std::optional<std::string> find_stray_results(bool beside_stream_zero) {
    set_up();
    std::vector<snapshot> snapshots;
    for (const checked_buffer& each : buffers_) {
      if (holds_result(each.spec())) snapshots.emplace_back(*device_, each);
    }
    const auto issue = [&] {
      reset();
      if (beside_stream_zero) device_->order_blocking_streams();
      run();
      if (beside_stream_zero) device_->order_blocking_streams();
      for (const snapshot& each : snapshots) each.take();
    };
    device_->run_held(issue, std::min(1.25 * waited_ms_, 50.0));
    const auto late = std::ranges::find_if(snapshots, &snapshot::outdated);
    if (late != snapshots.end()) return late->source().name() + " changed after the timed span had ended";
    try {
      check_later_launch();
      return std::nullopt;
    } catch (const candidate_failure&) {
      if (spoiled_) throw;
    }
    set_up();
    reset();
    device_->finish();
    run();
    check_later_launch();
    return "it is right only if the device is idle when it starts";
  }

  /// Looks for stray work that writes no result. Short launches are repeated, so that theirs adds up.
  bool suspects_untimed_work(bool ungated) {
    timed_work again = work(cache_mode::warm);
    again.ungated = ungated;
    again.launches = static_cast<int>(std::clamp(0.5 / waited_ms_, 1.0, 32.0));
    return device_->suspects_untimed_work(again);
  }

  void run() {
    const bound_call& call = set_up_.launch() ? set_up_.launch() : *call_;
    const int code = call(now_);
    if (code == 0) return;
    device_->finish();
    throw candidate_failure{.state = status::launch_error,
                            .reason = fmt::format("returned the error code {}", code),
                            .over_limit = device_->is_over_limit(code, [&] { call(now_); })};
  }

  backend* device_;
  const description* problem_;
  std::vector<checked_buffer> buffers_;
  std::vector<void*> pointers_;
  std::vector<std::size_t> counts_;
  const bound_call* call_ = nullptr;
  std::vector<std::max_align_t> config_;
  frame now_;
  candidate_set_up set_up_;
  shape shape_;
  double waited_ms_ = 0;
  std::function<void(workspace&)> solve_;
  std::optional<std::string> last_right_;
  bool picks_streams_ = false;  // the candidate is a host function, which may use any stream
  bool whole_device_for_all_;
  bool whole_device_ = false;
  bool spoiled_ = false;
};

}  // namespace warptune::detail
