// A tuner's tune and validate commands.
#pragma once

#include <warptune/detail/cli/replay_command.hpp>
#include <warptune/detail/cli/summary.hpp>
#include <warptune/detail/cli/tuner_options.hpp>
#include <warptune/detail/cluster/mpi_ranks.hpp>

namespace warptune::detail {

inline command tune_command(const std::vector<named_strategy>& own) {
  return {
      "tune", "", "Measure what the records lack, confirm and validate the winners, and write the header",
      with_header_options(
          {{"records", "FILE", "Where results are kept and reused"},
           {"header", "FILE", "The header to write"},
           strategy_option,
           {"budget", "N", "Candidates for each problem, reused ones too"},
           measurements_option,
           variants_option,
           {"time", "TIME", "Time for the whole search, such as 90s or 5m"},
           {"seed", "N", "Seeds the search (default: 1)"},
           {"repeatable", "", "Keep compile times and the cache from changing the search, which slows it"},
           {"kernel", "NAME", "Tune only this kernel; may repeat"},
           key_option,
           {"size", "NAME=N,...", "Tune these values of a size instead, or the range LOW..HIGH[/MULTIPLE]; may repeat"},
           sizes_option,
           {"device", "N,...|all", "The devices, each with a worker of its own (default: 0; under MPI, all)"},
           {"shard", "I/N", "Search only part I of N, and confirm nothing (default: from a Slurm array)"},
           timeout_option,
           validation_time_option,
           {"worker-timeout", "TIME",
            "The least silence after which one of several workers counts as stuck (default: 2m)"},
           {"min-gain", "PERCENT", "How much faster a challenger must be (default: 2)"},
           {"min-occupancy", "PERCENT", "Prune candidates under this occupancy"},
           {"jobs", "N", "Compilers at once (default: the cores)"},
           compile_timeout_option,
           {"batch", "N", "The most configs asked for ahead of the device (default: what keeps the compilers busy)"},
           prior_option,
           {"no-transfer", "", "Take no prior from the records"},
           {"retry", "", "Measure the candidates that failed again, and reopen their faults"},
           {"remeasure", "", "Reuse no measurement"},
           {"confirm-only", "", "Search no further, and confirm the best of the records"},
           {"allow-no-device", "", "With no device, only write the header"},
           {"quiet", "", "Show no progress"},
           input_list_option,
           include_option}),
      [own](const arguments& given) {
        run_options options = read_run_options(given);
        options.search.own_strategies = own;
        options.shard = given.has("shard") ? parse_shard(given.text("shard")) : slurm_shard();
        const mpi_place place = launched_place();
        // Tasks that name their shards are independent, even if one srun started them all.
        const bool ranks = place.ranks > 1 && !(given.has("shard") && options.shard.count > 1);
        const run_report report =
            run_tuning(registered_kernels(), options,
                       ranks ? join_ranks(place, registered_kernels(), options) : std::vector<agent_link>{});
        given.answer(summary_json(report), summary_text(report, options));
        throw_failures(report.failures);
        return exit_status::done;
      }};
}

inline command validate_command() {
  return {
      "validate", "", "Check the header's configs at the sizes that they serve, and record the result",
      with_header_options({{"records", "FILE", "The records, to which the results are added"},
                           {"header", "FILE", "The header to write afterwards"},
                           {"kernel", "NAME", "Validate only this kernel; may repeat"},
                           key_option,
                           {"size", "NAME=N,...", "Count these values of a size as declared too; may repeat"},
                           sizes_option,
                           {"device", "N,...|all", "The devices (default: 0)"},
                           timeout_option,
                           validation_time_option,
                           {"jobs", "N", "Compilers at once (default: the cores)"},
                           {"retry", "", "Let configs with a recorded fault return, if they pass where they failed"},
                           {"quiet", "", "Show no progress"},
                           include_option}),
      [](const arguments& given) {
        run_options options = read_run_options(given);
        options.validate_only = true;
        if (!options.records.empty() && !file_exists(options.records))
          refuse("there is no record file {}", options.records);
        const run_report report = run_tuning(registered_kernels(), options);
        given.answer(validations_json(report), validations_text(report) + destinations_text(report, options));
        throw_failures(report.failures);
        if (report.validations.empty())
          throw error("the records give this device no config to validate; run 'tune' first",
                      exit_status::check_failed);
        return std::ranges::all_of(report.validations, &validation::ok) ? exit_status::done : exit_status::check_failed;
      }};
}

}  // namespace warptune::detail
