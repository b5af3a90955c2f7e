// The functions of import.hpp.
#pragma once

#include <warptune/detail/formats/csv.hpp>
#include <warptune/detail/formats/google_benchmark.hpp>
#include <warptune/detail/formats/import.hpp>
#include <warptune/detail/formats/imported_records.hpp>
#include <warptune/detail/formats/kernel_tuner.hpp>
#include <warptune/detail/formats/ktt.hpp>
#include <warptune/detail/formats/nsight.hpp>
#include <warptune/detail/formats/nvbench.hpp>
#include <warptune/detail/formats/recognise.hpp>
#include <warptune/detail/formats/t4.hpp>
#include <warptune/detail/formats/vllm.hpp>
#include <warptune/detail/records/record_lines.hpp>
#include <warptune/detail/support/clock.hpp>
#include <warptune/detail/support/gzip.hpp>

namespace warptune::detail {

/// What Python's json module writes and JSON lacks, NaN and Infinity, become null.
inline std::string without_python_numbers(std::string_view text) {
  std::string plain;
  plain.reserve(text.size());
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view rest = text.substr(at);
    const std::size_t special = quoted                          ? 0
                                : rest.starts_with("NaN")       ? 3
                                : rest.starts_with("Infinity")  ? 8
                                : rest.starts_with("-Infinity") ? 9
                                                                : 0;
    const std::size_t length = special > 0 ? special : quoted && rest[0] == '\\' ? 2 : 1;
    plain += special > 0 ? "null" : rest.substr(0, length);
    quoted = quoted != (rest[0] == '"');
    at += length - 1;
  }
  return plain;
}

/// Another tool's file, before its results are read.
struct foreign_file {
  std::string_view text;
  json parsed;  // null unless it is JSON
  file_format format = file_format::csv;
};

inline foreign_file recognised(std::string_view given) {
  // A profile may start with anything that the program has printed.
  if (!trimmed(given).starts_with('{') || find_nsight_header(given))
    return {.text = given, .parsed = nullptr, .format = format_of_table(given)};
  std::string text = without_python_numbers(given.substr(0, given.find_last_not_of(" \t\n") + 1));
  check_nesting(text);
  // The cache of an interrupted Kernel Tuner run lacks its last two braces.
  if (contains(text, "\"tune_params_keys\"") && !json::accept(text)) {
    const std::string closed = text.substr(0, text.size() - (text.ends_with(',') ? 1 : 0)) + "}}";
    if (json::accept(closed)) text = closed;
  }
  json parsed = parse_json(text);
  const file_format format = format_of_json(parsed);
  if (format == file_format::vllm && !given.starts_with(text))
    refuse("this table of vLLM or SGLang holds NaN or Infinity, which is no value for a parameter");
  return {.text = given, .parsed = std::move(parsed), .format = format};
}

inline record_set read_foreign(const foreign_file& file, const std::string& stem, const import_options& options,
                               reader_notes& notes) try {
  record_set records;
  switch (file.format) {
    case file_format::kernel_tuner: records.measurements = read_kernel_tuner(file.parsed, notes); break;
    case file_format::t4: records.measurements = read_t4(file.parsed, notes); break;
    case file_format::ktt: records.measurements = read_ktt(file.parsed, notes); break;
    case file_format::csv: records.measurements = results_csv(file.text, notes).measurements(); break;
    case file_format::vllm: records.decisions = read_vllm(file.parsed, stem, options.problem, notes); break;
    case file_format::google_benchmark: records.benchmarks = read_google_benchmark(file.parsed, notes); break;
    case file_format::nvbench: records.benchmarks = read_nvbench(file.parsed, notes); break;
    case file_format::nsight_compute: records.benchmarks = nsight_csv(file.text).benchmarks(notes); break;
    case file_format::nsight_systems: records.benchmarks = nsys_summary(file.text, notes).benchmarks(); break;
  }
  if (records.empty()) refuse("it holds no result");
  return records;
} catch (const json::exception& failure) {
  refuse("{}", json_complaint(failure));
}

std::string stem_of(const std::string& file) {
  const fs::path name = fs::path(file).filename();
  return (lowered(name.extension().string()) == ".gz" ? name.stem() : name).stem().string();
}

inline bool holds_records(std::string_view text) {
  text = trimmed(text);
  const std::string_view first = text.substr(0, text.find('\n'));
  if (first.empty() || first.starts_with("<<<<<<<") || (first == text && is_cut_short(first))) return true;
  return starts_as_records(text);
}

inline record_set records_of(const foreign_file& content, const std::string& file, const import_options& options) try {
  reader_notes notes;
  record_set records = read_foreign(content, stem_of(file), options, notes);
  complete(records.measurements, file, options, notes);
  complete(records.benchmarks, file, options, notes);
  complete(records.decisions, file, options, notes);
  drop_repeats(records.measurements, notes);
  number_namesakes(records.benchmarks, notes);
  for (benchmark& each : records.benchmarks) {
    each.run = each.where.at.empty() ? stem_of(file) : each.where.at;
    if (!options.commit.empty()) each.commit = options.commit;
  }
  if (!is_utf8(content.text))
    notes.warnings.insert("it is not UTF-8, so letters outside ASCII may be lost; save it as UTF-8");

  tell(fmt::format("{}: read as {}\n", file, name_of(content.format)));
  for (const std::string& each : notes.warnings) warn(fmt::format("{}: {}", file, each));
  notes.unused.tell_of(file);
  add_schemas(records, options.tells_parameters || notes.guessed_parameters);
  return records;
} catch (const error& failure) {
  refuse("{} (it was read as {})", failure.what(), name_of(content.format));
}

inline record_set foreign_records(std::string_view text, const std::string& file, const import_options& options) try {
  return records_of(recognised(text), file, options);
} catch (const error& failure) {
  if (!is_utf8(text))
    refuse("{}: {}. The file is not UTF-8: if it is in Latin-1 or another encoding, save it as UTF-8", file,
           failure.what());
  refuse("{}: {}", file, failure.what());
}

std::size_t import_file(record_lines& lines, const std::string& file, const import_options& options) {
  const std::string text = read_input(file);
  if (holds_records(text)) {
    const std::size_t before = lines.results();
    lines.add_text(text, file);
    return lines.results() - before;
  }
  record_set records = foreign_records(text, file, options);
  for (const kernel_schema& each : records.schemas) lines.add(encode(each));
  for (const measurement& each : records.measurements) lines.add(encode(each));
  // Tables and benchmarks need an order, and the file's own time gives one that importing it again does not change.
  struct stat status{};
  ::stat(file.c_str(), &status);
  for (decision& each : records.decisions) {
    each.where.at = timestamp(status.st_mtim);
    lines.add(encode(each));
  }
  for (benchmark& each : records.benchmarks) {
    if (each.where.at.empty()) each.run = each.where.at = timestamp(status.st_mtim);
    lines.add(encode(each));
  }
  return records.measurements.size() + records.benchmarks.size() + records.decisions.size();
}

record_set load_records(const std::vector<std::string>& files, const import_options& options) {
  record_collector collected(options.for_header ? tie_order::by_text : tie_order::as_read);
  std::multimap<std::string, std::string> foreign;  // in the order of their text, which that of the files cannot change
  for (const std::string& file : files) {
    std::string text = options.content ? std::string(*options.content) : read_input(file);
    if (holds_records(text)) {
      collected.add_text(std::move(text), file);
    } else if (options.for_header) {
      foreign.emplace(std::move(text), file);
    } else {
      collected.add(foreign_records(text, file, options));
    }
  }
  for (const auto& [text, file] : foreign) {
    record_set records = foreign_records(text, file, options);
    for (const kernel_schema& each : std::exchange(records.schemas, {}))
      collected.add_text(json_text(encode(each)), file);
    collected.add(std::move(records));
  }
  record_set all = std::move(collected).records();
  drop_replaced_vllm_tables(all.decisions);
  join_imported_schemas(all.schemas, options.for_header);
  if (!options.for_header && all.measurements.empty() && all.benchmarks.empty() && all.decisions.empty())
    refuse("{} holds no result", joined(files, ", "));
  return all;
}

}  // namespace warptune::detail
