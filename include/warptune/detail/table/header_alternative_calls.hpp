// Writes how a generated header calls the user's functions of each alternative: valid(), and those given to dispatch.
#pragma once

#include <warptune/detail/table/header_configs.hpp>

namespace warptune::detail {

/// What `dispatch` calls the function for one alternative.
inline std::string function_for(const kernel_schema& alternative) {
  return identifier("for_" + alternative.kernel.name());
}

/// The template parameters of `dispatch`.
inline std::string function_types(const kernel_schema& schema) {
  if (schema.alternatives.empty()) return "class Function";
  std::vector<std::string> parts(schema.alternatives.size());
  for (std::size_t i = 0; i < parts.size(); ++i) parts[i] = fmt::format("class Function{}", i);
  return joined(parts, ", ");
}

/// An alternative that has no config in the header is never called.
inline std::string function_parameters(const kernel_schema& schema) {
  if (schema.alternatives.empty()) return "Function&& function";
  std::vector<std::string> parts(schema.alternatives.size());
  for (std::size_t i = 0; i < parts.size(); ++i)
    parts[i] = fmt::format("[[maybe_unused]] Function{}&& {}", i, function_for(schema.alternatives[i]));
  return joined(parts, ", ");
}

/// `is_valid` for the whole config, which asks the valid() of its alternative unless that takes a family's keys.
inline std::string alternatives_valid_code(const kernel_schema& schema) {
  const auto call = [&](std::size_t place) -> std::string {
    const kernel_schema& each = schema.alternatives[place];
    if (!calls_valid(each) || each.valid_takes_keys) return "true";
    if (each.valid_sizes == 0) return fmt::format("valid(std::get<{}>(c))", place);
    return fmt::format("is_valid_alternative(0, std::get<{}>(c), at...)", place);
  };
  return fmt::format(R"(// Calls valid() with the types that it names, or else with 64-bit sizes.
template <class Config, class... Size, class = decltype(valid(std::declval<const Config&>(), {{Size{{}}}}...))>
constexpr auto is_valid_alternative(int, const Config& c, Size... at) -> decltype(valid(c, at...)) {{ return valid(c, at...); }}
template <class Config, class... Size>
constexpr bool is_valid_alternative(long, const Config& c, Size... at) {{ return valid(c, at.value...); }}
template <class... Size> constexpr bool is_valid(int, const config& c, [[maybe_unused]] Size... at) {{
{}}}
)",
                     alternatives_writer(schema).returns("c", call));
}

/// For a family. `{0}` declares its keys as template parameters, and `{1}` names them.
inline constexpr std::string_view keyed_alternatives_valid_code =
    R"(template <{0}, class Config, class... Size>
constexpr auto asks_valid(warptune_table_6::way<2>, const Config& c, Size... at) -> decltype(valid<{1}>(c, at.value...)) {{ return is_valid<{1}>(0, c, at...); }}
template <{0}, class Config, class... Size>
constexpr auto asks_valid(warptune_table_6::way<1>, const Config& c, Size...) -> decltype(valid<{1}>(c)) {{ return valid<{1}>(c); }}
template <{0}, class Config, class... Size>
constexpr bool asks_valid(warptune_table_6::way<0>, const Config&, Size...) {{ return true; }}
template <{0}, std::size_t Index = 0, class... Config, class... Size>
constexpr bool is_valid(int, const std::variant<Config...>& c, Size... at) {{
  if constexpr (Index + 1 < sizeof...(Config)) {{
    if (c.index() != Index) return is_valid<{1}, Index + 1>(0, c, at...);
  }}
  return asks_valid<{1}>(warptune_table_6::way<2>{{}}, std::get<Index>(c), at...);
}}
)";

}  // namespace warptune::detail
