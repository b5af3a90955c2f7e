// A tuner's command line.
#pragma once

#include <warptune/detail/cli/header_options.hpp>
#include <warptune/detail/cli/replay_command.hpp>
#include <warptune/detail/cli/summary.hpp>
#include <warptune/detail/cluster/mpi_ranks.hpp>

namespace warptune::detail {

inline device_choice read_devices(const arguments& given) {
  device_choice chosen;
  for (const std::string& list : given.all("device")) {
    for (const std::string_view each : split(list, ',')) {
      const std::optional<int> ordinal = to_number<int>(each);
      if (lowered(trimmed(each)) == "all") return {{}, true};
      if (!ordinal || *ordinal < 0 || *ordinal > 1023)
        refuse("--device needs a number, a list such as 0,1, or all; not '{}'", printable(list));
      if (std::ranges::count(chosen.listed, *ordinal) == 0) chosen.listed.push_back(*ordinal);
    }
  }
  return chosen;
}

inline run_options read_run_options(const arguments& given) {
  run_options options;
  options.devices = read_devices(given);
  options.records = given.text("records");
  options.selection = {given.all("kernel"), given.all("size"), given.text("include")};
  options.search = {.strategy = given.text("strategy", "auto"),
                    .budget = static_cast<std::uint64_t>(given.count("budget", 0, 1)),
                    .time_seconds = given.seconds("time"),
                    .seed = static_cast<std::uint64_t>(given.count("seed", 1)),
                    .priors = given.all("prior"),
                    .batch = static_cast<std::size_t>(given.count("batch", 0, 1, 100'000)),
                    .transfer = !given.on("no-transfer")};
  options.header = read_emit_options(given, given.text("header"));
  options.timeout_seconds = given.seconds("timeout");
  options.least_gain = given.percent("min-gain", 2) / 100;
  options.least_occupancy = given.percent("min-occupancy", 0);
  options.jobs = static_cast<std::size_t>(given.count("jobs", 0, 1, 1024));
  options.quiet = given.on("quiet");
  options.retry = given.on("retry");
  options.remeasure = given.on("remeasure");
  options.confirm_only = given.on("confirm-only");
  options.allow_no_device = given.on("allow-no-device");
  return options;
}

inline command tune_command(const std::vector<named_strategy>& own) {
  return {"tune", "", "Measure what the records lack, confirm the winners and write the header",
          with_header_options(
              {{"records", "FILE", "Where results are kept and reused"},
               {"header", "FILE", "The header to write"},
               strategy_option,
               {"budget", "N", "Candidates for each problem, reused ones too"},
               {"time", "TIME", "Time for the whole search, such as 90s or 5m"},
               {"seed", "N", "Repeats a search (default: 1)"},
               {"kernel", "NAME", "Tune only this kernel; may repeat"},
               {"size", "NAME=N,...", "Tune these values of a size instead; may repeat"},
               {"device", "N,...|all", "The devices, each with a worker of its own (default: 0; under MPI, all)"},
               {"shard", "I/N", "Search only part I of N, and confirm nothing (default: from a Slurm array)"},
               {"timeout", "TIME", "When one launch counts as hung (default: from the default config's time)"},
               {"min-gain", "PERCENT", "How much faster a challenger must be (default: 2)"},
               {"min-occupancy", "PERCENT", "Prune candidates under this occupancy"},
               {"jobs", "N", "Compilers at once (default: the cores)"},
               {"batch", "N", "Configs asked for ahead of the device (default: 8, or 64 for each compiler in a sweep)"},
               prior_option,
               {"no-transfer", "", "Take no prior from the records"},
               {"retry", "", "Measure the candidates that failed again"},
               {"remeasure", "", "Reuse no measurement"},
               {"confirm-only", "", "Search no further, and confirm the best of the records"},
               {"allow-no-device", "", "With no device, only write the header"},
               {"quiet", "", "Show no progress"},
               include_option}),
          [own](const arguments& given) {
            run_options options = read_run_options(given);
            options.search.own_strategies = own;
            options.shard = given.has("shard") ? parse_shard(given.text("shard")) : slurm_shard();
            const mpi_place place = launched_place();
            // Tasks that name their shards are independent, even if one srun started them all.
            const bool ranks = place.ranks > 1 && !(given.has("shard") && options.shard.count > 1);
            const run_report report =
                engine(registered_kernels(), options,
                       ranks ? join_ranks(place, registered_kernels(), options) : std::vector<agent_link>{})
                    .run();
            given.answer(summary_json(report), summary_text(report, options));
            throw_failures(report.failures);
            return exit_status::done;
          }};
}

inline command emit_command() {
  return {"emit", "", "Write the header from the records, and measure nothing",
          with_header_options({{"records", "FILE", "The records; a missing file gives the default config"},
                               {"header", "FILE", "The header to write"},
                               include_option}),
          [](const arguments& given) {
            const std::string header = given.required("header");

            const catalogue kernels(registered_kernels(), {{}, {}, given.text("include")});
            std::error_code ignored;
            const record_set records = fs::exists(given.text("records"), ignored)
                                           ? read_result_files({given.text("records")}).records()
                                           : record_set{};
            report_header(given, header, emit_header(records, kernels, read_emit_options(given, header)));
            return exit_status::done;
          }};
}

}  // namespace warptune::detail
