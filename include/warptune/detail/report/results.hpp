// Finds the results that records stand for: each one's name, its history, and which of them hold now.
#pragma once

#include <warptune/detail/records/runs.hpp>

namespace warptune::detail {

/// "scale/n=4096/tuned". A result of Google Benchmark keeps the name that it came with.
std::string name_of(const benchmark& result);

/// The device and mode. Only times from one place may be compared.
std::string place_of(const context& where);

context without_flush(context where);

std::string series_key(const benchmark& result);

std::string problem_identity(const context& where);

/// Each series' results in order of time, and the series in the order of their first results.
std::vector<std::vector<const benchmark*>> histories_of(const std::vector<benchmark>& results);

benchmark as_result(const measurement& taken, std::string subject);

/// Gives each result what a profiler saw of it. Of a function's several launches, the longest speaks for it.
void attach_profiles(std::vector<benchmark>& results);

/// Every result, of benchmarks and of tuning. It takes the benchmarks out of `records`.
std::vector<benchmark> take_results(record_set& records, const std::vector<run_results>& runs);

/// The last result of each series. A series has ended if the kernel's last commit did not measure it, or if it was
/// measured later with another flush.
std::vector<benchmark> latest_of(const std::vector<benchmark>& results);

std::vector<benchmark> current_results(record_set records);

}  // namespace warptune::detail
