// A tuner's bench command.
#pragma once

#include <warptune/detail/cli/bench_fresh.hpp>
#include <warptune/detail/cli/report_options.hpp>
#include <warptune/detail/cli/tuner_options.hpp>
#include <warptune/detail/engine/problem_runner.hpp>

namespace warptune::detail {

inline double read_peak(const arguments& given, const char* name, std::initializer_list<std::string_view> units,
                        const char* example) {
  const std::optional<double> rate = to_rate(given.text(name), units);
  if (given.has(name) && !(rate > 0))
    refuse("--{} needs a rate such as {}, not '{}'", name, example, printable(given.text(name)));
  return rate.value_or(0);
}

/// A fresh size times a dozen configs, and only their order matters, so it takes fewer samples.
inline bench_limits read_bench_limits(const arguments& given) {
  const bool fresh = given.has("fresh");
  return {static_cast<std::size_t>(given.count("samples", fresh ? 30 : 120, 1, 100'000)),
          given.has("time") ? given.seconds("time") : 10,
          static_cast<std::size_t>(given.count("processes", fresh ? 1 : 5, 1, 100)), !fresh};
}

inline std::vector<benchmark> measure_benchmarks(const arguments& given, std::vector<kernel_failure>& failures) {
  const bench_limits limits = read_bench_limits(given);
  const double bandwidth = read_peak(given, "peak-bandwidth", {"b/s"}, "900GB/s");
  const double flops = read_peak(given, "peak-flops", {"flop/s", "flops"}, "312TFLOP/s");
  problem_runner runner(read_run_options(given), given.all("config"));
  record_store output(given.text("output", given.text("records")));
  benchmark shared;
  shared.commit = read_commit(given, runner.source_file());
  shared.run = timestamp();
  std::map<std::string, device_peaks> peaks;
  std::vector<benchmark> all;
  runner.run([&](problem_state& work, const std::vector<named_config>& configs) {
    if (!given.on("quiet")) tell(fmt::format("benchmarking {}\n", printable(work.title())));
    problem_bench bench(work, limits);
    const std::string place = place_of(work.where());
    if (!peaks.contains(place)) peaks[place] = bench.peaks();
    shared.peaks = peaks[place];
    if (bandwidth > 0) shared.peaks.bytes_per_second = bandwidth;
    if (flops > 0) shared.peaks.flops_per_second = flops;
    for (const benchmark& each : bench.run(configs, shared)) {
      output.append(each);
      all.push_back(output.records().benchmarks.back());
      if (!each.throttled.empty()) runner.notes().insert("the device's clocks were throttled: " + each.throttled);
    }
    for (const std::string& note : bench.notes()) runner.notes().insert(note);
  });
  failures = runner.failures();
  if (all.empty()) throw_failures(failures);
  const std::size_t fresh = all.size();
  std::copy_if(output.records().benchmarks.begin(), output.records().benchmarks.end(), std::back_inserter(all),
               [](const benchmark& each) { return each.where.how.cache == profiled_mode; });
  attach_profiles(all);
  all.resize(fresh);
  return all;
}

inline exit_status run_bench(const arguments& given) {
  if (given.has("fresh")) return run_fresh_bench(given, read_bench_limits(given));
  read_format(given);
  const gate_options gate = read_gate_options(given);
  const std::string earlier = given.text("against");
  const bool compares = given.has("against");
  std::vector<benchmark> before = compares ? current_results(load_records({earlier})) : std::vector<benchmark>{};
  std::vector<kernel_failure> failures;
  std::vector<benchmark> results = measure_benchmarks(given, failures);
  set_calls(results, given.all("calls"));
  // The earlier results may be a whole team's. Those of other problems and devices were not to be measured now.
  std::set<std::string> measured;
  for (const benchmark& each : results) measured.insert(problem_identity(without_flush(each.where)));
  std::erase_if(before,
                [&](const benchmark& each) { return !measured.contains(problem_identity(without_flush(each.where))); });
  if (compares && before.empty())
    refuse("{} has no result for these problems on {}", earlier, printable(place_of(results.front().where)));
  const std::vector<finding> findings =
      before.empty() ? check_results(results, gate) : compare_results(before, results, gate);
  const std::vector<hotspot> spots = hotspots_of(results);
  answer_in(
      given,
      [&] {
        return json{{"results", results_json(results)},
                    {"hotspots", hotspots_json(spots)},
                    {"checks", findings_json(findings)}};
      },
      [&](table_format format) {
        std::string text = results_text(results, format);
        if (format == table_format::csv && !findings.empty()) tell(findings_text(findings, table_format::table));
        if (format != table_format::csv && spots.size() > 1) text += "\n" + hotspots_text(spots, format);
        if (format != table_format::csv && !findings.empty()) text += "\n" + findings_text(findings, format);
        return text;
      });
  throw_failures(failures);
  return status_of(findings);
}

inline command bench_command() {
  return {"bench", "", "Measure the tuned config beside the baselines, and hold it to budgets",
          with_tour_options(
              {{"records", "FILE", "The records that hold the winners; the results are added to them"},
               {"output", "FILE", "Add the results to these records instead"},
               {"config", "NAME=VALUE,...", "Also measure this config; may repeat"},
               {"fresh", "N", "Check the table at N sizes that were never tuned, and record nothing"},
               format_option,
               budgets_option,
               {"against", "FILE", "Compare with the earlier run in this file"},
               change_option,
               calls_option,
               {"samples", "N", "Samples of each result (default: 120, and 30 with --fresh)"},
               {"time", "TIME", "The device's time for one problem, after ten samples (default: 10s)"},
               {"processes", "N", "Fresh processes that share the samples (default: 5, and 1 with --fresh)"},
               {"cache", "cold|warm", "Whether caches are emptied before each launch (default: as in tuning)"},
               {"peak-bandwidth", "RATE", "The roof for memory, such as 900GB/s (default: the device's)"},
               {"peak-flops", "RATE",
                "The roof for compute, such as 312TFLOP/s (default: the device's, in single precision)"},
               {"timeout", "TIME", "When one launch counts as hung"},
               {"quiet", "", "Show no progress"}}),
          run_bench};
}

}  // namespace warptune::detail
