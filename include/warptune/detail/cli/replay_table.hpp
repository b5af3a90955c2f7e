// `replay --table`: judges a table at the sizes that it was not made from.
#pragma once

#include <warptune/detail/cli/header_options.hpp>
#include <warptune/detail/cli/run_filter_options.hpp>
#include <warptune/detail/cli/table_budget_options.hpp>
#include <warptune/detail/engine/table_replay.hpp>
#include <warptune/detail/formats/import.hpp>

namespace warptune::detail {

/// The runs of one kernel or family on one device.
inline std::vector<run_results> runs_at_all_sizes(const record_set& records, const arguments& given) try {
  std::vector<run_results> runs = latest_runs(records, read_run_filter(given));
  const auto without_sizes = [](const run_results& run) {
    context where = run.front()->where;
    for (field& each : where.problem) each.value = {};
    return std::tuple(where.kernel.name(), where.device.name, where.how.cache, where.source, fields_key(where.problem));
  };
  if (std::ranges::count(runs, without_sizes(runs.front()), without_sizes) != std::ssize(runs))
    refuse("there are several kernels, devices or cache modes; choose one with --kernel, --device or --cache");
  return runs;
} catch (const error& failure) {
  refuse("{}: {}", given.files().front(), failure.what());
}

/// --heuristic is one config, or a file of results whose table gives the configs.
inline replayed_heuristic read_heuristic(const arguments& given) {
  const std::string text = given.text("heuristic");
  if (text.empty()) return {};
  if (contains(text, "=") && !file_exists(text)) {
    return [config = parse_fields(text, "--heuristic")](const context&) {
      return [config](const size_row&) { return config; };
    };
  }
  return [text,
          records = std::make_shared<record_set>(load_records({text}, {.for_header = true}))](const context& member) {
    std::vector<kernel_schema> schemas = current_schemas(*records);
    std::erase_if(schemas, [&](const kernel_schema& each) {
      return each.kernel != kernel_id(each.kernel.name(), member.kernel.keys());
    });
    if (schemas.size() > 1)
      std::erase_if(schemas, [&](const kernel_schema& each) { return each.kernel != member.kernel; });
    if (schemas.empty() || !std::ranges::equal(schemas.front().sizes, member.problem, {}, {}, &field::name))
      refuse("{} has no table of {} with its sizes", text, printable(member.kernel.text()));
    emit_options options;
    options.table.allow_simulated = true;
    return [table = table_for(*records, {schemas.front(), {}}, options), device = member.device](
               const size_row& sizes) { return table.configs[look_up(table, device, sizes).config].values; };
  };
}

inline json score_json(const table_score& score) {
  json made = {{"untuned_fraction", score.untuned_fraction},
               {"untuned_p5", score.untuned_p5},
               {"stated_fraction", score.stated_fraction > 0 ? json(score.stated_fraction) : json()},
               {"configs", score.configs},
               {"measurements", score.measurements},
               {"compiled", score.compiled}};
  if (score.heuristic_fraction > 0)
    made.update({{"heuristic_fraction", score.heuristic_fraction}, {"worst_speedup", score.worst_speedup}});
  return made;
}

inline std::string score_text(const table_score& score) {
  const auto number = [](std::uint64_t count) { return grouped(static_cast<std::int64_t>(count)); };
  const auto share = [](double value) { return value > 0 ? fmt::format("{:.3f}", value) : "none"; };
  std::vector<std::vector<std::string>> rows = {
      {"share of the best speed at untuned sizes", share(score.untuned_fraction)},
      {"its 5th percentile", share(score.untuned_p5)},
      {"the share that the headers state", share(score.stated_fraction)},
      {"configs in a table", number(score.configs)},
      {"measurements for a table", number(score.measurements)},
      {"variants compiled for it", number(score.compiled)}};
  if (score.heuristic_fraction > 0) {
    rows.push_back({"the heuristic's share", share(score.heuristic_fraction)});
    rows.push_back({"the worst speed-up over it", share(score.worst_speedup)});
  }
  return columns(rows);
}

inline exit_status run_table_replay(const arguments& given, const std::vector<named_strategy>& own) {
  for (const char* other : {"budget", "batch", "compile-seconds", "jobs", "devices", "time", "prior"}) {
    if (given.has(other))
      refuse("--{} does not go with --table, whose limits are --measurements and --variants", other);
  }
  if (given.has("heuristic") && given.has("headers"))
    refuse("--headers does not go with --heuristic, since a header has to call the heuristic's function");
  if (given.has("variants") && !given.has("measurements")) refuse("--variants needs --measurements");
  table_replay_options options{{.strategy = given.text("strategy", "auto"), .own = own},
                               {},
                               {0.02, "", true, read_max_configs(given)},
                               given.text("headers"),
                               read_heuristic(given)};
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
    all.untuned_fraction += one.untuned_fraction / count;
    all.untuned_p5 += one.untuned_p5 / count;
    all.stated_fraction += one.stated_fraction / count;
    all.heuristic_fraction = one.heuristic_fraction;
    all.worst_speedup = std::min(all.worst_speedup, one.worst_speedup);
    all.configs = std::max(all.configs, one.configs);
    all.measurements = std::max(all.measurements, one.measurements);
    all.compiled = std::max(all.compiled, one.compiled);
  }
  json answer = score_json(all);
  answer.update({{"members", replay.members()}, {"sizes", replay.sizes()}, {"seeds", seeds}, {"fractions", fractions}});
  const context& where = runs.front().front()->where;
  const std::string subject =
      where.kernel.is_member()
          ? fmt::format("{}, {}", where.kernel.name(), counted(static_cast<std::int64_t>(replay.members()), "member"))
          : where.kernel.name();
  given.answer(
      answer,
      fmt::format("{} on {}: {} sizes and {} configs, replayed with a quarter of the sizes held out in turn:\n\n{}",
                  printable(subject), printable(where.device.name), grouped(static_cast<std::int64_t>(replay.sizes())),
                  grouped(static_cast<std::int64_t>(replay.configs())), score_text(all)));
  return exit_status::done;
}

}  // namespace warptune::detail
