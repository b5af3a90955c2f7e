// Summarises a tuning run for the dashboard, in a size that does not grow with its number of configs.
#pragma once

#include <warptune/detail/records/encode.hpp>
#include <warptune/detail/report/views.hpp>

namespace warptune::detail {

/// Counts in bins of equal width on a log scale. `sorted` is not empty.
inline json time_histogram(const std::vector<double>& sorted) {
  const std::size_t bins = std::clamp<std::size_t>(sorted.size() / 3, 4, 40);
  const double span = std::max(std::log(sorted.back() / sorted.front()), 1e-3);
  std::vector<std::size_t> counts(bins);
  for (const double each : sorted)
    ++counts[std::min(bins - 1,
                      static_cast<std::size_t>(std::log(each / sorted.front()) / span * static_cast<double>(bins)))];
  json all = json::array();
  for (std::size_t i = 0; i < bins; ++i)
    all.push_back(
        {rounded(sorted.front() * std::exp(span * static_cast<double>(i) / static_cast<double>(bins))), counts[i]});
  return all;
}

/// For each value of each parameter: the best and the median time, and how many configs had one.
inline json parameter_effects(const run_results& run) {
  std::map<std::string, std::map<scalar, std::vector<double>>> times;
  for (const measurement* each : run) {
    const std::optional<std::string> alternative = alternative_in(each->config);
    for (const field& one : each->config) {
      std::vector<double>& own = times[qualified_parameter(alternative, one.name)][one.value];
      if (each->result.timed()) own.push_back(each->result.time_ms());
    }
  }
  json all = json::array();
  for (auto& [name, values] : times) {
    if (values.size() < 2) continue;
    json rows = json::array();
    for (auto& [value, own] : values) {
      const double best = own.empty() ? 0 : *std::min_element(own.begin(), own.end());
      rows.push_back({scalar_text(value), known(best), known(median(own)), own.size()});
    }
    all.push_back({{"name", name}, {"values", std::move(rows)}});
  }
  return all;
}

/// Each new best time, by the number of configs tried. Imports do not say in which order they were.
inline json search_progress(const run_results& run) {
  json steps = json::array();
  double best = infinity;
  for (std::size_t i = 0; i < run.size() && !run.front()->where.at.empty(); ++i) {
    const outcome& result = run[i]->result;
    if (result.state == status::ok && result.time_ms() < best)
      steps.push_back({i + 1, rounded(best = result.time_ms())});
  }
  return steps;
}

/// 0 if it was not timed, or if the results are imported and have no default config.
inline double default_time(const run_results& run, const kernel_schema* schema) {
  if (schema == nullptr || schema->code_hash.empty()) return 0;
  const std::uint64_t wanted = fields_hash(schema->default_config);
  const auto found = std::ranges::find(run, wanted, [](const measurement* each) { return fields_hash(each->config); });
  return found != run.end() ? (*found)->result.measured_ms.value_or(0) : 0;
}

inline json fallen_candidates(const run_results& run) {
  std::map<status, std::vector<const measurement*>> fallen;
  for (const measurement* each : run) fallen[each->result.state].push_back(each);
  json all = json::array();
  for (const auto& [state, own] : fallen) {
    json examples = json::array();
    for (std::size_t i = 0; i < std::min<std::size_t>(own.size(), 3) && state != status::ok; ++i)
      examples.push_back({fields_text(own[i]->config), own[i]->result.reason.substr(0, 300)});
    all.push_back({{"status", name_of(state)}, {"count", own.size()}, {"examples", std::move(examples)}});
  }
  return all;
}

inline json run_summary(const run_results& run, const kernel_schema* schema) {
  const context& where = run.front()->where;
  run_results ranked = run;
  std::erase_if(ranked, [](const measurement* each) { return !each->result.timed(); });
  std::stable_sort(ranked.begin(), ranked.end(),
                   [](const auto* a, const auto* b) { return a->result.time_ms() < b->result.time_ms(); });
  std::vector<double> sorted;
  json leaders = json::array();
  for (const measurement* each : ranked) {
    sorted.push_back(each->result.time_ms());
    if (leaders.size() < 5 && each->result.state == status::ok)
      leaders.push_back({fields_text(each->config), rounded(each->result.time_ms())});
  }
  return with_kernel(where.kernel, {{"problem", fields_text(where.problem)},
                                    {"device", where.device.name},
                                    {"cache", where.how.cache},
                                    {"flush", where.how.flush},
                                    {"source", name_of(where.source)},
                                    {"code", where.code_hash},
                                    {"at", run.back()->where.at},
                                    {"tried", run.size()},
                                    {"median", known(median(sorted))},
                                    {"leaders", std::move(leaders)},
                                    {"histogram", sorted.empty() ? json::array() : time_histogram(sorted)},
                                    {"effects", parameter_effects(run)},
                                    {"progress", search_progress(run)},
                                    {"default_ms", known(default_time(run, schema))},
                                    {"statuses", fallen_candidates(run)}});
}

}  // namespace warptune::detail
