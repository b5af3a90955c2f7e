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

inline double weight_of(const kernel_schema& schema, const fields& problem) {
  for (const schema_problem& declared : schema.problems) {
    if (fields_key(declared.sizes) == fields_key(problem)) return declared.weight;
  }
  return 1;
}

/// Only winners may serve other sizes, so that a challenger which merely tied never enters the table.
inline std::vector<const contender*> choose_contenders(const std::vector<winner>& winners, const kernel_schema& schema,
                                                       double tolerance) {
  std::vector<std::string> winning_keys;
  for (const winner& each : winners) {
    const std::string key = fields_key(each.contenders.front().config);
    if (std::find(winning_keys.begin(), winning_keys.end(), key) == winning_keys.end()) winning_keys.push_back(key);
  }
  std::vector<cover_problem> problems;
  for (const winner& each : winners) {
    cover_problem& problem = problems.emplace_back(cover_problem{weight_of(schema, each.where.problem), {}});
    const contender& best = each.contenders.front();
    for (const std::string& key : winning_keys) {
      const contender* other = find_contender(each.contenders, key);
      const bool known = other != nullptr && best.time_ms > 0;
      problem.slowdown.push_back(other == &best ? 1
                                 : known        ? std::max(1 + 1e-9, other->time_ms / best.time_ms)
                                                : infinity);
    }
  }
  const consolidation cover(problems, tolerance);
  std::vector<const contender*> chosen;
  chosen.reserve(winners.size());
  for (std::size_t i = 0; i < winners.size(); ++i)
    chosen.push_back(find_contender(winners[i].contenders, winning_keys[cover.config_for(i)]));
  return chosen;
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

inline kernel_table build_table(const record_set& records, const kernel_schema& schema, const config_resolver& resolve,
                                const table_options& options) {
  kernel_table table{schema, {{schema.default_config, {}}}, {}};
  for (std::vector<winner>& winners : current_winners(records, schema, resolve, options)) {
    std::sort(winners.begin(), winners.end(), [&](const winner& a, const winner& b) {
      return ordered_sizes(schema, a.where.problem) < ordered_sizes(schema, b.where.problem);
    });
    const std::vector<const contender*> chosen = choose_contenders(winners, schema, options.tolerance);
    device_table device{winners.front().where.device,
                        winners.front().where.cache,
                        {},
                        winners.front().where.source == origin::estimated};
    for (std::size_t i = 0; i < winners.size(); ++i) {
      const winner& each = winners[i];
      table_entry entry{ordered_sizes(schema, each.where.problem),
                        add_config(table, *chosen[i]),
                        *chosen[i],
                        each.baseline,
                        weight_of(schema, each.where.problem),
                        {}};
      if (each.where.source != origin::measured) entry.marks.emplace_back(name_of(each.where.source));
      if (each.where.flush.empty() &&
          std::ranges::any_of(winners, [](const winner& one) { return !one.where.flush.empty(); }))
        entry.marks.emplace_back("flushed by writing");
      if (!each.confirmed) entry.marks.emplace_back("unconfirmed");
      if (each.stale) entry.marks.emplace_back("stale");
      table.stale_entries += each.stale ? 1 : 0;
      device.entries.push_back(std::move(entry));
    }
    for (const schema_problem& declared : schema.problems) {
      const auto covers = [&](const winner& each) {
        return fields_key(each.where.problem) == fields_key(declared.sizes);
      };
      if (std::none_of(winners.begin(), winners.end(), covers))
        table.gaps.push_back(fields_text(declared.sizes) + " on " + device_text(device.device));
    }
    table.devices.push_back(std::move(device));
  }
  return table;
}

inline kernel_table pinned_table(const kernel_schema& schema, const fields& config) {
  return {schema, {{config, {}}}, {}, true};
}

inline void add_fallbacks(kernel_table& table, const record_set& records, const config_resolver& resolve) {
  const kernel_schema& schema = table.schema;
  if (schema.valid_sizes <= 0 || schema.config_type.empty()) return;
  const auto faulty = faulty_configs(records, schema);
  const auto add = [&](const fields& config) {
    const std::size_t index = add_config(table, {config, 0, {}, 0, {}});
    if (index != 0 && table.configs[index].only_on.empty()) table.fallbacks.push_back(index);
    return index;
  };
  add(schema.default_config);
  for (const fields& each : schema.fallbacks) {
    const std::optional<fields> config = resolve(each);
    if (!config || faulty.contains(fields_key(*config))) continue;
    const std::size_t known = table.configs.size();
    if (add(*config) < known) continue;
    table.configs.back().checked =
        std::ranges::any_of(records.measurements, [&, key = fields_key(*config)](const measurement& one) {
          return one.where.kernel == schema.kernel && one.result.time_ms > 0 && fields_key(one.config) == key;
        });
  }
}

}  // namespace warptune::detail
