// Runs the pipeline on a recorded space with a modelled clock, and finds how soon it gets near the best.
#pragma once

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
};

class timed_replay {
 public:
  timed_replay(const recorded_space& recorded, timed_replay_options options)
      : recorded_(&recorded), options_(options) {}

  /// A run ends when it has found the optimum. If nothing else limits it, it also ends after 1,000 evaluations.
  void add_run(search_request request, const std::vector<std::vector<observation>>& priors, std::uint64_t seed) {
    request.pace = search_pace::in_rounds;
    const search_space& space = recorded_->space();
    run& made = runs_.emplace_back(machine_model{
        options_.jobs,
        [this](const std::vector<row>& variants) {
          return options_.fixed_seconds + options_.each_seconds * static_cast<double>(variants.size());
        },
        [&](std::size_t /*problem*/, const row& config) { return recorded_->time_ms(*space.point_of(config)); }});
    std::list<problem_search> problems;
    problems.emplace_back(0, space,
                          choose_strategy(request, space, seed, [&] { return search_context{&space, seed, priors}; }));
    const bool unlimited = request.budget == 0 && options_.time_seconds == HUGE_VAL;
    const auto keep = [&](const measured_config& each) {
      const double fraction = each.result.time_ms > 0 ? recorded_->best_ms() / each.result.time_ms : 0;
      made.results.emplace_back(made.machine.now(), std::max(fraction, made.fraction_at(HUGE_VAL)));
      return each.result;
    };
    const auto over = [&] { return made.fraction_at(HUGE_VAL) >= 1 || (unlimited && made.results.size() >= 1000); };
    pipeline search(problems, made.machine, {[&] { return made.machine.now(); }, keep, over}, &made.machine,
                    {true, options_.most_pending});
    search.run({options_.time_seconds, options_.time_seconds, options_.time_seconds});
    made.seconds = made.machine.now();
    made.choosing_seconds = search.choosing_seconds();
  }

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
    std::vector<double> moments;
    for (const run& each : runs_) {
      for (const auto& [moment, reached] : each.results) moments.push_back(moment);
    }
    std::ranges::sort(moments);
    const auto found = std::ranges::partition_point(moments, [&](double each) { return mean_at(each) < fraction; });
    return found == moments.end() ? std::nullopt : std::optional(*found);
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
  struct run {
    explicit run(machine_model model) : machine(std::move(model)) {}

    double fraction_at(double moment) const {
      const auto after = std::ranges::upper_bound(results, moment, {}, &std::pair<double, double>::first);
      return after == results.begin() ? 0 : std::prev(after)->second;
    }

    modelled_machine machine;
    std::vector<std::pair<double, double>> results;  // when each came, and the fraction of the optimum by then
    double seconds = 0;
    double choosing_seconds = 0;
  };

  const recorded_space* recorded_;
  timed_replay_options options_;
  std::list<run> runs_;
};

}  // namespace warptune::detail
