// The functions of views.hpp.
#pragma once

#include <warptune/detail/records/decode.hpp>
#include <warptune/detail/report/views.hpp>

namespace warptune::detail {

json known(double amount) { return amount > 0 && std::isfinite(amount) ? json(rounded(amount)) : json(); }

json known(std::string_view text) { return text.empty() ? json() : json(text); }

json identity_json(const benchmark& result) {
  const context& where = result.where;
  json identity = {{"name", name_of(result)}};
  add_kernel(identity, where.kernel);
  identity.update({{"problem", encode(where.problem)},
                   {"subject", result.subject},
                   {"device", where.device.name},
                   {"cache", known(where.how.cache)},
                   {"flush", known(where.how.flush)},
                   {"source", name_of(where.source)}});
  return identity;
}

json result_json(const benchmark& result) {
  const latency time = latency_of(result);
  const rates speed = rates_of(result);
  const bool bounded = time.median_ms.bounded();
  json all = identity_json(result);
  const auto add = [&](const char* key, json value) {
    all.get_ref<json::object_t&>().emplace_back(key, std::move(value));
  };
  add("config", encode(result.config));
  add("status", name_of(result.result.state));
  add("reason", known(result.result.reason));
  add("median_ms", known(result.result.measured_ms.value_or(0)));
  add("statistic", result.timed() ? json(result.is_mean ? "mean" : "median") : json());
  add("low_ms", known(bounded ? time.median_ms.low : 0));
  add("high_ms", known(bounded ? time.median_ms.high : 0));
  add("p95_ms", known(time.p95_ms));
  add("p99_ms", known(time.p99_ms));
  add("noise_percent", time.samples > 1 ? json(rounded(100 * time.noise)) : json());
  add("samples", time.samples > 0 ? json(time.samples) : json());
  add("baseline", known(result.baseline));
  add("speedup", known(result.baseline.empty() ? 0 : result.speedup.value));
  add("items_per_second", known(speed.items));
  add("flops_per_second", known(speed.flops));
  add("bytes_per_second", known(speed.bytes));
  add("bandwidth_percent", known(speed.bandwidth_percent));
  add("flops_per_byte", known(speed.intensity));
  add("roofline_percent", known(speed.roofline_percent()));
  add("occupancy_percent", known(result.result.uses.occupancy_percent));
  add("achieved_occupancy_percent", known(result.achieved.occupancy));
  add("limited_by", known(limiter_of(result)));
  add("bound", known(diagnose(result).bound));
  add("throttled", known(result.throttled));
  add("commit", known(result.commit));
  add("at", known(result.where.at));
  add("toolchain", known(result.where.toolchain));
  return all;
}

inline std::string cell_of(const json& value) {
  if (value.is_null()) return "";
  if (value.is_string()) return value.get<std::string>();
  return value.is_object() ? fields_text(decode_fields(value, "a cell")) : value.dump();
}

/// The names of all members' keys, in the order in which they first occur.
inline std::vector<std::string> key_names_in(const json& rows) {
  std::vector<std::string> names;
  for (const json& entry : rows) {
    if (!entry.contains("keys")) continue;
    for (const auto& [name, value] : entry["keys"].items()) {
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
  }
  return names;
}

std::string csv_of(const json& rows) {
  if (rows.empty()) return "";
  const std::vector<std::string> keys = key_names_in(rows);
  text_table all(1);
  for (const auto& [title, value] : rows.front().items()) {
    if (title != "keys") all[0].push_back(title);
    if (title != "kernel") continue;
    for (const std::string& each : keys) all[0].push_back("key:" + each);
  }
  for (const json& entry : rows) {
    std::vector<std::string>& cells = all.emplace_back();
    for (const auto& [title, value] : entry.items()) {
      if (title != "keys") cells.push_back(cell_of(value));
      if (title != "kernel") continue;
      const json own = entry.value("keys", json::object());
      for (const std::string& each : keys) cells.push_back(cell_of(own.value(each, json())));
    }
  }
  return table_text(std::move(all), table_format::csv);
}

std::string labelled_place(const context& where) {
  const bool plain = where.source == origin::measured || where.source == origin::simulated;
  return plain ? place_of(where) : fmt::format("{}, {}", place_of(where), name_of(where.source));
}

/// One table for each place, under its name.
inline std::string tables_by_place(const std::vector<std::string>& titles,
                                   const std::vector<std::pair<const benchmark*, std::vector<std::string>>>& rows,
                                   table_format format) {
  std::map<std::string, text_table> places;
  for (const auto& [result, cells] : rows) {
    const std::string place =
        labelled_place(result->where) + (result->commit.empty() ? "" : ", commit " + result->commit);
    places.try_emplace(place, text_table{titles}).first->second.push_back(cells);
  }
  std::vector<std::string> parts;
  parts.reserve(places.size());
  for (auto& [place, own] : places)
    parts.push_back(
        (format == table_format::markdown ? "**" + markdown_text(place) + "**\n\n" : printable(place) + "\n") +
        table_text(std::move(own), format));
  return joined(parts, "\n");
}

std::string if_known(double amount, const std::string& text) { return amount > 0 ? text : ""; }

inline std::string occupancy_text(const benchmark& result) {
  const std::string limiter = limiter_of(result);
  const double percent = result.result.uses.occupancy_percent;
  return if_known(percent, percent_text(percent) + (limiter.empty() || percent >= 100 ? "" : " (" + limiter + ")")) +
         (result.achieved.occupancy == 0 && effective_occupancy(result) < percent
              ? ", " + percent_text(effective_occupancy(result)) + " with this grid"
              : "") +
         if_known(result.achieved.occupancy,
                  (percent > 0 ? ", " : "") + percent_text(result.achieved.occupancy) + " achieved");
}

json results_json(const std::vector<benchmark>& results) {
  json all = json::array();
  for (const benchmark& each : results) all.push_back(result_json(each));
  return all;
}

std::string results_text(const std::vector<benchmark>& results, table_format format) {
  if (format == table_format::csv) return csv_of(results_json(results));
  std::vector<std::pair<const benchmark*, std::vector<std::string>>> rows;
  for (const benchmark& each : results) {
    const latency time = latency_of(each);
    const rates speed = rates_of(each);
    const std::string interval =
        time.median_ms.bounded() ? fmt::format(" +-{:.1f}%", 100 * time.median_ms.relative_error()) : "";
    rows.push_back(
        {&each,
         {name_of(each), each.timed() ? time_text(each.result.time_ms()) + interval : "",
          if_known(time.p95_ms, time_text(time.p95_ms)), if_known(time.p99_ms, time_text(time.p99_ms)),
          time.samples > 1 ? percent_text(100 * time.noise) : "",
          each.baseline.empty() ? "" : fmt::format("{:.2f}x", each.speedup.value),
          if_known(speed.items, rate_text(speed.items, "/s")), if_known(speed.flops, rate_text(speed.flops, "FLOP/s")),
          if_known(speed.bytes,
                   rate_text(speed.bytes, "B/s") +
                       if_known(speed.bandwidth_percent, " (" + percent_text(speed.bandwidth_percent) + ")")),
          if_known(speed.roofline_percent(), percent_text(speed.roofline_percent())), occupancy_text(each),
          std::string(diagnose(each).bound),
          !each.timed()            ? failure_text(each)
          : each.is_mean           ? "the time is a mean"
          : each.throttled.empty() ? ""
                                   : "throttled: " + each.throttled}});
  }
  return tables_by_place({"result", "median", "p95", "p99", "noise", "speed-up", "items", "compute", "bandwidth",
                          "of roof", "occupancy", "bound", "note"},
                         rows, format);
}

json hotspots_json(const std::vector<hotspot>& spots) {
  json all = json::array();
  for (const hotspot& each : spots) {
    all.push_back(identity_json(*each.result));
    all.back().update({{"median_ms", each.result->result.time_ms()},
                       {"calls", each.result->work.calls},
                       {"share_percent", rounded(each.share_percent)},
                       {"kernel_share_percent", rounded(each.kernel_share_percent)},
                       {"gain_ms", known(each.why.gain_ms * each.result->work.calls)},
                       {"gain_percent", known(each.gain_percent)},
                       {"bound", known(each.why.bound)},
                       {"occupancy_percent", known(each.result->result.uses.occupancy_percent)},
                       {"achieved_occupancy_percent", known(each.result->achieved.occupancy)}});
  }
  return all;
}

std::string hotspots_text(const std::vector<hotspot>& spots, table_format format) {
  if (format == table_format::csv) return csv_of(hotspots_json(spots));
  std::vector<std::pair<const benchmark*, std::vector<std::string>>> rows;
  for (const hotspot& each : spots) {
    const benchmark& result = *each.result;
    rows.push_back({&result,
                    {name_of(result), percent_text(each.share_percent), percent_text(each.kernel_share_percent),
                     fmt::format("{:g}", result.work.calls), time_text(result.result.time_ms()),
                     if_known(each.gain_percent, percent_text(each.gain_percent)), std::string(each.why.bound),
                     occupancy_text(result)}});
  }
  return tables_by_place({"hotspot", "share", "its kernel", "calls", "each", "to gain", "bound", "occupancy"}, rows,
                         format);
}

}  // namespace warptune::detail
