// Tells which format a file of results has, by what only that format holds.
#pragma once

#include <warptune/detail/formats/csv_header.hpp>
#include <warptune/detail/formats/nsight_systems.hpp>
#include <warptune/detail/formats/nsight_table.hpp>
#include <warptune/detail/formats/vllm.hpp>

namespace warptune::detail {

enum class file_format : std::uint8_t {
  kernel_tuner,
  t4,
  ktt,
  vllm,
  google_benchmark,
  nvbench,
  nsight_compute,
  nsight_systems,
  csv
};

inline constexpr std::array<std::string_view, 9> file_format_names = {
    "a Kernel Tuner cache",    "T4 results",     "KTT's JSON",           "a table of vLLM or SGLang",
    "Google Benchmark's JSON", "NVBench's JSON", "Nsight Compute's CSV", "Nsight Systems' kernel summary in CSV",
    "tuning results in CSV"};

inline std::string_view name_of(file_format format) { return file_format_names[static_cast<std::size_t>(format)]; }

[[noreturn]] inline void refuse_unknown_format() {
  refuse("its format is unknown; warptune reads its own records, {}, under a header that has time_ms and a parameter",
         joined(file_format_names, ", "));
}

/// Whether `file` has the list `key`, and some entry of it has the member `mark`.
inline bool lists_entries_with(const json& file, const char* key, const char* mark) {
  if (!file.contains(key) || !file[key].is_array()) return false;
  return std::any_of(file[key].begin(), file[key].end(), [&](const json& each) { return each.contains(mark); });
}

inline file_format format_of_json(const json& file) {
  if (file.contains("tune_params_keys")) return file_format::kernel_tuner;
  if (lists_entries_with(file, "results", "invalidity")) return file_format::t4;
  if (lists_entries_with(file, "Results", "Configuration")) return file_format::ktt;
  if (lists_entries_with(file, "benchmarks", "states")) return file_format::nvbench;
  for (const char* mark : {"real_time", "error_occurred", "skipped"}) {
    if (lists_entries_with(file, "benchmarks", mark)) return file_format::google_benchmark;
  }
  if (is_vllm_table(file)) return file_format::vllm;
  for (const char* list : {"results", "Results", "benchmarks"}) {
    if (file.contains(list) && file[list].empty()) refuse("it holds no result");
  }
  refuse_unknown_format();
}

/// A table of times that is no tuner's. It could pass for one, with each of its rows as a config.
struct other_table {
  std::array<std::string_view, 3> titles;  // how three of them start, in lower case
  std::string_view name;
  std::string_view advice;
};

inline constexpr std::string_view nsys_advice = "run nsys stats --report cuda_gpu_kern_sum --format csv";

inline constexpr other_table other_tables[] = {
    {{"total time", "time (%)", "av"}, "another report of Nsight Systems", nsys_advice},
    {{"total time", "time(%)", "av"}, "another report of Nsight Systems", nsys_advice},
    {{"corrid", "start", "duration"}, "a trace of Nsight Systems", nsys_advice},
    {{"time(%)", "calls", "avg"}, "nvprof's summary", nsys_advice},
    {{"correlation_id", "start", "duration"}, "nvprof's trace", nsys_advice},
    {{"totaldurationns", "calls", "averagens"}, "rocprof's summary", "give the results of a benchmark instead"},
    {{"real_time", "cpu_time", "iterations"}, "Google Benchmark's CSV", "run it with --benchmark_out_format=json"},
    {{"skipped", "benchmark", "device name"}, "NVBench's CSV", "run it with --json"},
    {{"statistic", "subject", "problem"}, "warptune's own table of results", "give the records that it came from"}};

inline file_format format_of_table(std::string_view text) {
  if (find_nsight_header(text)) return file_format::nsight_compute;
  if (find_nsys_header(text)) return file_format::nsight_systems;
  for (const other_table& other : other_tables) {
    const auto is_its_header = [&](const std::vector<std::string>& cells) {
      return std::ranges::all_of(other.titles, [&](std::string_view start) {
        return std::ranges::any_of(cells, [&](const std::string& each) { return lowered(each).starts_with(start); });
      });
    };
    if (find_header_with(text.substr(0, 1U << 16U), other.titles[0], is_its_header))
      refuse("it is {}, which warptune does not read; {}", other.name, other.advice);
  }
  if (!csv_header().find_header(text)) refuse_unknown_format();
  return file_format::csv;
}

}  // namespace warptune::detail
