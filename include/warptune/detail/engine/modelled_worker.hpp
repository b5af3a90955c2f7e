// A worker that only lets a clock advance. It runs the live screening and confirming on a CUDA kernel's recorded
// launches.
#pragma once

#include <map>

#include <warptune/detail/measure/confirmation.hpp>
#include <warptune/detail/measure/screener.hpp>

namespace warptune::detail {

/// A config's launches in the order in which they were recorded. There are none if it failed.
using launch_times = std::vector<double>;

/// What a worker pays beside its launches. The first two were measured on an H100, and the last on a CPU.
struct worker_costs {
  static constexpr double start_ms = 320;      // the driver and a context
  static constexpr double flush_ms = 0.05;     // of the cache, for each launch
  static constexpr double candidate_ms = 0.7;  // the engine's own work, with the check at the small ragged sizes
};

class modelled_worker final : private screened_device {
 public:
  /// It starts at once, and sets its problem up with the default config.
  explicit modelled_worker(launch_times default_config) : default_{std::move(default_config)} { start(); }
  modelled_worker(const modelled_worker&) = delete;
  modelled_worker& operator=(const modelled_worker&) = delete;
  ~modelled_worker() = default;

  /// For how long it has worked.
  double seconds() const override { return 1e-3 * spent_ms_; }
  std::uint64_t launches() const { return launches_; }

  outcome evaluate(launch_times candidate, const time_to_beat& best) {
    spent_ms_ += worker_costs::candidate_ms;
    if (candidate.empty()) return failed(status::launch_error, "it failed when it was recorded");
    recorded_config own{std::move(candidate)};
    selected_ = &own;
    outcome result;
    try {
      result = screener_.screen(best);
      result.anchor_ms = screener_.fresh_anchor_ms();
    } catch (const stopped& launch) {
      result = stopped_launch(launch.after_ms);
      start();
    }
    selected_ = &default_;
    return result;
  }

  /// The default config is screened like any other, after the launches of the set-up.
  outcome evaluate_default() {
    spent_ms_ += worker_costs::candidate_ms;
    select_default();
    outcome result = screener_.screen({});
    result.anchor_ms = screener_.fresh_anchor_ms();
    return result;
  }

  /// Checks the default config and the finalists, and times them in turns.
  round_times confirm(const std::vector<launch_times>& finalists, std::uint64_t seed) {
    std::vector<recorded_config> entrants = {default_};
    for (const launch_times& each : finalists) entrants.push_back({each});
    for (recorded_config& each : entrants) {
      spent_ms_ += worker_costs::candidate_ms;
      selected_ = &each;
      launch(2);
    }
    const auto next = [&](std::size_t index) {
      selected_ = &entrants[index];
      return next_sample(true);
    };
    round_times times = interleave(entrants.size(), entrants.size(), next, seed);
    selected_ = &default_;
    return times;
  }

 private:
  struct recorded_config {
    launch_times times;
    std::size_t launched = 0;
    int launches_per_sample = 0;

    /// Past the last recorded launch, the later half of them repeats.
    double next_ms() {
      const std::size_t later = (times.size() + 1) / 2;
      const std::size_t at = launched++;
      return times[at < times.size() ? at : times.size() - later + (at - times.size()) % later];
    }
  };

  struct stopped {
    double after_ms;
  };

  /// The set-up launches the default config three times: for the right answer, and twice to check it.
  void start() {
    const double started = seconds();
    spent_ms_ += worker_costs::start_ms;
    select_default();
    launch(3);
    screener_.warm_up(started);
  }

  /// Gives their mean time.
  double launch(int count) {
    double total_ms = 0;
    for (int i = 0; i < count; ++i) total_ms += selected_->next_ms();
    spent_ms_ += total_ms + count * worker_costs::flush_ms;
    launches_ += static_cast<std::uint64_t>(count);
    return total_ms / count;
  }

  sample first_launch(double limit_ms) override {
    const double time = launch(1);
    if (time <= limit_ms) return {time, time};
    spent_ms_ -= time - limit_ms;
    throw stopped{limit_ms};
  }

  sample next_sample(bool /*poisoned*/) override {
    const auto needed = [](double time) { return cuda_launches_per_sample(time, cache_mode::cold); };
    return take_sample(selected_->launches_per_sample, [this](int count) { return launch(count); }, needed);
  }

  void check_later_launch(bool last_was_poisoned) override {
    if (!last_was_poisoned) launch(1);
  }

  bool first_launch_sets_up() const override { return false; }
  void check_last_launch() override {}
  void select_default() override { selected_ = &default_; }

  recorded_config default_;
  recorded_config* selected_ = &default_;
  screener screener_{*this};
  double spent_ms_ = 0;
  std::uint64_t launches_ = 0;
};

}  // namespace warptune::detail
