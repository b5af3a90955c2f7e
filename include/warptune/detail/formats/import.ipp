// The functions of import.hpp.
#pragma once

#include <memory_resource>
#include <unordered_map>
#include <unordered_set>

#include <warptune/detail/formats/csv.hpp>
#include <warptune/detail/formats/google_benchmark.hpp>
#include <warptune/detail/formats/import.hpp>
#include <warptune/detail/formats/kernel_tuner.hpp>
#include <warptune/detail/formats/ktt.hpp>
#include <warptune/detail/formats/nsight.hpp>
#include <warptune/detail/formats/nvbench.hpp>
#include <warptune/detail/formats/t4.hpp>
#include <warptune/detail/formats/vllm.hpp>
#include <warptune/detail/occupancy/targets.hpp>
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

inline record_set read_foreign(std::string_view given, const std::string& stem, const import_options& options,
                               reader_notes& notes) {
  const auto tuning = [](std::vector<measurement> all) { return record_set{{}, std::move(all), {}}; };
  const auto timing = [](std::vector<benchmark> all) { return record_set{{}, {}, {}, std::move(all)}; };
  if (is_nsight_csv(given)) return timing(nsight_csv(given).benchmarks(notes));
  if (!trimmed(given).starts_with('{')) return tuning(results_csv(given, notes).measurements());
  std::string text = without_python_numbers(given.substr(0, given.find_last_not_of(" \t\n") + 1));
  check_nesting(text);
  // The cache of an interrupted Kernel Tuner run lacks its last two braces.
  if (contains(text, "\"tune_params_keys\"") && !json::accept(text)) {
    const std::string closed = text.substr(0, text.size() - (text.ends_with(',') ? 1 : 0)) + "}}";
    if (json::accept(closed)) text = closed;
  }
  const json file = parse_json(text);
  try {
    if (file.contains("cache")) return tuning(read_kernel_tuner(file, notes));
    if (file.contains("results")) return tuning(read_t4(file, notes));
    if (file.contains("Results")) return tuning(read_ktt(file, notes));
    if (is_vllm_table(file)) return {{}, {}, read_vllm(file, stem, options.problem)};
    if (file.contains("benchmarks"))
      return timing(file.contains("devices") ? read_nvbench(file, notes) : read_google_benchmark(file, notes));
  } catch (const json::exception& failure) {
    refuse("{}", json_complaint(failure));
  }
  refuse(
      "this JSON is not warptune records, a Kernel Tuner cache (\"cache\"), T4 (\"results\"), KTT (\"Results\"), "
      "Google Benchmark or NVBench (\"benchmarks\"), or a table of vLLM or SGLang");
}

std::string stem_of(const std::string& file) {
  const fs::path name = fs::path(file).filename();
  return (lowered(name.extension().string()) == ".gz" ? name.stem() : name).stem().string();
}

/// Names that are missing come from the file's: KERNEL__DEVICE.csv, or else its whole stem for both.
template <class Record>
void complete(std::vector<Record>& all, const std::string& file, const import_options& options) {
  const std::string stem = options.stem.empty() || contains(stem_of(file), "__") ? stem_of(file) : options.stem;
  const std::size_t gap = stem.find("__");
  const auto choose = [](std::string& own, const std::string& given, const std::string& fallback) {
    own = !given.empty() ? given : !own.empty() ? own : fallback;
  };
  std::map<std::string, int> architectures;
  for (Record& each : all) {
    context& where = each.where;
    std::string kernel = where.kernel.name();
    choose(kernel, options.kernel, stem.substr(0, gap));
    if (kernel != where.kernel.name()) where.kernel = kernel_id(kernel, where.kernel.keys());
    choose(where.device.name, options.device, gap == std::string::npos ? stem : stem.substr(gap + 2));
    if (!architectures.contains(where.device.name))
      architectures[where.device.name] = find_card(where.device.name).value_or(card{}).arch;
    if (options.arch != 0 || where.device.arch == 0)
      where.device.arch = options.arch != 0 ? options.arch : architectures[where.device.name];
    if (!options.problem.empty() && !std::is_same_v<Record, decision>) where.problem = options.problem;
    if (where.source != origin::simulated) where.source = origin::imported;
  }
}

/// Imported results name no default config. The fastest stands in, as the fallback for devices that the table lacks.
inline kernel_schema imported_schema(const std::vector<const measurement*>& all) {
  kernel_schema schema = schema_of_configs(all);
  schema.kernel = all.front()->where.kernel;
  const auto time = [](const measurement* each) {
    return each->result.state == status::ok ? each->result.measured_ms.value_or(infinity) : infinity;
  };
  schema.default_config = (*std::min_element(all.begin(), all.end(), [&](const auto* a, const auto* b) {
                            return time(a) < time(b);
                          }))->config;
  for (const field& each : all.front()->where.problem) schema.sizes.push_back(each.name);
  return schema;
}

inline std::string parameter_names(const std::vector<parameter>& parameters) {
  std::string text;
  for (const parameter& each : parameters) text += (text.empty() ? "" : ", ") + each.name;
  return text;
}

inline bool holds_records(std::string_view text) {
  text = trimmed(text);
  const std::string_view first = text.substr(0, text.find('\n'));
  if (first.empty() || first.starts_with("<<<<<<<") || (first == text && is_cut_short(first))) return true;
  return starts_as_records(text);
}

/// Keeps the last result of each config, and adds each kernel's schema.
inline void settle_configs(record_set& records, const std::string& file, bool tells_parameters) {
  std::vector<measurement>& all = records.measurements;
  std::pmr::monotonic_buffer_resource memory;
  std::pmr::unordered_set<std::uint64_t> seen(all.size(), &memory);
  context run;
  std::uint64_t run_hash = 0;
  const auto repeats = [&](const measurement& each) {
    if (run_hash == 0 || !each.where.repeats(run)) run_hash = std::hash<std::string>{}((run = each.where).key());
    return !seen.insert(run_hash + fields_hash(each.config)).second;
  };
  const auto kept = std::remove_if(all.rbegin(), all.rend(), repeats).base();
  if (kept != all.begin())
    warn(fmt::format("{}: {} repeat a config; the last of each counts", file, counted(kept - all.begin(), "result")));
  all.erase(all.begin(), kept);
  std::map<kernel_id, std::vector<const measurement*>> kernels;
  for (auto each = all.rbegin(); each != all.rend(); ++each) kernels[each->where.kernel].push_back(&*each);
  std::deque<measurement> untimed;
  for (const decision& each : records.decisions)
    kernels[each.where.kernel].push_back(
        &untimed.emplace_back(measurement{each.where, each.contenders.front().config, {}, {}}));
  std::set<std::string> told;  // a family's members mostly have the same parameters
  for (const auto& [name, own] : kernels) {
    records.schemas.push_back(decode_schema(encode(imported_schema(own))));
    if (!tells_parameters) continue;
    const std::string line = fmt::format("{} has the parameters {}", name.name(), parameter_names(parameters_of(own)));
    if (told.insert(line).second) tell(printable(line) + "\n");
  }
}

/// Benchmarks of one file that share a name are different ones, and only their order tells them apart.
inline void number_namesakes(std::vector<benchmark>& all, reader_notes& notes) {
  std::unordered_map<std::string, int> seen;
  for (benchmark& each : all) {
    const int number = ++seen[each.where.key() + '\n' + each.subject];
    if (number == 1) continue;
    each.subject += fmt::format("{}#{}", each.subject.empty() ? "" : " ", number);
    notes.warnings.insert(fmt::format("benchmarks of {} share a name, so the later ones are numbered",
                                      printable(each.where.kernel.text())));
  }
}

inline record_set foreign_records(std::string_view text, const std::string& file, const import_options& options) try {
  reader_notes notes;
  record_set records = read_foreign(text, stem_of(file), options, notes);
  if (records.measurements.empty() && records.benchmarks.empty() && records.decisions.empty())
    refuse("it holds no result");
  complete(records.measurements, file, options);
  complete(records.benchmarks, file, options);
  complete(records.decisions, file, options);
  number_namesakes(records.benchmarks, notes);
  notes.unused.tell_of(file);
  if (!is_utf8(text)) notes.warnings.insert("it is not UTF-8, so letters outside ASCII may be lost; save it as UTF-8");
  for (const std::string& each : notes.warnings) warn(fmt::format("{}: {}", file, each));
  settle_configs(records, file, options.tells_parameters || notes.guessed_parameters);
  for (benchmark& each : records.benchmarks) {
    each.run = each.where.at.empty() ? stem_of(file) : each.where.at;
    if (!options.commit.empty()) each.commit = options.commit;
  }
  return records;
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
  for (const decision& each : records.decisions) lines.add(encode(each));
  struct stat status{};
  ::stat(file.c_str(), &status);
  for (benchmark& each : records.benchmarks) {
    // A history needs an order, and the file's own time gives one that importing it again does not change.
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
  if (!options.for_header && all.measurements.empty() && all.benchmarks.empty() && all.decisions.empty())
    refuse("{} holds no result", joined(files, ", "));
  return all;
}

}  // namespace warptune::detail
