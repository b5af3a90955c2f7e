// Current results in the formats of monitoring and benchmarking services.
#pragma once

#include <warptune/detail/records/encode.hpp>
#include <warptune/detail/report/verdict_views.hpp>
#include <warptune/detail/support/clock.hpp>

namespace warptune::detail {

/// Valid UTF-8, with the three escapes that a label has.
inline std::string prometheus_label(const std::string& text) {
  std::string valid = json::parse(json_text(text)).get<std::string>();
  std::ranges::replace_if(valid, [](char c) { return static_cast<unsigned char>(c) < ' ' && c != '\n'; }, ' ');
  return '"' + replaced(replaced(replaced(valid, "\\", "\\\\"), "\"", "\\\""), "\n", "\\n") + '"';
}

/// A label `key_NAME` for each key, with a comma before it.
inline std::string prometheus_keys(const kernel_id& kernel) {
  std::string text;
  std::set<std::string> names;
  for (const field& each : kernel.keys()) {
    std::string name = "key_" + each.name;
    std::ranges::replace_if(name, [](char c) { return !is_word(c); }, '_');
    while (!names.insert(name).second) name += '_';
    text += fmt::format(",{}={}", name, prometheus_label(scalar_text(each.value)));
  }
  return text;
}

inline std::string prometheus_labels(const benchmark& result) {
  const context& where = result.where;
  const std::string flush = where.how.flush.empty() ? "" : ",flush=" + prometheus_label(where.how.flush);
  return fmt::format("kernel={}{},problem={},subject={},device={},cache={}{},source={}",
                     prometheus_label(where.kernel.name()), prometheus_keys(where.kernel),
                     prometheus_label(fields_text(where.problem)), prometheus_label(result.subject),
                     prometheus_label(where.device.name), prometheus_label(where.how.cache), flush,
                     prometheus_label(std::string(name_of(where.source))));
}

/// It has no timestamps, which a textfile collector refuses. The commit is on a series of its own, so that the others
/// go on from one commit to the next.
inline std::string write_prometheus(const std::vector<benchmark>& results) {
  struct gauge {
    const char* name;
    const char* key;
    double factor;
    const char* help;
  };
  constexpr gauge gauges[] = {
      {"latency_median_seconds", "median_ms", 1e-3, "The median time of one call."},
      {"latency_p95_seconds", "p95_ms", 1e-3, "The 95th percentile of the samples."},
      {"latency_p99_seconds", "p99_ms", 1e-3, "The 99th percentile of the samples."},
      {"noise_ratio", "noise_percent", 1e-2, "The relative deviation of the samples."},
      {"speedup_ratio", "speedup", 1, "The first baseline's time, or else the default config's, over this one."},
      {"throughput_items_per_second", "items_per_second", 1, "Items processed in a second."},
      {"throughput_flops_per_second", "flops_per_second", 1, "Floating-point operations in a second."},
      {"bandwidth_bytes_per_second", "bytes_per_second", 1, "Bytes read and written in a second."},
      {"bandwidth_ratio", "bandwidth_percent", 1e-2, "The share of the device's peak bandwidth."},
      {"roofline_ratio", "roofline_percent", 1e-2, "The share of the roofline."},
      {"occupancy_ratio", "occupancy_percent", 1e-2, "The theoretical occupancy."},
      {"achieved_occupancy_ratio", "achieved_occupancy_percent", 1e-2, "The occupancy that a profiler saw."}};
  std::map<std::string, std::string> families;
  for (const benchmark& each : results) {
    const json figures = result_json(each);
    const std::string labels = prometheus_labels(each);
    const auto add = [&](const char* name, const char* help, double value, const std::string& more = "") {
      std::string& text = families[name];
      if (text.empty()) text = fmt::format("# HELP warptune_{0} {1}\n# TYPE warptune_{0} gauge\n", name, help);
      text += fmt::format("warptune_{}{{{}{}}} {:.10g}\n", name, labels, more, value);
    };
    for (const gauge& one : gauges) {
      if (!figures[one.key].is_null()) add(one.name, one.help, figures[one.key].get<double>() * one.factor);
    }
    add("result_ok", "1 if the result has a time, and 0 if it failed or was skipped.", each.timed() ? 1 : 0);
    add("throttled", "1 if the device's clocks were seen to be held back.", each.throttled.empty() ? 0 : 1);
    add("result_info", "What was measured.", 1,
        fmt::format(",commit={},config={},toolchain={}", prometheus_label(each.commit),
                    prometheus_label(fields_text(each.config)), prometheus_label(each.where.toolchain)));
    if (const auto at = seconds_of(each.where.at))
      add("result_timestamp_seconds", "When it was measured.", static_cast<double>(*at));
  }
  std::string text;
  for (const auto& [name, lines] : families) text += lines;
  return text;
}

/// These services know a result by its name alone, so that always tells the device: it must not change when a second
/// one is added.
inline std::string service_name(const benchmark& result) {
  return name_of(result) + " on " + labelled_place(result.where);
}

inline json write_bencher(const std::vector<benchmark>& results) {
  json all = json::object();
  for (const benchmark& each : results) {
    if (!each.timed()) continue;
    const estimate time = latency_of(each).median_ms;
    json measures = {{"latency", {{"value", rounded(1e6 * time.value)}}}};
    if (time.bounded())
      measures["latency"].update({{"lower_value", rounded(1e6 * time.low)}, {"upper_value", rounded(1e6 * time.high)}});
    if (each.work.items > 0) measures["throughput"]["value"] = rounded(rates_of(each).items);
    all.get_ref<json::object_t&>().emplace_back(service_name(each), std::move(measures));
  }
  return all;
}

/// For github-action-benchmark's tool "customSmallerIsBetter".
inline json write_action_benchmark(const std::vector<benchmark>& results) {
  json all = json::array();
  for (const benchmark& each : results) {
    if (!each.timed()) continue;
    const estimate time = latency_of(each).median_ms;
    all.push_back({{"name", service_name(each)}, {"unit", "us"}, {"value", rounded(1e3 * time.value)}});
    if (time.bounded()) all.back()["range"] = fmt::format("± {:.3g}", 500 * (time.high - time.low));
    if (!each.config.empty()) all.back()["extra"] = fields_text(each.config);
  }
  return all;
}

inline json write_google_benchmark(const std::vector<benchmark>& results) {
  std::set<std::string> places;
  const benchmark* newest = &results.front();
  for (const benchmark& each : results) {
    places.insert(place_of(each.where));
    if (each.where.at > newest->where.at) newest = &each;
  }
  json about = {{"executable", "warptune"},
                {"device", places.size() == 1 ? newest->where.device.name : "several devices"}};
  if (!newest->where.at.empty()) about["date"] = newest->where.at.substr(0, 19) + "+00:00";
  if (!newest->commit.empty()) about["commit"] = newest->commit;
  if (places.size() == 1)
    about.update({{"cache", newest->where.how.mode()}, {"source", name_of(newest->where.source)}});
  json rows = json::array();
  for (const benchmark& each : results) {
    const std::string name = full_name(each, places.size());
    const double time = rounded(1e6 * each.result.measured_ms.value_or(0));
    json entry = {{"name", name},
                  {"run_name", name},
                  {"run_type", "iteration"},
                  {"repetitions", 1},
                  {"repetition_index", 0},
                  {"threads", 1},
                  {"iterations", std::max<std::int64_t>(latency_of(each).samples, 1)},
                  {"real_time", time},
                  {"cpu_time", time},
                  {"time_unit", "ns"},
                  {"label", labelled_place(each.where)}};
    const rates speed = rates_of(each);
    for (const auto& [key, rate] : {std::pair{"items_per_second", speed.items},
                                    {"bytes_per_second", speed.bytes},
                                    {"flops_per_second", speed.flops}}) {
      if (rate > 0) entry[key] = rounded(rate);
    }
    if (each.result.state == status::pruned) {
      entry.update({{"skipped", true}, {"skip_message", each.result.reason}});
    } else if (!each.timed()) {
      entry.update({{"error_occurred", true}, {"error_message", failure_text(each)}});
    }
    rows.push_back(std::move(entry));
  }
  return {{"context", about}, {"benchmarks", rows}};
}

}  // namespace warptune::detail
