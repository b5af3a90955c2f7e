// The commands that work on record files alone: emit and merge.
#pragma once

#include <warptune/detail/cli/header_options.hpp>
#include <warptune/detail/formats/import.hpp>
#include <warptune/detail/records/record_lines.hpp>

namespace warptune::detail {

/// The --output file, which must not be one of the inputs.
inline std::string separate_output(const arguments& given) {
  std::string output = given.required("output");
  for (const std::string& each : given.files()) {
    if (same_file(each, output)) refuse("--output would overwrite the input {}", each);
  }
  return output;
}

inline command emit_from_records_command() {
  return {"emit", "RECORDS...", "Write one header from the records of any number of devices",
          with_header_options({{"output", "HEADER", "The header to write"}}), [](const arguments& given) {
            const std::string header = separate_output(given);
            const record_set records = load_records(given.files(), {.for_header = true});
            std::vector<emitted_kernel> kernels;
            for (kernel_schema& each : current_schemas(records)) kernels.push_back({std::move(each), {}});
            if (kernels.empty()) refuse("{}: no schema record describes a kernel", joined(given.files(), ", "));
            report_header(given, header, emit_header(records, kernels, read_emit_options(given, header)));
            return exit_status::done;
          }};
}

inline command merge_command() {
  return {"merge",
          "RECORDS...",
          "Join record files; any order gives the same bytes",
          {{"output", "FILE", "The file to write; records that it already holds are kept"}},
          [](const arguments& given) {
            const std::string output = given.required("output");
            record_lines lines;
            for (const std::string& each : given.files()) import_file(lines, each);
            lines.merge_into(output);
            given.answer({{"records", lines.size()}}, fmt::format("{} records in {}\n", lines.size(), output));
            return exit_status::done;
          }};
}

}  // namespace warptune::detail
