// Runs the pipeline on a recorded space with a modelled clock, and finds how soon it gets near the best.
#pragma once

#include <warptune/detail/engine/modelled_ending.hpp>
#include <warptune/detail/engine/modelled_machine.hpp>
#include <warptune/detail/engine/replay.hpp>
#include <warptune/detail/schedule/pipeline.hpp>

namespace warptune::detail {

struct timed_replay_options {
  std::size_t jobs = 1;
  double fixed_seconds = 0;
  double each_seconds = 0;
  double time_seconds = HUGE_VAL;
  std::size_t most_pending = 0;
  std::size_t devices = 1;
};

/// When a header would be written, and the true fraction of the optimum that its config has.
struct header_forecast {
  double seconds = 0;
  double fraction = 0;
};

/// A config's true time is the median of its recorded launches. A run scores the true time of the config that leads it,
/// so a lucky launch gains nothing. The default config is taken to be as fast as the median of the space.
class timed_replay {
 public:
  timed_replay(const recorded_space& recorded, timed_replay_options options) : recorded_(&recorded), options_(options) {
    std::vector<std::pair<double, point>> ranked;
    for (const auto& [config, launches] : recorded.launches()) {
      ranked.emplace_back(median(launches), config);
      noisy_ = noisy_ || launches.size() > 1;
    }
    std::ranges::sort(ranked);
    best_ms_ = ranked.front().first;
    default_launches_ = recorded.launches().at(ranked[ranked.size() / 2].second);
  }

  /// Without noise, a run ends when it has found the optimum. If nothing else limits it, it ends after 1,000
  /// evaluations.
  void add_run(const search_request& request, const std::vector<std::vector<observation>>& priors, std::uint64_t seed) {
    const search_space& space = recorded_->space();
    run& made = runs_.emplace_back(machine(), seed);
    std::list<problem_search> problems;
    problem_search& searched = problems.emplace_back(
        0, space, choose_strategy(request, space, seed, [&] { return search_context{&space, seed, priors}; }));
    time_to_beat leader;
    const auto keep = [&](const measured_config& each) {
      const double fraction = leader.take(each.result) ? fraction_of(each.values) : made.fraction_at(HUGE_VAL);
      made.results.push_back({made.machine.now(), fraction, each});
      return each.result;
    };
    const bool unlimited = request.budget == 0 && options_.time_seconds == HUGE_VAL;
    const auto over = [&] {
      return (!noisy_ && made.fraction_at(HUGE_VAL) >= 1) || (unlimited && searched.done() >= 1000);
    };
    made.machine.set_up(0);
    pipeline search(problems, made.machine, {[&] { return made.machine.now(); }, keep, over}, &made.machine,
                    {.most_pending = options_.most_pending});
    search.run({options_.time_seconds, options_.time_seconds, options_.time_seconds});
    made.seconds = made.machine.now();
    made.choosing_seconds = search.choosing_seconds();
  }

  double best_ms() const { return best_ms_; }

  std::vector<double> fractions_at(double seconds) const {
    std::vector<double> all;
    all.reserve(runs_.size());
    for (const run& each : runs_) all.push_back(each.fraction_at(seconds));
    return all;
  }

  double mean_at(double seconds) const {
    const std::vector<double> all = fractions_at(seconds);
    return std::accumulate(all.begin(), all.end(), 0.0) / static_cast<double>(all.size());
  }

  /// When the mean over the runs first reaches `fraction` of the optimum, if it ever does.
  std::optional<double> seconds_to(double fraction) const {
    std::vector<std::pair<double, double>> changes;  // when, and by how much the mean changed
    for (const run& each : runs_) {
      double before = 0;
      for (const result& next : each.results) {
        if (next.fraction != before) changes.emplace_back(next.moment, next.fraction - before);
        before = next.fraction;
      }
    }
    std::ranges::sort(changes);
    double total = 0;
    for (const auto& [moment, change] : changes) {
      total += change;
      if (total >= fraction * static_cast<double>(runs_.size())) return moment;
    }
    return std::nullopt;
  }

  /// The means over the runs, if the search is ended at `moment`, or else when each run has ended.
  header_forecast header_after(std::optional<double> moment) const {
    header_forecast mean;
    for (const run& each : runs_) {
      std::map<row, outcome> known;
      for (const result& next : each.results) {
        if (next.moment <= moment.value_or(HUGE_VAL)) known[next.measured.values] = next.measured.result;
      }
      const modelled_ending ending = end_modelled_run(machine(), known, moment.value_or(each.seconds), each.seed);
      const double fraction = ending.winner ? fraction_of(*ending.winner) : best_ms_ / median(default_launches_);
      mean.seconds += ending.seconds / static_cast<double>(runs_.size());
      mean.fraction += fraction / static_cast<double>(runs_.size());
    }
    return mean;
  }

  /// The share of the jobs' time in which they compiled, until `seconds` or each run's end.
  double busy_share(double seconds) const {
    double busy = 0;
    double offered = 0;
    for (const run& each : runs_) {
      busy += each.machine.busy_seconds(std::min(seconds, each.seconds));
      offered += static_cast<double>(options_.jobs) * std::min(seconds, each.seconds);
    }
    return busy / offered;
  }

  double choosing_ms_per_evaluation() const {
    double seconds = 0;
    std::size_t evaluations = 0;
    for (const run& each : runs_) {
      seconds += each.choosing_seconds;
      evaluations += each.results.size();
    }
    return 1e3 * seconds / static_cast<double>(std::max<std::size_t>(evaluations, 1));
  }

 private:
  struct result {
    double moment;
    double fraction;  // of the optimum, by then
    measured_config measured;
  };

  struct run {
    run(machine_model model, std::uint64_t its_seed) : machine(std::move(model)), seed(its_seed) {}

    double fraction_at(double moment) const {
      const auto after = std::ranges::upper_bound(results, moment, {}, &result::moment);
      return after == results.begin() ? 0 : std::prev(after)->fraction;
    }

    modelled_machine machine;
    std::uint64_t seed;
    std::vector<result> results;
    double seconds = 0;
    double choosing_seconds = 0;
  };

  launch_times launches_of(const row& config) const {
    const auto found = recorded_->launches().find(recorded_->space().point_of(config).value());
    return found != recorded_->launches().end() ? found->second : launch_times{};
  }

  double fraction_of(const row& config) const { return best_ms_ / median(launches_of(config)); }

  machine_model machine() const {
    return {.jobs = options_.jobs,
            .compile_seconds =
                [this](const std::vector<row>& variants) {
                  return options_.fixed_seconds + options_.each_seconds * static_cast<double>(variants.size());
                },
            .launches = [this](std::size_t /*problem*/, const row& config) { return launches_of(config); },
            .default_launches = [this](std::size_t /*problem*/) { return default_launches_; },
            .devices = options_.devices};
  }

  const recorded_space* recorded_;
  timed_replay_options options_;
  launch_times default_launches_;
  double best_ms_ = 0;
  bool noisy_ = false;
  std::list<run> runs_;
};

}  // namespace warptune::detail
