// The functions of emit.hpp.
#pragma once

#include <ranges>

#include <warptune/detail/records/writing.hpp>
#include <warptune/detail/support/files.hpp>
#include <warptune/detail/table/defines.hpp>
#include <warptune/detail/table/emit.hpp>
#include <warptune/detail/table/pins.hpp>
#include <warptune/detail/table/recorded_choices.hpp>
#include <warptune/detail/table/shipped.hpp>

namespace warptune::detail {

std::string namespace_for(const emit_options& options) {
  if (options.outer_namespace.empty()) return identifier(fs::path(options.header).stem().string());
  if (!is_qualified_name(options.outer_namespace))
    refuse("--namespace needs a C++ name, not '{}'", options.outer_namespace);
  return options.outer_namespace;
}

void check_pins(const emit_options& options, const std::vector<emitted_kernel>& kernels) {
  for (const std::string& pin : options.pins) {
    const pin_parts parts = parts_of_pin(pin);
    const auto is_named = [&](const emitted_kernel& each) { return parts.applies_to(each.schema.kernel); };
    if (!parts.kernel || std::ranges::any_of(kernels, is_named)) continue;
    if (parts.keys.empty()) refuse("--pin '{}' names no kernel", pin);
    refuse("--pin '{}' names no member of a family", pin);
  }
}

std::optional<fields> pinned_config(const std::vector<std::string>& pins, const kernel_schema& schema,
                                    const config_resolver& resolve) {
  std::optional<fields> config;
  for (const std::string& pin : pins) {
    const pin_parts parts = parts_of_pin(pin);
    if (!parts.applies_to(schema.kernel)) continue;
    config = resolve(parse_fields(parts.config, "--pin"));
    if (!config)
      refuse("--pin '{}' is not a config of {}, whose default is {}", pin, schema.kernel,
             fields_text(schema.default_config));
  }
  return config;
}

/// A family's untuned members have their stated fallbacks, so only a family with no table at all falls short.
inline void report_shortfalls(const table_group& group, bool strict) {
  const auto complain = [&](const std::string& complaint, const char* consequence) {
    if (strict) throw error(complaint + "; tune it again", exit_status::check_failed);
    warn(complaint + "; " + consequence);
  };
  const auto is_untuned = [](const kernel_table* each) { return each->devices.empty() && !each->pinned; };
  if (std::ranges::all_of(group, is_untuned)) {
    const kernel_schema& schema = group.front()->schema;
    const char* consequence = "the header holds its default config";
    if (schema.heuristic) consequence = "the header keeps its heuristic";
    complain("no record gives a winner for " + printable(schema.kernel.name()), consequence);
  }
  for (const kernel_table* table : group) {
    if (table->gaps.empty()) continue;
    std::string gaps = printable(table->gaps.front());
    if (table->gaps.size() > 1) gaps += fmt::format(" and {} more", table->gaps.size() - 1);
    const char* consequence = "the nearest tuned size stands in";
    if (table->schema.heuristic) consequence = "the heuristic stays there";
    complain(fmt::format("{} has no winner for {}", printable(table->schema.kernel.text()), gaps), consequence);
  }
  for (const kernel_table* table : group) {
    for (const device_table& each : table->devices) {
      if (!lacks_constant(*table, each)) continue;
      complain(printable(fmt::format(
                   "the winner of {} on {} is no constant, since it is stale or lacks a validation or launch bounds",
                   table->schema.kernel.text(), device_text(each.device))),
               "device code gets the default config");
    }
  }
}

/// "scale on A and B; sum on A", for the tables that have a row in `state`. Empty if none has.
inline std::string devices_in_state(const std::vector<kernel_table>& tables, freshness state) {
  std::vector<std::string> kernels;
  for (const kernel_table& table : tables) {
    std::vector<std::string> devices;
    for (const device_table& each : table.devices) {
      if (std::ranges::count(each.entries, state, &table_entry::state) > 0) devices.push_back(device_text(each.device));
    }
    if (!devices.empty()) kernels.push_back(table.schema.kernel.text() + " on " + joined(devices, ", "));
  }
  return printable(joined(kernels, "; "));
}

inline void report_outdated(const std::vector<kernel_table>& tables, const emit_options& options) {
  std::string complaint;
  if (const std::string stale = devices_in_state(tables, freshness::stale); !stale.empty())
    complaint += fmt::format("the machine code, the launch or the data has changed, so winners are stale: {}. ", stale);
  if (const std::string unknown = devices_in_state(tables, freshness::unknown); !unknown.empty())
    complaint += fmt::format("{} source has changed, and nothing tells whether winners are stale: {}. ",
                             complaint.empty() ? "the" : "The", unknown);
  if (complaint.empty()) return;
  std::string accept = "the tuner's 'accept'";
  if (!options.tuning.empty()) accept = "the target " + options.tuning + "_accept";
  complaint += fmt::format("Tune again on those devices, or carry on without them through {}", accept);
  if (options.strict) throw error(complaint, exit_status::check_failed);
  warn(complaint + ". Until then they stay in use");
}

/// A table has faults only in its default config and in a pinned one.
inline void report_validation(const kernel_table& table, bool strict) {
  const auto complain = [&](const std::string& complaint) {
    if (strict) throw error(complaint, exit_status::check_failed);
    warn(complaint);
  };
  const std::string name = printable(table.schema.kernel.text());
  for (const table_config& each : table.configs) {
    if (each.fault.empty()) continue;
    const bool is_pin = table.pinned && &each == &table.configs.front();
    complain(printable(fmt::format("the {} config of {} ({}) has a recorded fault, {}; it has to pass there again",
                                   is_pin ? "pinned" : "default", name, fields_text(each.values), each.fault)));
  }
  for (const std::string& each : table.heuristic_faults)
    complain(printable(fmt::format("the heuristic of {} is passed over for one of its configs: {}", name, each)));
  if (table.held_back > 0 && table.configs.front().fault.empty()) {
    complain(fmt::format("the header leaves out {} of {} that no validation has passed; run the tuner's 'validate'",
                         counted(static_cast<std::int64_t>(table.held_back), "config"), name));
  }
  bool released = false;
  bool moved = false;
  for (const device_table& device : table.devices) {
    for (const table_entry& each : device.entries) {
      released = released || each.validated.state == validation_state::released;
      moved = moved || each.validated.at_other_sizes;
    }
  }
  if (released)
    warn(
        fmt::format("some winners of {} were recorded without validation; they stay in use, and the tuner's "
                    "'validate' checks them",
                    name));
  if (moved) {
    complain(
        fmt::format("the table of {} gives its configs other sizes than those that they were validated for; run the "
                    "tuner's 'validate' with this header's options",
                    name));
  }
}

kernel_schema with_choices(const emitted_kernel& kernel, const record_set& records) {
  kernel_schema schema = kernel.schema;
  if (!schema.heuristic || !kernel.heuristic) return schema;
  const bool takes_sizes = schema.heuristic->takes_sizes;
  std::set<std::pair<int, size_row>> places;
  if (!takes_sizes) {
    for (const int each : older_architectures) places.emplace(each, size_row{});
    for (const architecture& each : architectures) places.emplace(each.number, size_row{});
  }
  const auto add_places = [&](const auto& results) {
    for (const auto& each : results) {
      if (each.where.kernel != schema.kernel || !has_sizes_of(schema, each.where.problem)) continue;
      size_row sizes;
      if (takes_sizes) sizes = ordered_sizes(schema, each.where.problem);
      places.emplace(each.where.device.arch, std::move(sizes));
    }
  };
  add_places(records.measurements);
  add_places(records.decisions);
  for (const auto& [arch, sizes] : places) {
    if (std::optional<heuristic_config> choice = kernel.heuristic(arch, sizes))
      schema.heuristic->choices[{arch, sizes}] = schema.heuristic->add(std::move(*choice));
  }
  return schema;
}

kernel_table table_for(const record_set& records, const emitted_kernel& kernel, const emit_options& options) {
  config_resolver resolve = kernel.resolve;
  if (!resolve) resolve = resolver_of(kernel.schema);
  const std::optional<fields> pinned = pinned_config(options.pins, kernel.schema, resolve);
  if (!pinned) return build_table(records, with_choices(kernel, records), resolve, options.table);
  return table_vetting(records, kernel.schema, resolve, options.table).pinned_to(*pinned);
}

std::vector<kernel_table> tables_for(const record_set& records, const std::vector<emitted_kernel>& kernels,
                                     const emit_options& options) {
  std::vector<kernel_table> tables;
  tables.reserve(kernels.size());
  for (const emitted_kernel& each : kernels) tables.push_back(table_for(records, each, options));
  lend_tables(records, tables);
  return tables;
}

kernel_table table_among(const record_set& records, const emitted_kernel& kernel,
                         const std::vector<emitted_kernel>& others, const emit_options& options) {
  std::vector<emitted_kernel> related = {kernel};
  if (!kernel.schema.admitted.empty()) {
    std::ranges::copy_if(others, std::back_inserter(related),
                         [&](const emitted_kernel& each) { return may_borrow(kernel.schema, each.schema); });
  }
  return std::move(tables_for(records, related, options).front());
}

bool write_header(const std::string& file, const std::vector<kernel_table>& tables,
                  const std::string& outer_namespace) {
  return replace_output(file, header_text(tables, outer_namespace));
}

emit_summary emit_header(const record_set& records, const std::vector<emitted_kernel>& kernels, emit_options options) {
  check_pins(options, kernels);
  std::error_code ignored;
  if (fs::is_regular_file(options.header, ignored)) options.table.earlier = kept_tables_in(read_file(options.header));
  emit_summary summary;
  std::vector<kernel_table> tables;
  for (const emitted_kernel& kernel : kernels) {
    const kernel_schema& schema = kernel.schema;
    if (!kernel.objection.empty()) refuse("{}", kernel.objection);
    if (schema.valid_sizes > 0 && schema.config_type.empty()) {
      warn(fmt::format("the valid() of {} was defined in its tuner's own file, so the header cannot call it",
                       printable(schema.kernel.text())));
    }
    const kernel_table& table = tables.emplace_back(table_for(records, kernel, options));
    report_validation(table, options.strict);
    if (table.pinned || (is_of_member(table) && table.devices.empty())) continue;
    const bool is_import = schema.code_hash.empty();  // which has no default config
    const std::size_t held = 1 + table.fallbacks.size();
    if (!is_import && options.table.most_configs > 0 && options.table.most_configs <= held) {
      warn(fmt::format(
          "the default and fallback configs of {} leave no room under --max-configs {}, so a table may hold {}",
          printable(schema.kernel.text()), options.table.most_configs, held + 1));
    }
    for (const device_table& each : table.devices) {
      summary.entries += static_cast<std::size_t>(std::ranges::count(each.entries, false, &table_entry::is_reserve));
      if (each.learned) summary.learned.push_back(*each.learned);
    }
    summary.stale_entries += table.stale_entries;
  }
  report_outdated(tables, options);
  lend_tables(records, tables);
  for (const table_group& each : by_family(tables)) report_shortfalls(each, options.strict);
  if (!options.defines.empty()) replace_output(options.defines, defines_text(tables));
  summary.changed = write_header(options.header, tables, namespace_for(options));
  return summary;
}

/// Adds the alternatives and the parameters' values that only `other` has.
inline void add_values(kernel_schema& schema, const kernel_schema& other) {
  for (const kernel_schema& theirs : other.alternatives) {
    if (schema.alternatives.empty()) break;
    const auto own = std::ranges::find(schema.alternatives, theirs.kernel, &kernel_schema::kernel);
    if (own != schema.alternatives.end()) {
      add_values(*own, theirs);
    } else {
      schema.alternatives.push_back(theirs);
    }
  }
  for (parameter& own : schema.parameters) {
    for (const parameter& theirs : other.parameters) {
      if (theirs.name != own.name) continue;
      std::set<scalar> known(own.values.begin(), own.values.end());
      for (const scalar& value : theirs.values) {
        if (known.insert(value).second) own.values.push_back(value);
      }
    }
  }
}

std::vector<kernel_schema> current_schemas(const record_set& records) {
  std::map<kernel_id, std::vector<const kernel_schema*>> versions;
  for (const kernel_schema& each : records.schemas) versions[each.kernel].push_back(&each);
  std::map<std::string, const kernel_schema*> latest;  // of each name, from a tuner
  for (const kernel_schema& each : records.schemas) {
    if (!each.code_hash.empty()) latest[each.kernel.name()] = &each;
  }
  for (const auto& [name, schema] : latest) {
    for (const fields& each : schema->retired) versions.erase(kernel_id(name, each));
  }
  std::vector<kernel_schema> all;
  for (const auto& [name, own] : versions) {
    kernel_schema& schema = all.emplace_back(*own.back());
    gather_choices(schema, own);
    if (!schema.code_hash.empty() || own.size() == 1) continue;
    for (const kernel_schema* other : own) add_values(schema, *other);
  }
  return all;
}

}  // namespace warptune::detail
