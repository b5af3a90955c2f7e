// Small benchmark results for tests of verdicts, exports and reports.
#pragma once

#include "sample_records.hpp"

#include <warptune/detail/report/verdict_views.hpp>

#include <random>

/// "copy/n=N/tuned" on an A100, whose 30 samples lie within 0.3% of `time_ms`. It moves 1 MB.
inline benchmark sample_result(std::int64_t n, double time_ms) {
  benchmark made;
  made.where = sample_context(n);
  made.subject = "tuned";
  made.config = block_of(256);
  for (int i = 0; i < 30; ++i) made.result.samples_ms.push_back(time_ms * (1 + 0.0002 * (i - 14.5)));
  made.result.measured_ms = time_ms;
  made.work = {1e3, 1e6, 4e6, 1};
  made.peaks = {2e9, 1e12, 0.002, 4};
  made.run = made.where.at;
  return made;
}

inline benchmark noisy_result(std::int64_t n, double time_ms, double noise, int samples, std::mt19937& random) {
  benchmark made = sample_result(n, time_ms);
  made.result.samples_ms.clear();
  std::lognormal_distribution<double> spread(0, noise);
  for (int i = 0; i < samples; ++i) made.result.samples_ms.push_back(time_ms * spread(random));
  made.result.measured_ms = median(made.result.samples_ms);
  return made;
}

/// The verdicts, in order, as "pass fail".
inline std::string verdicts(const std::vector<finding>& findings) {
  std::vector<std::string_view> names;
  names.reserve(findings.size());
  for (const finding& each : findings) names.push_back(name_of(each.state));
  return joined(names, " ");
}

inline std::string compared(const std::vector<benchmark>& before, const std::vector<benchmark>& after,
                            const gate_options& options = {}) {
  return verdicts(compare_results(before, after, options));
}

inline std::string records_text(const std::vector<benchmark>& results) {
  std::string text;
  for (const benchmark& each : results) text += json_text(encode(each)) + '\n';
  return text;
}
