// A diff as JSON, with nothing left out.
#pragma once

#include <warptune/detail/diff/change_text.hpp>
#include <warptune/detail/diff/table_diff.hpp>

namespace warptune::detail {

inline json changed_sizes_json(const config_change& change) {
  const sizes_writer writer(change);
  const auto point = [&](const size_row& sizes) { return encode(named_sizes(change.size_names, sizes)); };
  json made = {{"text", writer.text(SIZE_MAX)},
               {"ranges", json::array()},
               {"except", json::array()},
               {"tuned", json::array()},
               {"example", change.ranges.empty() ? json() : point(change.example)}};
  for (const range_of_sizes& each : change.ranges) {
    json most = point(each.box.most);
    for (json& value : most) {
      if (value == size_box::unbounded) value = nullptr;
    }
    made["ranges"].push_back(
        {{"least", point(each.box.least)}, {"most", most}, {"conditions", writer.conditions(each)}});
  }
  for (const size_row& each : change.excepted) made["except"].push_back(point(each));
  for (const size_row& each : change.tuned) made["tuned"].push_back(point(each));
  return made;
}

inline json gain_json(const config_change& change) {
  if (!change.gain) return nullptr;
  const config_gain& gain = *change.gain;
  json points = json::array();
  for (const gain_at_sizes& each : gain.points) {
    points.push_back({{"sizes", encode(named_sizes(change.size_names, each.sizes))},
                      {"before_ms", rounded(each.before_ms)},
                      {"after_ms", rounded(each.after_ms)},
                      {"speedup", rounded(each.speedup)}});
  }
  return {{"speedup", rounded(gain.speedup())},
          {"basis", gain_basis_names[static_cast<std::size_t>(gain.basis())]},
          {"measured", gain.is_measured()},
          {"earlier_code", gain.is_of_earlier_code()},
          {"simulated", gain.is_simulated()},
          {"text", gain_text(change)},
          {"at", points}};
}

inline void add_heuristic_keys(json& change, const std::string& side, const std::optional<given_config>& config) {
  if (config && config->is_heuristics()) change[side + "_heuristic"] = config->heuristic;
  if (config && !config->beaten.empty()) change[side + "_if_heuristic_gives"] = encode(config->beaten);
}

inline json diff_json(const table_diff& diff) {
  const auto config = [](const std::optional<given_config>& side) {
    return side && !side->is_heuristics() ? encode(side->values) : json();
  };
  const auto device = [](const device_info& each) { return json{{"name", each.name}, {"arch", each.arch}}; };
  json made = {{"changes", json::array()}, {"freshness", json::array()}, {"notes", diff.notes}};
  for (const config_change& each : diff.changes) {
    made["changes"].push_back(
        with_kernel(each.kernel, {{"device", device(each.device)},
                                  {"sizes", changed_sizes_json(each)},
                                  {"before", config(each.before)},
                                  {"after", config(each.after)},
                                  {"changed", changed_parameters(each)},
                                  {"gain", gain_json(each)},
                                  {"reason", {{"code", each.reason.code}, {"text", each.reason.text}}}}));
    add_heuristic_keys(made["changes"].back(), "before", each.before);
    add_heuristic_keys(made["changes"].back(), "after", each.after);
  }
  for (const freshness_change& each : diff.freshness) {
    json rows = json::array();
    for (const fields& sizes : each.rows) rows.push_back(encode(sizes));
    made["freshness"].push_back(
        with_kernel(each.kernel, {{"device", device(each.device)},
                                  {"sizes", rows},
                                  {"reason", {{"code", each.code}, {"text", freshness_text(each)}}}}));
  }
  return made;
}

}  // namespace warptune::detail
