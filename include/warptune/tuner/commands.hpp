// A tuner's command line.
#pragma once

#include <warptune/table/emit_command.hpp>
#include <warptune/tuner/summary.hpp>

namespace warptune::detail {

inline const option include_option = {
    "include", "HEADER", "What the header includes for the config's struct (default: found from the source)"};

inline settings read_settings(const arguments& given) {
  settings options;
  options.run = {given.text("records"),
                 given.text("header"),
                 given.text("strategy", "auto"),
                 static_cast<std::uint64_t>(given.count("budget", 0, 1)),
                 given.seconds("time"),
                 static_cast<std::uint64_t>(given.count("seed", 1)),
                 static_cast<int>(given.count("device", 0, 0, 1023)),
                 given.all("kernel"),
                 given.on("quiet")};
  options.wanted = {options.run.kernels, given.all("size"), given.text("include")};
  options.header = read_emit_options(given, options.run.header);
  options.timeout_seconds = given.seconds("timeout");
  options.least_gain = given.percent("min-gain", 2) / 100;
  options.remeasure = given.on("remeasure");
  options.allow_no_device = given.on("allow-no-device");
  return options;
}

inline command tune_command() {
  return {"tune", "", "Measure what the records lack, confirm the winners and write the header",
          with_header_options(
              {{"records", "FILE", "Where results are kept and reused"},
               {"header", "FILE", "The header to write"},
               {"strategy", "NAME", "auto, exhaustive or random (default: auto)"},
               {"budget", "N", "Candidates for each problem, reused ones too"},
               {"time", "TIME", "Time for the whole search, such as 90s or 5m"},
               {"seed", "N", "Repeats a search (default: 1)"},
               {"kernel", "NAME", "Tune only this kernel; may repeat"},
               {"size", "NAME=N,...", "Tune these values of a size instead; may repeat"},
               {"device", "N", "The CUDA device (default: 0)"},
               {"timeout", "TIME", "When one launch counts as hung (default: from the default config's time)"},
               {"min-gain", "PERCENT", "How much faster a challenger must be (default: 2)"},
               {"remeasure", "", "Reuse no measurement"},
               {"allow-no-device", "", "With no device, only write the header"},
               {"quiet", "", "Show no progress"},
               include_option}),
          [](const arguments& given) {
            const settings options = read_settings(given);
            const run_report report = engine(registered_kernels(), options).run();
            given.answer(summary_json(report), summary_text(report, options));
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
            if (given.has("records") && same_file(header, given.text("records")))
              refuse("--header and --records name the same file");
            const catalogue kernels(registered_kernels(), {{}, {}, given.text("include")});
            const record_store store(given.text("records"));
            report_header(given, header,
                          emit_header(store.records(), kernels.for_header(), read_emit_options(given, header)));
            return exit_status::done;
          }};
}

}  // namespace warptune::detail
