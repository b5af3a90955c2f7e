// The functions of replay_command.hpp.
#pragma once

#include <warptune/detail/cli/replay_command.hpp>
#include <warptune/detail/cli/replay_table.hpp>
#include <warptune/detail/cli/run_filter_options.hpp>
#include <warptune/detail/engine/timed_replay.hpp>
#include <warptune/detail/formats/import.hpp>

namespace warptune::detail {

inline timed_replay_options read_machine(const arguments& given) {
  const std::string text = given.required("compile-seconds");
  const std::vector<std::string_view> parts = split(text, ',');
  const double fixed = to_number<double>(parts.front()).value_or(-1);
  const double each = to_number<double>(parts.back()).value_or(-1);
  if (parts.size() != 2 || !(fixed >= 0 && each >= 0 && fixed + each >= 0.001 && fixed + each <= 3600)) {
    refuse("--compile-seconds needs FIXED,EACH such as 1.3,0.3, with a sum from 0.001 to 3,600; not '{}'",
           printable(text));
  }
  return {.jobs = static_cast<std::size_t>(given.count("jobs", 1, 1, 1024)),
          .fixed_seconds = fixed,
          .each_seconds = each,
          .time_seconds = given.has("time") ? given.seconds("time") : HUGE_VAL,
          .most_pending = static_cast<std::size_t>(given.count("batch", 0, 1, 1024)),
          .devices = static_cast<std::size_t>(given.count("devices", 1, 1, 1024))};
}

/// Adds to `value` and `text`, which describe the space.
inline void answer_timed(const arguments& given, const timed_replay& replay, const timed_replay_options& machine,
                         json value, std::string text) {
  const std::optional<double> near_best = replay.seconds_to(0.99);
  const double busy = replay.busy_share(near_best.value_or(HUGE_VAL));
  const header_forecast header = replay.header_after(near_best);
  value.update({{"source", "modelled"},
                {"jobs", machine.jobs},
                {"devices", machine.devices},
                {"best_ms", replay.best_ms()},
                {"seconds_to_header", header.seconds},
                {"header_fraction_of_optimum", header.fraction},
                {"compile_seconds", {machine.fixed_seconds, machine.each_seconds}},
                {"busy_share", busy},
                {"mean_fraction_of_optimum", replay.mean_at(HUGE_VAL)},
                {"fractions", replay.fractions_at(HUGE_VAL)},
                {"strategy_ms_per_evaluation", replay.choosing_ms_per_evaluation()}});
  std::vector<std::vector<std::string>> rows = {{"mean fraction of the optimum", "modelled time"}};
  for (const int percent : {90, 95, 99}) {
    const std::optional<double> seconds = replay.seconds_to(percent / 100.0);
    value[fmt::format("seconds_to_{}", percent)] = seconds ? json(*seconds) : json();
    rows.push_back({fmt::format("0.{}", percent), seconds ? time_text(1e3 * *seconds) : "not reached"});
  }
  text += fmt::format(
      ", on a MODELLED machine with {} and {}.\nA run of the compiler takes {} s, and {} s for each variant.\n\n{}\n"
      "The jobs were busy for {:.0f}% of the time.\n"
      "If the search ends {}, the header comes after {}, with {:.3f} of the optimum.\n",
      counted(static_cast<std::int64_t>(machine.jobs), "job"),
      counted(static_cast<std::int64_t>(machine.devices), "device"), machine.fixed_seconds, machine.each_seconds,
      columns(rows), 100 * busy, near_best ? "at 0.99" : "as these runs did", time_text(1e3 * header.seconds),
      header.fraction);
  given.answer(value, text);
}

inline exit_status run_replay(const arguments& given, const std::vector<named_strategy>& own) {
  if (given.on("table")) return run_table_replay(given, own);
  for (const char* each : {"measurements", "variants", "max-configs", "headers", "heuristic"}) {
    if (given.has(each)) refuse("--{} needs --table", each);
  }
  const bool timed = given.has("compile-seconds") || given.has("jobs") || given.has("devices") || given.has("time");
  const timed_replay_options machine = timed ? read_machine(given) : timed_replay_options{};
  const search_request request{given.text("strategy", "auto"),
                               static_cast<std::uint64_t>(given.count("budget", timed ? 0 : default_budget, 1)), timed,
                               0, own};
  const auto first_seed = static_cast<std::uint64_t>(given.count("seed", 1));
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
  json value = {{"configurations", space.size()},
                {"strategy", request.strategy},
                {"budget", request.budget > 0 ? json(request.budget) : json()},
                {"seeds", seeds},
                {"priors", priors.size()},
                {"best_ms", space.best_ms()}};
  const auto heading = [&](double best_ms) {
    return fmt::format("{} on {}: {} configs, the best recorded at {}\nReplayed with {}, {} and {}",
                       printable(where.kernel.text()), printable(where.device.name),
                       grouped(static_cast<std::int64_t>(space.size())), time_text(best_ms), request.strategy,
                       counted(static_cast<std::int64_t>(seeds), "seed"),
                       counted(static_cast<std::int64_t>(priors.size()), "prior"));
  };
  if (timed) {
    timed_replay replay(space, machine);
    for (std::uint64_t i = 0; i < seeds; ++i) replay.add_run(request, priors, first_seed + i);
    answer_timed(given, replay, machine, value, heading(replay.best_ms()));
    return exit_status::done;
  }
  const replay_result result = space.replay(request, priors, first_seed, seeds, batch);
  const double mean =
      std::accumulate(result.fractions.begin(), result.fractions.end(), 0.0) / static_cast<double>(seeds);
  std::vector<std::vector<std::string>> rows = {{"evaluations", "mean fraction of the optimum"}};
  for (const std::size_t count : {10U, 25U, 50U, 100U, 200U, 500U, 1000U}) {
    if (count < result.curve.size())
      rows.push_back({std::to_string(count), fmt::format("{:.3f}", result.curve[count - 1])});
  }
  rows.push_back({std::to_string(result.curve.size()), fmt::format("{:.3f}", mean)});
  value.update({{"mean_fraction_of_optimum", mean},
                {"batch", batch},
                {"fractions", result.fractions},
                {"curve", result.curve},
                {"strategy_ms_per_evaluation", result.strategy_ms}});
  given.answer(value, heading(space.best_ms()) + ":\n\n" + columns(rows));
  return exit_status::done;
}

command replay_command(const std::vector<named_strategy>& own) {
  return {"replay", "SPACE", "Judge a search strategy or a table on recorded results; needs no GPU",
          with_run_filter(
              {strategy_option,
               {"budget", "N", "Evaluations in each run (default: 100, and none on a modelled clock)"},
               {"seeds", "K", "Runs to average (default: 20, and 3 with --table)"},
               {"seed", "N", "The first run's seed (default: 1)"},
               {"batch", "N", "Configs asked before any is told (default: 1)"},
               {"compile-seconds", "FIXED,EACH",
                "Use a modelled clock, on which a compile takes FIXED, and EACH for every variant"},
               {"jobs", "N", "With that clock: compilers at once (default: 1)"},
               {"devices", "N", "With that clock: devices that share the search (default: 1)"},
               {"time", "TIME", "With that clock: the time of each run"},
               prior_option,
               {"table", "", "Make tables from the results at many sizes, and score them at sizes that were held out"},
               measurements_option,
               variants_option,
               max_configs_option,
               {"heuristic", "FILE|CONFIG", "With --table: the incumbent is the table of these results, or one config"},
               {"headers", "FOLDER", "With --table: write each table's header there"}}),
          [own](const arguments& given) { return run_replay(given, own); }};
}

}  // namespace warptune::detail
