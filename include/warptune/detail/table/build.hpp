// Builds a kernel's table from records.
#pragma once

#include <warptune/detail/table/consolidate.hpp>
#include <warptune/detail/table/winners.hpp>

namespace warptune::detail {

inline const contender* find_contender(const std::vector<contender>& all, const std::string& config_key) {
  const auto found = std::find_if(all.begin(), all.end(),
                                  [&](const contender& each) { return fields_key(each.config) == config_key; });
  return found == all.end() ? nullptr : &*found;
}

inline double weight_of(const schema& names, const fields& problem) {
  for (const schema_problem& declared : names.problems) {
    if (fields_key(declared.sizes) == fields_key(problem)) return declared.weight;
  }
  return 1;
}

/// Only winners may serve other sizes, so that a challenger which merely tied never enters the table.
inline std::vector<const contender*> choose_contenders(const std::vector<verdict>& verdicts, const schema& names,
                                                       double tolerance) {
  std::vector<std::string> winners;
  for (const verdict& each : verdicts) {
    const std::string key = fields_key(each.contenders.front().config);
    if (std::find(winners.begin(), winners.end(), key) == winners.end()) winners.push_back(key);
  }
  std::vector<cover_problem> problems;
  for (const verdict& each : verdicts) {
    cover_problem& problem = problems.emplace_back(cover_problem{weight_of(names, each.where.problem), {}});
    const contender& best = each.contenders.front();
    for (const std::string& key : winners) {
      const contender* other = find_contender(each.contenders, key);
      const bool known = other != nullptr && best.time_ms > 0;
      problem.slowdown.push_back(other == &best ? 1
                                 : known        ? std::max(1 + 1e-9, other->time_ms / best.time_ms)
                                                : infinity);
    }
  }
  const consolidation cover(problems, tolerance);
  std::vector<const contender*> chosen;
  chosen.reserve(verdicts.size());
  for (std::size_t i = 0; i < verdicts.size(); ++i)
    chosen.push_back(find_contender(verdicts[i].contenders, winners[cover.config_for(i)]));
  return chosen;
}

inline std::vector<std::int64_t> ordered_sizes(const schema& names, const fields& problem) {
  std::vector<std::int64_t> sizes;
  sizes.reserve(names.sizes.size());
  for (const std::string& name : names.sizes) sizes.push_back(std::get<std::int64_t>(*find_field(problem, name)));
  return sizes;
}

inline std::size_t add_config(kernel_table& table, const contender& chosen) {
  const auto same = [&](const table_config& each) { return fields_key(each.values) == fields_key(chosen.config); };
  const auto index =
      static_cast<std::size_t>(std::find_if(table.configs.begin(), table.configs.end(), same) - table.configs.begin());
  if (index == table.configs.size()) table.configs.push_back({chosen.config, {}});
  if (index == 0) return index;  // the default config is the fallback, so it has to compile everywhere
  std::set<int> allowed(table.configs[index].only_on.begin(), table.configs[index].only_on.end());
  allowed.insert(chosen.only_on.begin(), chosen.only_on.end());
  table.configs[index].only_on.assign(allowed.begin(), allowed.end());
  return index;
}

inline kernel_table build_table(const record_set& records, const schema& names, const config_resolver& resolve,
                                const table_options& options) {
  kernel_table table{names, {{names.baseline, {}}}, {}};
  for (std::vector<verdict>& verdicts : current_verdicts(records, names, resolve, options)) {
    std::sort(verdicts.begin(), verdicts.end(), [&](const verdict& a, const verdict& b) {
      return ordered_sizes(names, a.where.problem) < ordered_sizes(names, b.where.problem);
    });
    const std::vector<const contender*> chosen = choose_contenders(verdicts, names, options.tolerance);
    device_table device{verdicts.front().where.device,
                        verdicts.front().where.cache,
                        {},
                        verdicts.front().where.source == origin::estimated};
    for (std::size_t i = 0; i < verdicts.size(); ++i) {
      const verdict& each = verdicts[i];
      table_entry entry{ordered_sizes(names, each.where.problem),
                        add_config(table, *chosen[i]),
                        *chosen[i],
                        each.baseline,
                        weight_of(names, each.where.problem),
                        {}};
      if (each.where.source != origin::measured) entry.marks.emplace_back(name_of(each.where.source));
      if (each.where.flush.empty() &&
          std::ranges::any_of(verdicts, [](const verdict& one) { return !one.where.flush.empty(); }))
        entry.marks.emplace_back("flushed by writing");
      if (!each.confirmed) entry.marks.emplace_back("unconfirmed");
      if (each.stale) entry.marks.emplace_back("stale");
      table.stale_entries += each.stale ? 1 : 0;
      device.entries.push_back(std::move(entry));
    }
    for (const schema_problem& declared : names.problems) {
      const auto covers = [&](const verdict& each) {
        return fields_key(each.where.problem) == fields_key(declared.sizes);
      };
      if (std::none_of(verdicts.begin(), verdicts.end(), covers))
        table.gaps.push_back(fields_text(declared.sizes) + " on " + device_text(device.device));
    }
    table.devices.push_back(std::move(device));
  }
  return table;
}

inline kernel_table pinned_table(const schema& names, const fields& config) {
  return {names, {{config, {}}}, {}, true};
}

inline void add_fallbacks(kernel_table& table, const record_set& records, const config_resolver& resolve) {
  const schema& names = table.names;
  if (names.valid_sizes <= 0 || names.config_type.empty()) return;
  const auto faulty = faulty_configs(records, names);
  const auto add = [&](const fields& config) {
    const std::size_t index = add_config(table, {config, 0, {}, 0, {}});
    if (index != 0 && table.configs[index].only_on.empty()) table.fallbacks.push_back(index);
    return index;
  };
  add(names.baseline);
  for (const fields& each : names.fallbacks) {
    const std::optional<fields> config = resolve(each);
    if (!config || faulty.contains(fields_key(*config))) continue;
    const std::size_t known = table.configs.size();
    if (add(*config) < known) continue;
    table.configs.back().checked =
        std::ranges::any_of(records.measurements, [&, key = fields_key(*config)](const measurement& one) {
          return one.where.kernel == names.kernel && one.result.time_ms > 0 && fields_key(one.config) == key;
        });
  }
}

/// The config that `pins` fixes for this kernel, if any. A pin is "NAME=VALUE,..." after an optional "KERNEL:".
inline std::optional<fields> pinned_config(const std::vector<std::string>& pins, const schema& names,
                                           const config_resolver& resolve) {
  std::optional<fields> config;
  for (const std::string& pin : pins) {
    const std::size_t colon = pin.find(':');
    if (colon != std::string::npos && trimmed(pin.substr(0, colon)) != names.kernel) continue;
    config = resolve(parse_fields(pin.substr(colon + 1), "--pin"));
    if (!config)
      refuse("--pin '{}' is not a config of {}, whose default is {}", pin, names.kernel, fields_text(names.baseline));
  }
  return config;
}

inline void add_values(schema& names, const schema& other) {
  for (schema_parameter& own : names.parameters) {
    for (const schema_parameter& theirs : other.parameters) {
      if (theirs.name != own.name) continue;
      for (const scalar& value : theirs.values) {
        if (std::find(own.values.begin(), own.values.end(), value) == own.values.end()) own.values.push_back(value);
      }
    }
  }
}

/// The latest schema of each kernel, in order of name. An imported one has the values of all the kernel's imports.
inline std::vector<schema> current_schemas(const record_set& records) {
  std::map<std::string, const schema*> latest;
  for (const schema& each : records.schemas) latest[each.kernel] = &each;
  std::vector<schema> all;
  for (const auto& [name, each] : latest) {
    schema& names = all.emplace_back(*each);
    if (!names.code.empty()) continue;
    for (const schema& other : records.schemas) {
      if (other.kernel == name) add_values(names, other);
    }
  }
  return all;
}

}  // namespace warptune::detail
