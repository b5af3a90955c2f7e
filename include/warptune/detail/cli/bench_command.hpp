// A tuner's bench and profile commands.
#pragma once

#include <warptune/detail/cli/report_options.hpp>
#include <warptune/detail/cli/tune_command.hpp>
#include <warptune/detail/engine/bench.hpp>
#include <warptune/detail/measure/device_lock.hpp>
#include <warptune/detail/process/commit.hpp>

#include <warptune/detail/engine/shipped.hpp>
#include <warptune/detail/measure/profile.hpp>

namespace warptune::detail {

/// Calls `visit(problem_state, configs)` for each selected problem. The configs are the default, the tuned, and the
/// named ones.
class problem_tour {
 public:
  using visitor = std::function<void(problem_state&, const std::vector<named_config>&)>;

  explicit problem_tour(const arguments& given)
      : options_(read_run_options(given)),
        kernels_(registered_kernels(), options_.selection),
        store_(options_.records),
        named_(given.all("config")) {
    options_.remeasure = true;
    if (given.has("records") && !file_exists(options_.records))
      warn(fmt::format("there is no file {} yet, so the tuned config is the default one", options_.records));
    check_pins(options_.header, kernels_.for_header());
    for (const std::string& each : named_) {
      const auto fits = [&](const kernel_entry& entry) {
        return entry.selected && entry.kernel.to_row(parse_fields(each, "--config"));
      };
      if (std::none_of(kernels_.kernels().begin(), kernels_.kernels().end(), fits))
        refuse("--config '{}' is in no kernel's space", printable(each));
    }
    commit_ = given.has("commit") ? given.text("commit") : commit_of(kernels_.kernels().front().kernel.source().file);
  }

  const std::string& commit() const { return commit_; }
  std::set<std::string>& notes() { return notes_; }

  std::size_t problems() const {
    std::size_t count = 0;
    for (const kernel_entry& each : kernels_.kernels()) count += each.selected ? each.problems.size() : 0;
    return count;
  }

  /// A kernel that fails a check is left for `failures`.
  void run(const visitor& visit) {
    if (options_.devices.several())
      refuse("this command takes one device; run it once for each, with the same --records");
    const std::vector<emitted_kernel> emitted = kernels_.for_header();
    for (std::size_t i = 0; i < emitted.size(); ++i) {
      const kernel_entry& entry = kernels_.kernels()[i];
      if (entry.selected)
        isolate_failure(entry.schema.kernel, failures_, [&] { visit_kernel(entry, emitted[i], visit); });
    }
    for (const std::string& each : notes_) warn(each);
  }

  const std::vector<kernel_failure>& failures() const { return failures_; }

 private:
  void visit_kernel(const kernel_entry& entry, const emitted_kernel& emitted, const visitor& visit) {
    const int ordinal = options_.devices.first();
    const device_info device = identify_device(opener_for(entry, options_, ordinal));
    device_lock lock(device);
    const device_turn turn(&lock);
    device_context on({options_, kernels_.build(), store_}, entry, device, ordinal);
    const kernel_table table = shipped_table(on, emitted);
    for (std::size_t index = 0; index < entry.problems.size(); ++index) {
      problem_state work(on, index);
      std::vector<named_config> configs = {{"default", entry.kernel.space().default_config},
                                           {"tuned", shipped_config(table, work, work.described(), notes_)}};
      for (const std::string& each : named_) {
        const std::optional<row> values = entry.kernel.to_row(parse_fields(each, "--config"));
        const auto same = [&](const named_config& other) { return other.values == values; };
        if (values && std::none_of(configs.begin() + 2, configs.end(), same))
          configs.push_back({fields_text(entry.kernel.to_fields(*values)), *values});
      }
      visit(work, configs);
    }
  }

  run_options options_;
  catalogue kernels_;
  record_store store_;
  std::vector<std::string> named_;
  std::string commit_;
  std::set<std::string> notes_;
  std::vector<kernel_failure> failures_;
};

inline std::vector<option> with_tour_options(std::vector<option> options) {
  options.insert(options.end(),
                 {{"kernel", "NAME", "Only this kernel; may repeat"},
                  {"size", "NAME=N,...", "These values of a size instead; may repeat"},
                  {"device", "N", "The device (default: 0)"},
                  {"commit", "TEXT", "What to call this version (default: from git)"},
                  {"pin", "[KERNEL:]NAME=VALUE,...", "As for the header: the config that counts as tuned"},
                  {"tolerance", "PERCENT", "As for the header (default: 2)"}});
  return options;
}

inline double read_peak(const arguments& given, const char* name, std::initializer_list<std::string_view> units,
                        const char* example) {
  const std::optional<double> rate = to_rate(given.text(name), units);
  if (given.has(name) && !(rate > 0))
    refuse("--{} needs a rate such as {}, not '{}'", name, example, printable(given.text(name)));
  return rate.value_or(0);
}

inline std::vector<benchmark> measure_benchmarks(const arguments& given, std::vector<kernel_failure>& failures) {
  const bench_limits limits{static_cast<std::size_t>(given.count("samples", 120, 1, 100'000)),
                            given.has("time") ? given.seconds("time") : 10,
                            static_cast<std::size_t>(given.count("processes", 3, 1, 100))};
  const double bandwidth = read_peak(given, "peak-bandwidth", {"b/s"}, "900GB/s");
  const double flops = read_peak(given, "peak-flops", {"flop/s", "flops"}, "312TFLOP/s");
  problem_tour tour(given);
  record_store output(given.text("output", given.text("records")));
  benchmark shared;
  shared.commit = tour.commit();
  shared.run = timestamp();
  std::map<std::string, device_peaks> peaks;
  std::vector<benchmark> all;
  tour.run([&](problem_state& work, const std::vector<named_config>& configs) {
    if (!given.on("quiet")) fmt::print(stderr, "benchmarking {}\n", printable(work.title()));
    problem_bench bench(work, limits);
    const std::string place = place_of(work.where());
    if (!peaks.contains(place)) peaks[place] = bench.device().peaks();
    shared.peaks = peaks[place];
    if (bandwidth > 0) shared.peaks.bytes_per_second = bandwidth;
    if (flops > 0) shared.peaks.flops_per_second = flops;
    for (const benchmark& each : bench.run(configs, shared)) {
      output.append(each);
      all.push_back(output.records().benchmarks.back());
      if (!each.throttled.empty()) tour.notes().insert("the device's clocks were throttled: " + each.throttled);
    }
    tour.notes().insert(bench.device().notes().begin(), bench.device().notes().end());
  });
  failures = tour.failures();
  if (all.empty()) throw_failures(failures);
  const std::size_t fresh = all.size();
  std::copy_if(output.records().benchmarks.begin(), output.records().benchmarks.end(), std::back_inserter(all),
               [](const benchmark& each) { return each.where.cache == profiled_mode; });
  attach_profiles(all);
  all.resize(fresh);
  return all;
}

inline exit_status run_bench(const arguments& given) {
  read_format(given);
  const gate_options gate = read_gate_options(given);
  std::vector<benchmark> before =
      given.has("baseline") ? current_results(load_results({given.text("baseline")})) : std::vector<benchmark>{};
  std::vector<kernel_failure> failures;
  std::vector<benchmark> results = measure_benchmarks(given, failures);
  set_calls(results, given.all("calls"));
  // The earlier results may be a whole team's. Those of other problems and devices were not to be measured now.
  std::set<std::string> measured;
  for (const benchmark& each : results) measured.insert(problem_key(without_flush(each.where)));
  std::erase_if(before,
                [&](const benchmark& each) { return !measured.contains(problem_key(without_flush(each.where))); });
  if (given.has("baseline") && before.empty())
    refuse("{} has no result for these problems on {}", given.text("baseline"),
           printable(place_of(results.front().where)));
  const std::vector<finding> findings =
      before.empty() ? check_results(results, gate) : comparison(before, results, gate).findings();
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
        if (format == table_format::csv && !findings.empty())
          fmt::print(stderr, "{}", findings_text(findings, table_format::table));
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
               format_option,
               budgets_option,
               {"baseline", "FILE", "Compare with the results in this file"},
               change_option,
               calls_option,
               {"samples", "N", "Samples of each result (default: 120)"},
               {"time", "TIME", "The device's time for one problem, after ten samples (default: 10s)"},
               {"processes", "N", "Fresh processes that share the samples (default: 3)"},
               {"cache", "cold|warm", "Whether caches are emptied before each launch (default: as in tuning)"},
               {"peak-bandwidth", "RATE", "The roof for memory, such as 900GB/s (default: the device's)"},
               {"peak-flops", "RATE",
                "The roof for compute, such as 312TFLOP/s (default: the device's, in single precision)"},
               {"timeout", "TIME", "When one launch counts as hung"},
               {"quiet", "", "Show no progress"}}),
          run_bench};
}

inline void profile_config(problem_state& work, const row& values) {
  if (const auto absent = work.on().variants.failure(values)) refuse("{}: {}", work.title(), absent->reason);
  const candidate chosen = work.on().variants.get(values);
  if (!valid_at(work.described(), chosen.config.data())) refuse("{}: valid() rules this config out", work.title());
  const outcome result = run_profiled(work.on().open, work.described(), chosen);
  if (result.state != status::ok)
    throw error(fmt::format("{}: {}: {}", work.title(), name_of(result.state), result.reason),
                exit_status::check_failed);
}

inline command profile_command() {
  return {
      "profile", "", "Launch one config once, for: ncu --profile-from-start off --csv",
      with_tour_options({{"records", "FILE", "The records that hold the winners"},
                         {"config", "NAME=VALUE,...", "The config (default: the tuned one)"}}),
      [](const arguments& given) {
        problem_tour tour(given);
        if (tour.problems() != 1 || given.all("config").size() > 1)
          refuse("profile runs one config at one problem, and there are {}; choose with --kernel and --size",
                 counted(static_cast<std::int64_t>(tour.problems()), "problem"));
        tour.run([&](problem_state& work, const std::vector<named_config>& configs) {
          profile_config(work, configs.back().values);
          benchmark launched = as_result(
              {work.where(), work.kernel().to_fields(configs.back().values), failed(status::unstable, "profiled"), {}},
              "");
          launched.commit = tour.commit();
          given.answer(encode(launched), fmt::format("{}{}\n", profile_marker, json_text(encode(launched))));
        });
        throw_failures(tour.failures());
        return exit_status::done;
      }};
}

}  // namespace warptune::detail
