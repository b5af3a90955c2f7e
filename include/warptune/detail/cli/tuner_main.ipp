// The functions of <warptune/tune.hpp>.
#pragma once

#include <warptune/detail/cli/bench_command.hpp>
#include <warptune/detail/cli/compile_command.hpp>
#include <warptune/detail/cli/emit_command.hpp>
#include <warptune/detail/cli/plan_command.hpp>
#include <warptune/detail/cli/profile_command.hpp>
#include <warptune/detail/cli/tune_command.hpp>
#include <warptune/tune.hpp>

namespace warptune {

std::vector<tune_result> tune(const tune_options& options) {
  detail::run_options all;
  all.records = options.records;
  all.selection.kernels = options.kernels;
  all.selection.keys = detail::parse_keys(options.keys, "keys");
  all.devices.listed = {options.device};
  all.search = {options.strategy, options.budget, options.time_seconds,
                options.seed,     options.priors, options.strategies};
  all.search.measurements = options.measurements;
  all.header.header = options.header;
  all.quiet = options.quiet;
  all.selection.records = options.records;
  all.selection.quiet = options.quiet;
  std::vector<tune_result> results;
  const detail::run_report report = detail::run_tuning(detail::registered_kernels(), all);
  detail::throw_failures(report.failures);
  for (const detail::problem_report& each : report.problems) {
    const detail::contender& winner = each.result.contenders.front();
    results.push_back({each.result.where.kernel.name(), detail::fields_text(each.result.where.problem),
                       detail::fields_text(winner.config), each.result.baselines.front().time_ms, winner.time_ms,
                       winner.speedup.value, detail::fields_text(each.result.where.kernel.keys())});
  }
  for (const detail::learned_table& table : report.tables) {
    const auto listed = [&](const detail::problem_report& each) {
      return each.result.where.kernel == table.where.kernel;
    };
    if (std::ranges::any_of(report.problems, listed)) continue;
    for (const detail::table_member& each : table.members) {
      results.push_back({table.where.kernel.name(), detail::fields_text(detail::named_sizes(table.sizes, each.typical)),
                         detail::fields_text(each.at_typical.config), each.baseline.time_ms, each.at_typical.time_ms,
                         each.at_typical.speedup.value, detail::fields_text(table.where.kernel.keys())});
    }
  }
  return results;
}

int run(int argc, const char* const* argv, const std::vector<named_strategy>& strategies) {
  const std::vector<std::string> names = detail::kernel_names(detail::registered_kernels());
  return detail::run_program("Tunes " + detail::joined(names, ", ") + ".",
                             {detail::plan_command(), detail::compile_command(), detail::tune_command(strategies),
                              detail::validate_command(), detail::emit_command(), detail::accept_command(),
                              detail::bench_command(), detail::profile_command(), detail::replay_command(strategies)},
                             argc, argv);
}

}  // namespace warptune
