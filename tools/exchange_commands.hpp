// warptune import and export: results to and from other tuners' files.
#pragma once

#include <warptune/tuner/replay_command.hpp>

#include "records_commands.hpp"

namespace warptune::detail {

inline command import_command() {
  return {"import",
          "FILE",
          "Read a Kernel Tuner cache, T4 or KTT results or CSV, gzipped too, into records",
          {{"output", "RECORDS", "The records to add to"},
           {"kernel", "NAME", "The kernel's name (default: from the file, or its name)"},
           {"device", "NAME", "The device's name (default: from the file, or its name)"},
           {"arch", "ARCH", "The device's architecture (default: from its name)"},
           {"size", "NAME=N,...", "The problem's sizes (default: from the file)"}},
          [](const arguments& given) {
            const std::string output = separate_output(given);
            const import_options options{
                given.text("kernel"), given.text("device"),
                given.has("arch") ? parse_target(given.text("arch")).limits.number : 0,
                decode_sizes(encode(parse_fields(joined(given.all("size"), ","), "--size")), "--size"), true};
            record_lines lines = existing_records(output);
            const std::size_t count = import_file(lines, given.files().front(), options);
            if (count == 0) refuse("{} holds no result", given.files().front());
            replace_file(output, lines.text());
            given.answer(
                {{"imported", count}},
                fmt::format("imported {} into {}\n", counted(static_cast<std::int64_t>(count), "result"), output));
            return exit_status::done;
          }};
}

inline std::string exported(const record_set& records, const run_filter& filter, const std::string& format) {
  const std::string name = replaced(replaced(lowered(format), "_", ""), "-", "");
  if (name != "csv" && name != "t4" && name != "kerneltuner")
    refuse("--format needs kernel-tuner, t4 or csv, not '{}'", format);
  if (name != "csv") {
    const run_results run = only_run(records, filter);
    if (run.front()->where.source == origin::simulated) refuse("these times are simulated, and only csv can say so");
    return name == "t4" ? write_t4(run) : write_kernel_tuner(run);
  }
  run_results all;
  for (const run_results& run : latest_runs(records, filter)) {
    const context& where = run.front()->where;
    if (!all.empty() && where.kernel != all.front()->where.kernel)
      refuse("there are several kernels; choose one with --kernel");
    all.insert(all.end(), run.begin(), run.end());
  }
  return write_csv(all);
}

inline command export_command() {
  return {"export", "RECORDS...", "Write records as a Kernel Tuner cache, T4 results or CSV",
          with_run_filter({{"format", "FORMAT", "kernel-tuner, t4 or csv"},
                           {"output", "FILE", "The file to write (default: standard output)"}}),
          [](const arguments& given) {
            const std::string format = given.required("format");
            const std::string text = exported(read_measurements(given.files()), read_run_filter(given), format);
            if (given.has("output")) {
              replace_file(separate_output(given), text);
              given.answer({{"output", given.text("output")}}, fmt::format("wrote {}\n", given.text("output")));
            } else {
              given.answer(!given.on("json")       ? json()
                           : text.starts_with('{') ? json::parse(text)
                                                   : json{{"csv", text}},
                           text);
            }
            return exit_status::done;
          }};
}

}  // namespace warptune::detail
