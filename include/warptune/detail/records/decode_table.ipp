// JSON as a learned table and a heuristic. A header is written from it, so every index is checked.
#pragma once

#include <warptune/detail/records/decode.hpp>

namespace warptune::detail {

inline std::size_t decode_index(const json& value, std::size_t count, const char* what) {
  if (!value.is_number_integer() || value.get<std::uint64_t>() >= count)
    refuse("the table has no {} {}", what, printable(json_text(value).substr(0, 40)));
  return value.get<std::size_t>();
}

inline size_row decode_size_row(const json& value, const learned_table& table) {
  if (!value.is_array() || value.size() != table.sizes.size())
    refuse("a row of the table needs one value for each size");
  return value.get<size_row>();
}

inline std::vector<size_term> decode_terms(const json& node, const char* key, const learned_table& table) {
  std::vector<size_term> terms;
  for (const json& each : elements(node, key)) {
    terms.push_back({decode_index(each.at(0), table.sizes.size(), "size"), each.at(1).get<std::int64_t>()});
    if (terms.back().tile < 1) refuse("a tile of the rule must be 1 or more");
  }
  return terms;
}

struct branch_limits {
  std::size_t leaves;  // how many values a leaf may have
  std::size_t depth;
};

/// Adds the next node to `rule`, and those under it.
inline void decode_branch(const json& nodes, const learned_table& table, branch_limits limits, size_rule& rule) {
  const std::size_t own = rule.size();
  if (own == nodes.size()) refuse("\"rule\" is cut short");
  if (limits.depth > 2 * most_rule_depth) refuse("\"rule\" is over {} tests deep", 2 * most_rule_depth);
  const json& node = nodes[own];
  if (!node.is_object()) return rule.push_back({.config = decode_index(node, limits.leaves, "config")});
  rule.push_back({{decode_terms(node, "left", table), decode_terms(node, "right", table), decode_amount(node, "limit"),
                   member_or<std::int64_t>(node, "divisor", 0)}});
  if (rule[own].test.left.empty()) refuse("a test of the rule has no \"left\"");
  ++limits.depth;
  decode_branch(nodes, table, limits, rule);
  rule[own].otherwise = rule.size();
  decode_branch(nodes, table, limits, rule);
}

inline std::vector<served_size> decode_served(const json& object, const char* key, const learned_table& table) {
  std::vector<served_size> all;
  for (const json& each : elements(object, key)) {
    served_size& made = all.emplace_back(
        served_size{decode_size_row(each.at(0), table), decode_index(each.at(1), table.members.size(), "config")});
    if (each.size() > 2) made = {made.sizes, made.member, each.at(2), each.at(3), each.at(4)};
  }
  return all;
}

learned_table decode_table(const json& object) try {
  learned_table record;
  record.where = decode_context(object);
  record.sizes = member_as<std::vector<std::string>>(object, "sizes");
  for (const json& each : elements(object, "configs")) {
    const json& baseline = part_of(each, "baseline");
    record.members.push_back({decode_contender(each),
                              decode_size_row(member(each, "typical"), record),
                              {member_or<std::string>(baseline, "name", ""), decode_amount(baseline, "time_ms")},
                              member_or(each, "confirmed", false)});
  }
  decode_branch(elements(object, "rule"), record, {.leaves = record.members.size(), .depth = 0}, record.rule);
  if (object.contains("departure")) record.departure = decode_departure(part_of(object, "departure"), record);
  record.exceptions = decode_served(object, "exceptions", record);
  record.tuned = decode_served(object, "tuned", record);
  const json& quality = part_of(object, "quality");
  record.quality = {decode_amount(quality, "untuned"), decode_amount(quality, "untuned_p5"),
                    decode_amount(quality, "tuned"), decode_amount(quality, "tuned_with_twice")};
  record.tuned_count = member_or<std::size_t>(object, "tuned_sizes", 0);
  record.timings = member_or<std::size_t>(object, "timings", 0);
  record.terms = member_or<std::string>(object, "terms", "");
  record.evidence = member_or<std::string>(object, "evidence", "");
  record.tuning = {member_or(object, "one_search", false), decode_amount(object, "min_occupancy")};
  return record;
} catch (const json::exception& failure) {
  refuse("the table is damaged: {}", json_complaint(failure));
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
