// `replay --table`: judges a table at the sizes that it was not made from.
#pragma once

#include <warptune/detail/cli/header_options.hpp>
#include <warptune/detail/cli/run_filter_options.hpp>
#include <warptune/detail/cli/table_budget_options.hpp>
#include <warptune/detail/engine/table_replay.hpp>
#include <warptune/detail/formats/import.hpp>

namespace warptune::detail {

/// The runs of one kernel on one device.
inline std::vector<run_results> runs_at_all_sizes(const record_set& records, const arguments& given) try {
  std::vector<run_results> runs = latest_runs(records, read_run_filter(given));
  const auto without_sizes = [](const run_results& run) {
    context where = run.front()->where;
    for (field& each : where.problem) each.value = {};
    return std::tuple(where.kernel, where.device.name, where.how.cache, where.source, fields_key(where.problem));
  };
  if (std::ranges::count(runs, without_sizes(runs.front()), without_sizes) != std::ssize(runs))
    refuse("there are several kernels, devices or cache modes; choose one with --kernel, --device or --cache");
  return runs;
} catch (const error& failure) {
  refuse("{}: {}", given.files().front(), failure.what());
}

inline exit_status run_table_replay(const arguments& given, const std::vector<named_strategy>& own) {
  for (const char* other : {"budget", "batch", "compile-seconds", "jobs", "devices", "time", "prior"}) {
    if (given.has(other))
      refuse("--{} does not go with --table, whose limits are --measurements and --variants", other);
  }
  if (given.has("variants") && !given.has("measurements")) refuse("--variants needs --measurements");
  table_replay_options options{{.strategy = given.text("strategy", "auto"), .own = own},
                               {},
                               {0.02, "", true, read_max_configs(given)},
                               given.text("headers")};
  check_strategy_name(options.request.strategy, own);
  if (given.has("measurements")) options.budget = {read_measurements(given), read_variants(given)};
  const auto first_seed = static_cast<std::uint64_t>(given.count("seed", 1));
  const std::int64_t asked_seeds = given.count("seeds", 3, 1, 1000);
  const std::int64_t seeds = options.budget ? asked_seeds : 1;  // only a search is random
  const record_set records = load_records(given.files());
  const std::vector<run_results> runs = runs_at_all_sizes(records, given);
  const table_replay replay(runs, options);

  table_score all;
  std::vector<double> fractions;
  for (std::int64_t i = 0; i < seeds; ++i) {
    const table_score one = replay.run(first_seed + static_cast<std::uint64_t>(i));
    const auto count = static_cast<double>(seeds);
    fractions.push_back(one.untuned_fraction);
    all = {all.untuned_fraction + one.untuned_fraction / count, all.untuned_p5 + one.untuned_p5 / count,
           all.stated_fraction + one.stated_fraction / count,   std::max(all.configs, one.configs),
           std::max(all.measurements, one.measurements),        std::max(all.compiled, one.compiled)};
  }
  const context& where = runs.front().front()->where;
  const auto number = [](std::uint64_t count) { return grouped(static_cast<std::int64_t>(count)); };
  given.answer(
      {{"untuned_fraction", all.untuned_fraction},
       {"untuned_p5", all.untuned_p5},
       {"stated_fraction", all.stated_fraction > 0 ? json(all.stated_fraction) : json()},
       {"configs", all.configs},
       {"measurements", all.measurements},
       {"compiled", all.compiled},
       {"sizes", replay.sizes()},
       {"seeds", seeds},
       {"fractions", fractions}},
      fmt::format("{} on {}: {} sizes and {} configs, replayed with a quarter of the sizes held out in turn:\n\n{}",
                  printable(where.kernel.text()), printable(where.device.name), number(replay.sizes()),
                  number(replay.configs()),
                  columns({{"share of the best speed at untuned sizes", fmt::format("{:.3f}", all.untuned_fraction)},
                           {"its 5th percentile", fmt::format("{:.3f}", all.untuned_p5)},
                           {"the share that the headers state",
                            all.stated_fraction > 0 ? fmt::format("{:.3f}", all.stated_fraction) : "none"},
                           {"configs in a table", number(all.configs)},
                           {"measurements for a table", number(all.measurements)},
                           {"variants compiled for it", number(all.compiled)}})));
  return exit_status::done;
}

}  // namespace warptune::detail
