// A learned table and a heuristic as JSON.
#pragma once

#include <warptune/detail/records/encode.hpp>

namespace warptune::detail {

inline json encode_node(const rule_node& node) {
  if (node.is_leaf()) return node.config;
  json object = json::object();
  for (const size_term& each : node.test.left) object["left"].push_back({each.size, each.tile});
  for (const size_term& each : node.test.right) object["right"].push_back({each.size, each.tile});
  if (node.test.divisor > 0) object["divisor"] = node.test.divisor;
  if (node.test.divisor == 0) object["limit"] = node.test.limit;
  return object;
}

json encode(const learned_table& record) {
  json object = record_head("table", record.where.kernel);
  object["sizes"] = record.sizes;
  for (const table_member& each : record.members) {
    json& entry = object["configs"].emplace_back(encode_contender(each.at_typical));
    require_version_for(object, each.at_typical.config);
    entry["typical"] = each.typical;
    if (each.confirmed) entry["confirmed"] = true;
    if (each.baseline.time_ms > 0)
      entry["baseline"] = {{"name", each.baseline.name}, {"time_ms", rounded(each.baseline.time_ms)}};
  }
  for (const rule_node& each : record.rule) object["rule"].push_back(encode_node(each));
  for (const served_size& each : record.exceptions) object["exceptions"].push_back({each.sizes, each.member});
  for (const served_size& each : record.tuned)
    object["tuned"].push_back(
        {each.sizes, each.member, each.weight, rounded(each.share), rounded(each.held_out_share)});
  const table_quality& quality = record.quality;
  add_amounts(object, "quality",
              {{"untuned", rounded(quality.untuned)},
               {"untuned_p5", rounded(quality.untuned_p5)},
               {"tuned", rounded(quality.tuned)},
               {"tuned_with_twice", rounded(quality.tuned_with_twice)}});
  object.update({{"tuned_sizes", record.tuned_count},
                 {"timings", record.timings},
                 {"terms", record.terms},
                 {"evidence", record.evidence}});
  if (record.tuning.one_search) object["one_search"] = true;
  if (record.tuning.least_occupancy > 0) object["min_occupancy"] = record.tuning.least_occupancy;
  if (record.departure) {
    object["departure"] = encode(*record.departure);
    require_version_2(object);
  }
  object["problem"] = json::object();
  add_context(object, record.where);
  return object;
}

json encode(const schema_heuristic& heuristic) {
  json object = {
      {"function", heuristic.function}, {"include", heuristic.include}, {"takes_sizes", heuristic.takes_sizes}};
  if (heuristic.takes_keys) object["takes_keys"] = true;
  for (const heuristic_config& each : heuristic.configs) {
    json& entry = object["configs"].emplace_back(json{{"config", encode(each.values)}});
    if (!each.only_on.empty()) entry["only_on"] = each.only_on;
  }
  for (const auto& [place, config] : heuristic.choices)
    object["choices"].push_back({place.first, place.second, config});
  return object;
}

json encode(const departure_rule& departure) {
  json object = {{"least", departure.supported.least}, {"most", departure.supported.most}};
  for (const rule_node& each : departure.rule) object["rule"].push_back(encode_node(each));
  if (!departure.exceptions.empty()) object["exceptions"] = departure.exceptions;
  const departure_gain& gain = departure.gain;
  object.update({{"share", rounded(gain.share)},
                 {"speedup_there", rounded(gain.where_it_departs)},
                 {"speedup", rounded(gain.overall)},
                 {"worst_speedup", rounded(gain.worst)}});
  return object;
}

}  // namespace warptune::detail
