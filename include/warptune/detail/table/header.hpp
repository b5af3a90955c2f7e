// Writes tables as a C++ header: first the data, for a reviewer to read, and then the look-up.
#pragma once

#include <set>

#include <warptune/detail/records/decode.hpp>
#include <warptune/detail/table/header_family.hpp>
#include <warptune/detail/table/header_family_logic.hpp>
#include <warptune/detail/table/name_clashes.hpp>

namespace warptune::detail {

inline constexpr std::string_view kept_table_mark = "// Kept, so that noise alone changes nothing: ";

/// Imported results have no record file that could hold their table, so the header does.
inline std::string kept_tables_text(const std::vector<kernel_table>& tables) {
  std::string text;
  for (const kernel_table& table : tables) {
    for (const device_table& each : table.devices) {
      if (!each.learned || each.on_record || each.learned->where.source != origin::imported) continue;
      json record = encode(*each.learned);
      record.erase("tuned");
      text += fmt::format("{}{}\n", kept_table_mark, record.dump(-1, ' ', true, json::error_handler_t::replace));
    }
  }
  return text;
}

/// The tables that a header has kept. One that is damaged is simply learned again.
inline std::vector<learned_table> kept_tables_in(std::string_view header) {
  record_set kept;
  for (const std::string_view line : split(header, '\n')) {
    try {
      if (line.starts_with(kept_table_mark)) decode_into(kept, parse_json(line.substr(kept_table_mark.size())));
    } catch (const error& failure) {
      warn(fmt::format("the table that the header kept is replaced: {}", failure.what()));
    }
  }
  return std::move(kept.tables);
}

/// A kernel's table alone, or those of a family's members.
using table_group = std::vector<const kernel_table*>;

inline std::vector<table_group> by_family(const std::vector<kernel_table>& tables) {
  std::vector<table_group> groups;
  for (const kernel_table& each : tables) {
    const auto is_its_family = [&](const table_group& group) {
      const kernel_id& first = group.front()->schema.kernel;
      return first.is_member() && each.schema.kernel.is_member() && first.name() == each.schema.kernel.name();
    };
    const auto found = std::ranges::find_if(groups, is_its_family);
    if (found != groups.end()) {
      found->push_back(&each);
    } else {
      groups.push_back({&each});
    }
  }
  return groups;
}

inline void check_kernel_names(const std::vector<table_group>& groups, const std::string& outer) {
  check_namespace(outer);
  std::set<std::string> names;
  for (const table_group& each : groups) {
    const kernel_schema& schema = each.front()->schema;
    const std::string name = identifier(schema.kernel.name());
    if (name == outer && !schema.config_type.empty()) {
      refuse("the header's namespace would clash with the kernel {}; name the header {}_tuned.hpp, or pass --namespace",
             name, name);
    }
    if (!names.insert(name).second) refuse("two kernels would both be called {} in the header", name);
    check_kernel_name(schema, outer, groups.size() == 1);
    for (const kernel_table* member : each) check_inner_names(member->schema);
  }
}

inline void add_include(std::set<std::string>& lines, const std::string& include) {
  if (printable(include) != include || contains(include, "\""))
    refuse("a header cannot include '{}'", printable(include));
  if (!include.empty()) lines.insert(fmt::format("#include \"{}\"\n", include));
}

inline void add_includes(std::set<std::string>& lines, const kernel_schema& schema) {
  add_include(lines, schema.include);
  add_include(lines, schema.valid_include);
  if (schema.heuristic) add_include(lines, schema.heuristic->include);
  if (!schema.alternatives.empty()) lines.insert("#include <variant>\n");
  for (const kernel_schema& each : schema.alternatives) add_includes(lines, each);
}

inline std::string users_includes(const std::vector<kernel_table>& tables) {
  std::set<std::string> lines;
  std::set<std::string> declarations;
  for (const kernel_table& each : tables) {
    add_includes(lines, each.schema);
    for (const schema_key& key : each.schema.keys) add_include(lines, key.include);
    for (std::string& line : key_declarations(each.schema)) declarations.insert(std::move(line));
  }
  return joined(declarations, "") + joined(lines, "");
}

inline bool is_of_member(const kernel_table& table) { return table.schema.kernel.is_member(); }

/// The code that all headers of a release share, as far as these tables use it.
inline std::string header_shared_code(const std::vector<kernel_table>& tables) {
  const auto any = [&](bool (*needs)(const kernel_table&)) { return std::ranges::any_of(tables, needs); };
  std::string parts;
  const auto add = [&](std::string_view name, std::string_view code) {
    parts += fmt::format("#ifndef WARPTUNE_TABLE_6_{0}\n#define WARPTUNE_TABLE_6_{0}\n{1}#endif\n", name, code);
  };
  add("DISPATCH", header_dispatch_code);
  if (any(has_request)) add("ATTRIBUTES", header_attributes_code);
  if (any(has_devices)) add("DEVICES", header_devices_code);
  if (any(has_twins)) add("NAMES", header_names_code);
  if (any(has_named_targets)) add("NAMED_TARGETS", header_named_targets_code());
  if (any(has_choice_of_rows)) add("NEAREST", header_nearest_code);
  if (any(has_rule)) add("RULES", header_rules_code);
  if (any(has_restricted_configs)) add("ARCHITECTURES", header_architectures_code);
  if (any(valid_takes_sizes) || any(calls_shape) || any(heuristic_takes_sizes)) add("ARGUMENTS", header_argument_code);
  if (any(calls_shape)) add("SHAPES", header_shapes_code);
  const bool refuses = any(valid_takes_sizes) || any(is_of_member);
  if (refuses) add("REFUSAL", header_refusal_code);
  if (any(is_of_member)) add("FAMILIES", header_family_code);

  std::string text;
  if (refuses) text += "#include <cstdio>\n#include <cstdlib>\n#include <stdexcept>\n";
  if (refuses || any(has_definitions)) text += "#include <string>\n";
  if (any(is_of_member)) text += "#include <tuple>\n";
  text += fmt::format("namespace warptune_table_6 {{\n{}}}  // namespace warptune_table_6\n", parts);
  if (any(has_sizes)) text += header_capture_code;
  return text;
}

/// Each kernel has its own namespace inside `outer`; a header's only kernel is also visible in `outer` itself.
inline std::string header_text(const std::vector<kernel_table>& tables, const std::string& outer) {
  const std::vector<table_group> groups = by_family(tables);
  check_kernel_names(groups, outer);
  std::string summary;
  std::string data;
  std::string lookups;
  std::vector<kernel_table> written;
  for (const table_group& group : groups) {
    const kernel_table& each = *group.front();
    const std::string name = identifier(each.schema.kernel.name());
    const auto enclosed = [&](const std::string& body) {
      return fmt::format("\nnamespace {0} {{ {1}namespace {2} {{\n{3}}} }}  // namespace {0}::{2}\n", outer,
                         groups.size() == 1 ? "inline " : "", name, body);
    };
    if (is_of_member(each)) {
      const family_layout family(group, fmt::format("{}::{}", outer, name));
      summary += members_writer(family).summary();
      data += enclosed(members_writer(family).text());
      lookups += enclosed(family_lookup_writer(family).text());
      for (const named_table& one : family.tables()) written.push_back(one.table);
      continue;
    }
    written.push_back(each);
    summary += summary_lines(each);
    data += enclosed(data_writer(each).text());
    lookups += enclosed(lookup_writer(each).text());
  }
  return fmt::format(
      R"(// Generated by warptune from tuning records. Do not edit: tune again, or pin a config.
// clang-format off
// NOLINTBEGIN
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>
{}
{}{}
// The tables end here. Their intervals are 95%. The look-up follows.

{}{}{}// NOLINTEND
)",
      users_includes(tables), summary, data, header_shared_code(written), lookups, kept_tables_text(tables));
}

}  // namespace warptune::detail
