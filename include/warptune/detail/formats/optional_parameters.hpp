// Lets imported configs with different parameters share one struct.
//
// A parameter that some configs leave out is optional. It gets a flag, "has_NAME", and is 0, false or empty where that
// is false. So no config takes a value from another. Records hold neither the flags nor those values.
#pragma once

#include <warptune/detail/records/record.hpp>

namespace warptune::detail {

inline const parameter* find_parameter(const std::vector<parameter>& all, std::string_view name) {
  const auto found = std::ranges::find(all, name, &parameter::name);
  return found != all.end() ? &*found : nullptr;
}

/// What stands for a value that is left out. It does not change the parameter's type.
inline scalar blank_value(const parameter& declared) {
  const auto is_text = [](const scalar& each) { return std::holds_alternative<std::string>(each); };
  const auto is_bool = [](const scalar& each) { return std::holds_alternative<bool>(each); };
  if (std::ranges::any_of(declared.values, is_text)) return std::string();
  if (std::ranges::all_of(declared.values, is_bool)) return false;
  return std::int64_t{0};
}

/// The config as the struct holds it. One that has its flags already stays as it is.
inline fields with_presence_flags(const kernel_schema& schema, fields config) {
  for (const parameter& flag : schema.parameters) {
    if (flag.presence_of.empty() || find_field(config, flag.name) != nullptr) continue;
    const bool is_present = find_field(config, flag.presence_of) != nullptr;
    if (!is_present)
      config.push_back({flag.presence_of, blank_value(*find_parameter(schema.parameters, flag.presence_of))});
    config.push_back({flag.name, is_present});
  }
  return config;
}

/// The config as it was imported.
inline fields without_presence_flags(const kernel_schema& schema, fields config) {
  for (const parameter& flag : schema.parameters) {
    if (flag.presence_of.empty()) continue;
    const bool is_present = *find_field(config, flag.name) == scalar(true);
    std::erase_if(config, [&](const field& each) {
      return each.name == flag.name || (each.name == flag.presence_of && !is_present);
    });
  }
  return config;
}

/// Each parameter that any of the `schemas` has, with the values of all.
inline std::vector<parameter> all_parameters(const std::vector<kernel_schema*>& schemas) {
  std::vector<parameter> all;
  for (const kernel_schema* schema : schemas) {
    for (const parameter& own : schema->parameters) {
      auto known = std::ranges::find(all, own.name, &parameter::name);
      if (known == all.end()) known = all.insert(known, own);
      for (const scalar& value : own.values) {
        if (std::ranges::count(known->values, value) == 0) known->values.push_back(value);
      }
    }
  }
  return all;
}

inline bool have_same_parameters(const std::vector<kernel_schema*>& schemas) {
  return std::ranges::all_of(schemas, [&](const kernel_schema* each) {
    return std::ranges::is_permutation(each->parameters, schemas.front()->parameters, {}, &parameter::name,
                                       &parameter::name);
  });
}

/// Gives all imported `schemas` of one kernel the same parameters. Returns the names of the optional ones.
inline std::vector<std::string> join_parameters(const std::vector<kernel_schema*>& schemas) {
  const auto has_alternatives = [](const kernel_schema* each) { return !each->alternatives.empty(); };
  if (have_same_parameters(schemas) || std::ranges::any_of(schemas, has_alternatives)) return {};
  std::vector<parameter> parameters = all_parameters(schemas);
  std::vector<parameter> flags;
  std::vector<std::string> optional;
  for (parameter& each : parameters) {
    const auto has_it = [&](const kernel_schema* one) { return find_parameter(one->parameters, each.name) != nullptr; };
    if (std::ranges::all_of(schemas, has_it)) continue;
    const scalar blank = blank_value(each);
    if (std::ranges::count(each.values, blank) == 0) each.values.push_back(blank);
    std::string name = "has_" + each.name;
    while (find_parameter(parameters, name) != nullptr || find_parameter(flags, name) != nullptr) name += '_';
    flags.push_back({.name = name, .member = name, .enum_type = "", .values = {false, true}, .presence_of = each.name});
    optional.push_back(each.name);
  }
  parameters.insert(parameters.end(), flags.begin(), flags.end());
  for (kernel_schema* each : schemas) {
    each->parameters = parameters;
    each->default_config = with_presence_flags(*each, each->default_config);
  }
  return optional;
}

}  // namespace warptune::detail
