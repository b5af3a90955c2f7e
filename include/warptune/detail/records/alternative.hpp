// A config of a kernel with alternatives names one of them, and has only that one's parameters.
#pragma once

#include <warptune/detail/records/fields.hpp>

namespace warptune::detail {

inline constexpr const char* alternative_field = "alternative";

inline std::optional<std::string> alternative_in(const fields& config) {
  const scalar* name = find_field(config, alternative_field);
  return name != nullptr ? std::optional(scalar_text(*name)) : std::nullopt;
}

inline fields with_alternative(const std::string& name, fields own) {
  own.insert(own.begin(), {alternative_field, parse_scalar(name)});
  return own;
}

inline fields without_alternative(fields config) {
  std::erase_if(config, [](const field& each) { return each.name == alternative_field; });
  return config;
}

/// As in "tiled.block", since two alternatives may each have a parameter of one name.
inline std::string qualified_parameter(const std::optional<std::string>& alternative, const std::string& name) {
  return alternative && name != alternative_field ? *alternative + "." + name : name;
}

}  // namespace warptune::detail
