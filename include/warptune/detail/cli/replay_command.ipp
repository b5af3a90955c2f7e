// The functions of replay_command.hpp.
#pragma once

#include <warptune/detail/cli/replay_command.hpp>
#include <warptune/detail/cli/run_filter_options.hpp>
#include <warptune/detail/engine/replay.hpp>
#include <warptune/detail/formats/import.hpp>

namespace warptune::detail {

inline exit_status run_replay(const arguments& given, const std::vector<named_strategy>& own) {
  const search_request request{given.text("strategy", "auto"),
                               static_cast<std::uint64_t>(given.count("budget", default_budget, 1)), false, 0, own};
  const auto seeds = static_cast<std::uint64_t>(given.count("seeds", 20, 1, 100'000));
  const auto batch = static_cast<std::size_t>(given.count("batch", 1, 1, 1024));
  const record_set records = load_records(given.files());
  const run_results run = [&] {
    try {
      return only_run(records, read_run_filter(given));
    } catch (const error& failure) {
      refuse("{}: {}", given.files().front(), failure.what());
    }
  }();
  const recorded_space space(run);
  const context& where = run.front()->where;
  std::vector<std::vector<observation>> priors;
  for (const std::string& file : given.all("prior")) {
    const record_set prior = load_records({file});
    const auto found = nearest_priors(prior_runs(prior, where.kernel), where, space.locator());
    if (found.empty()) refuse("--prior {} has no time for any config of this space", file);
    priors.insert(priors.end(), found.begin(), found.end());
  }
  const replay_result result =
      space.replay(request, priors, static_cast<std::uint64_t>(given.count("seed", 1)), seeds, batch);
  const double mean =
      std::accumulate(result.fractions.begin(), result.fractions.end(), 0.0) / static_cast<double>(seeds);
  std::vector<std::vector<std::string>> rows = {{"evaluations", "mean fraction of the optimum"}};
  for (const std::size_t count : {10U, 25U, 50U, 100U, 200U, 500U, 1000U}) {
    if (count < result.curve.size())
      rows.push_back({std::to_string(count), fmt::format("{:.3f}", result.curve[count - 1])});
  }
  rows.push_back({std::to_string(result.curve.size()), fmt::format("{:.3f}", mean)});
  given.answer({{"configurations", space.size()},
                {"mean_fraction_of_optimum", mean},
                {"strategy", request.strategy},
                {"budget", request.budget},
                {"seeds", seeds},
                {"batch", batch},
                {"priors", priors.size()},
                {"best_ms", space.best_ms()},
                {"fractions", result.fractions},
                {"curve", result.curve},
                {"strategy_ms_per_evaluation", result.strategy_ms}},
               fmt::format("{} on {}: {} configs, the best recorded at {}\nReplayed with {}, {} and {}:\n\n{}",
                           printable(where.kernel), printable(where.device.name),
                           grouped(static_cast<std::int64_t>(space.size())), time_text(space.best_ms()),
                           request.strategy, counted(static_cast<std::int64_t>(seeds), "seed"),
                           counted(static_cast<std::int64_t>(priors.size()), "prior"), columns(rows)));
  return exit_status::done;
}

command replay_command(const std::vector<named_strategy>& own) {
  return {"replay", "SPACE", "Judge a search strategy on a recorded space; needs no GPU",
          with_run_filter({strategy_option,
                           {"budget", "N", "Evaluations in each run (default: 100)"},
                           {"seeds", "K", "Runs to average (default: 20)"},
                           {"seed", "N", "The first run's seed (default: 1)"},
                           {"batch", "N", "Configs asked before any is told (default: 1)"},
                           prior_option}),
          [own](const arguments& given) { return run_replay(given, own); }};
}

}  // namespace warptune::detail
