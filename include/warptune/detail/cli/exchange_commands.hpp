// warptune import and export: results to and from other tuners' files.
#pragma once

#include <warptune/detail/cli/records_commands.hpp>
#include <warptune/detail/cli/run_filter_options.hpp>
#include <warptune/detail/formats/kernel_tuner.hpp>
#include <warptune/detail/formats/t4.hpp>
#include <warptune/detail/formats/write_csv.hpp>
#include <warptune/detail/occupancy/targets.hpp>
#include <warptune/detail/report/exports.hpp>
#include <warptune/detail/table/write_vllm.hpp>

namespace warptune::detail {

inline command import_command() {
  return {"import",
          "FILE",
          "Read other tuners', benchmarks' and profilers' files into records",
          {{"output", "RECORDS", "The records to add to"},
           {"kernel", "NAME", "The kernel's name (default: from the file, or its name)"},
           {"device", "NAME", "The device's name (default: from the file, or its name)"},
           {"arch", "ARCH", "The device's architecture (default: from its name)"},
           {"size", "NAME=N,...", "The problem's sizes (default: from the file)"},
           {"commit", "TEXT", "The commit that a benchmark was taken at"}},
          [](const arguments& given) {
            const std::string output = separate_output(given);
            const import_options options{
                given.text("kernel"),
                given.text("device"),
                given.has("arch") ? parse_target(given.text("arch")).limits.number : 0,
                decode_sizes(encode(parse_fields(joined(given.all("size"), ","), "--size")), "--size"),
                true,
                "",
                given.text("commit")};
            record_lines lines;
            const std::size_t count = import_file(lines, given.files().front(), options);
            if (count == 0) refuse("{} holds no result", given.files().front());
            lines.merge_into(output);
            given.answer(
                {{"imported", count}},
                fmt::format("imported {} into {}\n", counted(static_cast<std::int64_t>(count), "result"), output));
            return exit_status::done;
          }};
}

inline std::string exported_results(const std::vector<std::string>& files, const run_filter& filter,
                                    const std::string& name) {
  record_set records = load_records(files);
  const run_filter meant = with_best_names(filter, records);
  std::vector<benchmark> results = current_results(std::move(records));
  std::erase_if(results, [&](const benchmark& each) { return !meant.passes(each.where); });
  if (results.empty()) refuse("no result matches");
  if (name == "prometheus") return write_prometheus(results);
  if (name == "table" || name == "markdown" || name == "resultscsv")
    return results_text(results, name == "resultscsv" ? table_format::csv : parse_table_format(name));
  return json_text(name == "bencher"           ? write_bencher(results)
                   : name == "googlebenchmark" ? write_google_benchmark(results)
                                               : write_action_benchmark(results),
                   2) +
         '\n';
}

inline const std::string export_formats =
    "kernel-tuner, t4, csv, vllm, sglang, prometheus, google-benchmark, bencher, github-action-benchmark, table, "
    "markdown or "
    "results-csv";

inline std::string exported(const std::vector<std::string>& files, const run_filter& filter,
                            const std::string& format) {
  const std::string name = replaced(replaced(lowered(format), "_", ""), "-", "");
  if (contains(" prometheus googlebenchmark bencher githubactionbenchmark table markdown resultscsv ",
               " " + name + " "))
    return exported_results(files, filter, name);
  if (name == "vllm" || name == "sglang") {
    const record_set records = load_records(files, {.for_header = true});
    return write_vllm(records, with_best_names(filter, records), joined(files, ", "));
  }
  if (name != "csv" && name != "t4" && name != "kerneltuner")
    refuse("--format needs {}, not '{}'", export_formats, format);
  const record_set records = load_records(files);
  if (name == "csv" && records.measurements.empty()) return exported_results(files, filter, "resultscsv");
  if (name != "csv") {
    const run_results run = only_run(records, filter);
    if (run.front()->where.source == origin::simulated) refuse("these times are simulated, and only csv can say so");
    return name == "t4" ? write_t4(run) : write_kernel_tuner(run);
  }
  run_results all;
  for (const run_results& run : latest_runs(records, filter)) {
    const context& where = run.front()->where;
    if (!all.empty() && where.kernel != all.front()->where.kernel &&
        !where.kernel.is_sibling_of(all.front()->where.kernel))
      refuse("there are several kernels; choose one with --kernel, or a family's members with --key");
    all.insert(all.end(), run.begin(), run.end());
  }
  return write_csv(all);
}

inline command export_command() {
  return {"export", "RECORDS...", "Write records for other tuners, or results for monitoring and benchmarking services",
          with_run_filter({{"format", "FORMAT", export_formats},
                           {"output", "FILE", "The file to write (default: standard output)"}}),
          [](const arguments& given) {
            const std::string format = given.required("format");
            const std::string text = exported(given.files(), read_run_filter(given), format);
            if (given.has("output")) {
              replace_output(separate_output(given), text);
              given.answer({{"output", given.text("output")}}, fmt::format("wrote {}\n", given.text("output")));
            } else {
              given.answer(!given.on("json")    ? json()
                           : json::accept(text) ? parse_json(text)
                                                : json{{contains(lowered(format), "csv") ? "csv" : "text", text}},
                           text);
            }
            return exit_status::done;
          }};
}

}  // namespace warptune::detail
