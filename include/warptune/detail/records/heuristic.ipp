// A kernel's heuristic, and a table's departure from it, as JSON and back.
#pragma once

#include <warptune/detail/records/decode_table.ipp>
#include <warptune/detail/records/encode_table.ipp>

namespace warptune::detail {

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

schema_heuristic decode_heuristic(const json& object, const kernel_schema& schema) try {
  schema_heuristic made{.function = member_as<std::string>(object, "function"),
                        .include = member_as<std::string>(object, "include"),
                        .takes_sizes = member_or(object, "takes_sizes", true),
                        .takes_keys = member_or(object, "takes_keys", false)};
  for (const json& each : elements(object, "configs")) {
    made.configs.push_back(
        {decode_fields(member(each, "config"), "config"), member_or<std::vector<int>>(each, "only_on", {})});
    if (!has_all_parameters(schema, made.configs.back().values)) refuse("a config of the heuristic lacks a parameter");
  }
  for (const json& each : elements(object, "choices"))
    made.choices[{each.at(0).get<int>(), each.at(1).get<size_row>()}] =
        decode_index(each.at(2), made.configs.size(), "config");
  return made;
} catch (const json::exception& failure) {
  refuse("the heuristic is damaged: {}", json_complaint(failure));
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

departure_rule decode_departure(const json& object, const learned_table& table) {
  departure_rule made{
      .supported = {decode_size_row(member(object, "least"), table), decode_size_row(member(object, "most"), table)},
      .rule = {},
      .gain = {.share = decode_amount(object, "share"),
               .where_it_departs = decode_amount(object, "speedup_there", 1),
               .overall = decode_amount(object, "speedup", 1),
               .worst = decode_amount(object, "worst_speedup", 1)}};
  decode_branch(elements(object, "rule"), table, {.leaves = 2, .depth = 0}, made.rule);
  for (const json& each : elements(object, "exceptions")) made.exceptions.push_back(decode_size_row(each, table));
  return made;
}

}  // namespace warptune::detail
