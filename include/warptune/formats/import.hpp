// Reads any file of results, whichever tool wrote it, as records.
#pragma once

#include <warptune/formats/csv.hpp>
#include <warptune/formats/kernel_tuner.hpp>
#include <warptune/formats/ktt.hpp>
#include <warptune/formats/t4.hpp>
#include <warptune/occupancy/targets.hpp>
#include <warptune/records/read.hpp>
#include <warptune/support/gzip.hpp>

namespace warptune::detail {

/// Each replaces what the file says, unless it is empty.
struct import_options {
  std::string kernel;
  std::string device;
  int arch = 0;
  fields problem;
  bool tells_parameters = false;  // a column of measurements that passed for one should not go unseen
};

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

inline std::vector<measurement> read_foreign(std::string_view given) {
  if (!trimmed(given).starts_with('{')) return results_csv(given).measurements();
  std::string text = without_python_numbers(given.substr(0, given.find_last_not_of(" \t\n") + 1));
  check_nesting(text);
  // The cache of an interrupted Kernel Tuner run lacks its last two braces.
  if (contains(text, "\"tune_params_keys\"") && !json::accept(text)) {
    const std::string closed = text.substr(0, text.size() - (text.ends_with(',') ? 1 : 0)) + "}}";
    if (json::accept(closed)) text = closed;
  }
  const json file = parse_json(text);
  try {
    if (file.contains("cache")) return read_kernel_tuner(file);
    if (file.contains("results")) return read_t4(file);
    if (file.contains("Results")) return read_ktt(file);
  } catch (const json::exception& failure) {
    refuse("{}", json_complaint(failure));
  }
  refuse("this JSON is not warptune records, a Kernel Tuner cache (\"cache\"), T4 (\"results\") or KTT (\"Results\")");
}

/// Names that are missing come from the file's: KERNEL__DEVICE.csv, or else its whole stem for both.
inline void complete(std::vector<measurement>& all, const std::string& file, const import_options& options) {
  fs::path name = fs::path(file).filename();
  if (lowered(name.extension().string()) == ".gz") name = name.stem();
  const std::string stem = name.stem().string();
  const std::size_t gap = stem.find("__");
  const auto choose = [](std::string& own, const std::string& given, const std::string& fallback) {
    own = !given.empty() ? given : !own.empty() ? own : fallback;
  };
  std::map<std::string, int> architectures;
  for (measurement& each : all) {
    context& where = each.where;
    choose(where.kernel, options.kernel, stem.substr(0, gap));
    choose(where.device.name, options.device, gap == std::string::npos ? stem : stem.substr(gap + 2));
    if (!architectures.contains(where.device.name))
      architectures[where.device.name] = find_card(where.device.name).value_or(card{}).arch;
    where.device.arch = options.arch != 0 ? options.arch : architectures[where.device.name];
    if (!options.problem.empty()) where.problem = options.problem;
    if (where.source != origin::simulated) where.source = origin::imported;
  }
}

/// Imported results name no default config. The fastest stands in, as the fallback for devices that the table lacks.
inline schema imported_schema(const std::vector<const measurement*>& all) {
  schema names;
  names.kernel = all.front()->where.kernel;
  names.parameters = parameters_of(all);
  const auto time = [](const measurement* each) {
    return each->result.state == status::ok ? each->result.time_ms : infinity;
  };
  names.baseline = (*std::min_element(all.begin(), all.end(), [&](const auto* a, const auto* b) {
                     return time(a) < time(b);
                   }))->config;
  for (const field& each : all.front()->where.problem) names.sizes.push_back(each.name);
  return names;
}

inline std::string parameter_names(const schema& names) {
  std::string text;
  for (const schema_parameter& each : names.parameters) text += (text.empty() ? "" : ", ") + each.name;
  return text;
}

inline bool holds_records(std::string_view text) {
  text = trimmed(text);
  const std::string_view first = text.substr(0, text.find('\n'));
  if (first.empty() || first.starts_with("<<<<<<<") || (first == text && is_cut_short(first))) return true;
  return first.starts_with('{') && (contains(first, "\"warptune\":") || contains(first, "\"warptune\" :"));
}

/// Adds the file's records to `lines`, and gives the number of its results. Of a config that repeats, the last counts.
inline std::size_t import_file(record_lines& lines, const std::string& file, const import_options& options = {}) {
  const std::string text = normalized_text(read_unzipped(file));
  if (holds_records(text)) {
    const std::size_t before = lines.measurements();
    lines.add_text(text, file);
    return lines.measurements() - before;
  }
  try {
    std::vector<measurement> all = read_foreign(text);
    if (all.empty()) refuse("it holds no result");
    complete(all, file, options);
    std::map<std::string, std::vector<const measurement*>> kernels;
    std::set<std::string> seen;
    for (auto each = all.rbegin(); each != all.rend(); ++each) {
      if (seen.insert(each->where.key() + '\n' + fields_key(each->config)).second)
        kernels[each->where.kernel].push_back(&*each);
    }
    if (seen.size() < all.size())
      warn(fmt::format("{}: {} repeat a config; the last of each counts", file,
                       counted(static_cast<std::int64_t>(all.size() - seen.size()), "result")));
    for (const auto& [name, own] : kernels) {
      const schema names = imported_schema(own);
      if (options.tells_parameters)
        fmt::print(stderr, "{} has the parameters {}\n", printable(name), printable(parameter_names(names)));
      lines.add(encode(names));
      for (const measurement* each : own) lines.add(encode(*each));
    }
    return seen.size();
  } catch (const error& failure) {
    refuse("{}: {}", file, failure.what());
  }
}

/// For a command that has nothing to do without measurements.
inline record_set read_measurements(const std::vector<std::string>& files) {
  record_lines lines;
  for (const std::string& file : files) {
    if (import_file(lines, file) == 0) refuse("{} holds no result", file);
  }
  return std::move(lines).records();
}

inline record_lines read_result_files(const std::vector<std::string>& files) {
  record_lines lines;
  for (const std::string& file : files) import_file(lines, file);
  return lines;
}

}  // namespace warptune::detail
