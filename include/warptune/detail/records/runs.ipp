// The functions of runs.hpp.
#pragma once

#include <map>
#include <memory_resource>
#include <set>
#include <unordered_set>

#include <warptune/detail/records/runs.hpp>

namespace warptune::detail {

run_filter with_best_names(run_filter filter, const record_set& records) {
  if (filter.kernel.empty() && filter.device.empty()) return filter;
  named_choices kernels;
  named_choices devices;
  const auto note = [&](const auto& results) {
    for (const auto& each : results) {
      kernels.try_emplace(each.where.kernel.name(), each.where.kernel.name());
      devices.try_emplace(device_text(each.where.device), each.where.device.name);
    }
  };
  note(records.measurements);
  note(records.decisions);
  note(records.benchmarks);
  if (!filter.kernel.empty()) filter.kernel = only_match(kernels, filter.kernel, "kernel");
  if (filter.device.empty()) return filter;
  required_matches(devices, filter.device, "device");
  filter.least_device_fit = best_fit(devices, filter.device);
  return filter;
}

std::vector<run_results> runs_of(const record_set& records, const run_filter& filter) {
  std::vector<run_results> runs;
  std::map<std::string, std::size_t> places;
  std::pmr::monotonic_buffer_resource memory;
  std::pmr::vector<std::pmr::unordered_set<std::uint64_t>> configs(&memory);
  std::size_t place = 0;
  for (auto each = records.measurements.rbegin(); each != records.measurements.rend(); ++each) {
    if (!filter.passes(each->where)) continue;
    if (runs.empty() || !each->where.repeats(runs[place].front()->where))
      place = places.try_emplace(each->where.key(), runs.size()).first->second;
    runs.resize(places.size());
    configs.resize(places.size());
    if (configs[place].insert(fields_hash(each->config)).second) runs[place].push_back(&*each);
  }
  std::reverse(runs.begin(), runs.end());
  for (run_results& each : runs) std::reverse(each.begin(), each.end());
  return runs;
}

std::vector<run_results> runs_of_kernel(const record_set& records, const kernel_id& kernel) {
  std::vector<run_results> runs = runs_of(records, {.kernel = kernel.name(), .keys = kernel.keys()});
  std::erase_if(runs, [&](const run_results& each) { return each.front()->where.kernel != kernel; });
  return runs;
}

std::vector<run_results> latest_runs(const record_set& records, const run_filter& filter) {
  std::map<std::string, run_results> latest;
  for (run_results& each : runs_of(records, with_best_names(filter, records))) {
    context where = each.front()->where;
    where.code_hash.clear();
    where.inputs.clear();
    where.how.flush.clear();
    latest[where.key()] = std::move(each);
  }
  if (latest.empty()) refuse("no measurement matches");
  std::vector<run_results> runs;
  runs.reserve(latest.size());
  for (auto& [key, each] : latest) runs.push_back(std::move(each));
  return runs;
}

run_results only_run(const record_set& records, const run_filter& filter) {
  const std::vector<run_results> runs = latest_runs(records, filter);
  if (runs.size() == 1) return runs.front();
  std::string choices;
  for (std::size_t i = 0; i < std::min<std::size_t>(runs.size(), 20); ++i) {
    const context& where = runs[i].front()->where;
    choices += "\n  " + printable(fmt::format("{} on {} {} {}", where.kernel, where.device.name,
                                              fields_text(where.problem), where.how.cache));
  }
  refuse("there are {} runs; choose one with --kernel, --key, --device, --size or --cache:{}", runs.size(), choices);
}

inline void sort_values(parameter& made) {
  const auto number = [](const scalar& each) { return to_number<double>(scalar_key(each)).value_or(infinity); };
  std::stable_sort(made.values.begin(), made.values.end(),
                   [&](const scalar& a, const scalar& b) { return number(a) < number(b); });
}

/// Of configs that all have the same.
inline std::vector<parameter> common_parameters(const std::vector<const measurement*>& all) {
  std::vector<parameter> parameters;
  for (const field& first : all.front()->config) {
    std::set<scalar> values;
    for (const measurement* each : all) {
      const scalar* value = find_field(each->config, first.name);
      if (value == nullptr || each->config.size() != all.front()->config.size()) {
        refuse("the configs '{}' and '{}' have different parameters", printable(fields_text(all.front()->config)),
               printable(fields_text(each->config)));
      }
      values.insert(*value);
    }
    sort_values(parameters.emplace_back(parameter{first.name, first.name, "", {values.begin(), values.end()}}));
  }
  if (parameters.empty()) refuse("a config has no parameter");
  return parameters;
}

/// None unless each config names one, and they differ in their parameters.
inline std::vector<kernel_schema> alternatives_of(const std::vector<const measurement*>& all) {
  std::map<std::string, std::vector<const measurement*>> groups;
  for (const measurement* each : all) {
    const std::optional<std::string> name = alternative_in(each->config);
    if (!name) return {};
    groups[*name].push_back(each);
  }
  std::vector<kernel_schema> alternatives;
  for (const auto& [name, own] : groups) {
    kernel_schema& made = alternatives.emplace_back();
    made.kernel = kernel_id(name);
    made.parameters = common_parameters(own);
    std::erase_if(made.parameters, [](const parameter& each) { return each.name == alternative_field; });
    made.default_config = without_alternative(own.front()->config);
  }
  const auto is_like_first = [&](const kernel_schema& each) {
    return std::ranges::is_permutation(each.parameters, alternatives[0].parameters, {}, &parameter::name,
                                       &parameter::name);
  };
  if (std::ranges::all_of(alternatives, is_like_first)) alternatives.clear();
  return alternatives;
}

std::vector<parameter> parameters_of(const std::vector<const measurement*>& all) {
  kernel_schema schema = schema_of_configs(all);
  for (const kernel_schema& alternative : schema.alternatives) {
    for (const parameter& own : alternative.parameters) {
      auto joined = std::ranges::find(schema.parameters, own.name, &parameter::name);
      if (joined == schema.parameters.end()) joined = schema.parameters.insert(joined, own);
      std::set<scalar> values(own.values.begin(), own.values.end());
      values.insert(joined->values.begin(), joined->values.end());
      joined->values.assign(values.begin(), values.end());
      sort_values(*joined);
    }
  }
  return std::move(schema.parameters);
}

kernel_schema schema_of_configs(const std::vector<const measurement*>& all) {
  kernel_schema schema;
  schema.alternatives = alternatives_of(all);
  if (schema.alternatives.empty()) {
    schema.parameters = common_parameters(all);
  } else {
    join_alternatives(schema);
  }
  return schema;
}

}  // namespace warptune::detail
