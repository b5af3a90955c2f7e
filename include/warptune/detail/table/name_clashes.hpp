// Refuses the names that would keep a generated header from compiling, even as identifiers.
#pragma once

#include <map>

#include <warptune/detail/records/schema.hpp>
#include <warptune/detail/table/identifiers.hpp>

namespace warptune::detail {

/// Checks names that share a scope. `noun` says what they are, and `taken` holds the header's own names there.
inline void check_names(const kernel_id& kernel, std::string_view noun, const std::vector<std::string>& names,
                        std::string_view taken = "") {
  std::map<std::string, std::string> spellings;
  for (const std::string& name : names) {
    const std::string spelling = identifier(name);
    const std::string subject = printable(fmt::format("the {} '{}' of {}", noun, name, kernel.name()));
    if (is_reserved_name(spelling)) refuse("{} has a name that C++ reserves for compilers; rename it", subject);
    if (is_among(taken, spelling) || is_name_of_shared_code(spelling))
      refuse("{} has a name that the header needs for itself; rename it", subject);
    const auto [earlier, is_new] = spellings.emplace(spelling, name);
    if (!is_new)
      refuse("{} and '{}' would both be called {} in the header", subject, printable(earlier->second), spelling);
  }
}

inline void check_parameter_names(const kernel_id& kernel, const kernel_schema& schema) {
  if (!schema.config_type.empty()) return;  // the members of the user's own struct have compiled already
  std::vector<std::string> names;
  names.reserve(schema.parameters.size());
  for (const parameter& each : schema.parameters) names.push_back(each.member);
  check_names(kernel, "parameter", names);
}

/// The names of its sizes, keys, parameters and alternatives.
inline void check_inner_names(const kernel_schema& schema) {
  check_names(schema.kernel, "size", schema.sizes, " RuleSize heuristic_for_keys valid_for_keys ");
  std::vector<std::string> keys;
  for (const field& each : schema.kernel.keys()) keys.push_back(each.name);
  check_names(schema.kernel, "key", keys, " Function ");
  if (schema.alternatives.empty()) check_parameter_names(schema.kernel, schema);
  for (const kernel_schema& each : schema.alternatives) {
    if (each.kernel.name() == "names")  // as in alternative_names
      refuse("the alternative 'names' of {} has a name that the header needs for itself; rename it",
             printable(schema.kernel.name()));
    check_parameter_names(schema.kernel, each);
  }
}

/// A header's only kernel shares the `outer` namespace with what an application calls, such as `lookup`.
inline void check_kernel_name(const kernel_schema& schema, const std::string& outer, bool is_only_kernel) {
  const std::string name = identifier(schema.kernel.name());
  const std::string shown = printable(schema.kernel.name());
  if (is_reserved_name(name)) refuse("the kernel '{}' has a name that C++ reserves for compilers; rename it", shown);
  if (name == "valid" || is_name_of_shared_code(name))
    refuse("the kernel '{}' has a name that the header needs for itself; rename it", shown);
  const bool hides_users_name = outer == schema.config_type.substr(0, schema.config_type.find('<')) ||
                                outer == schema.shape || (schema.heuristic && outer == schema.heuristic->function) ||
                                (outer == "valid" && schema.valid_sizes >= 0);
  if (hides_users_name)
    refuse("the header's namespace would clash with your own {}; rename the header, or pass --namespace", outer);
  constexpr std::string_view interface =
      " all_keys alternative_names beats_baseline config configs definitions device dispatch dispatch_among for_target"
      " has_member keys level lookup member sizes this_target ";
  if (!is_only_kernel || !is_among(interface, name)) return;
  const std::string clash = fmt::format("{}::{} would mean both the kernel and what the header offers", outer, name);
  if (schema.code_hash.empty()) refuse("{}; give the kernel another name, as with 'warptune import --kernel'", clash);
  // Such a header compiles, and its application may spell the name in full or never use it.
  warn(fmt::format("{0}; write {1}::{2}::{2} for the latter, or rename the kernel", clash, outer, name));
}

/// `outer` may be nested, as in "my::tuned".
inline void check_namespace(const std::string& outer) {
  const std::string scopes = replaced(outer, "::", " ");
  const std::vector<std::string_view> parts = split(scopes, ' ');
  const auto is_taken = [](std::string_view part) { return is_reserved_name(part) || is_name_of_shared_code(part); };
  if (is_global_of_c_library(std::string(parts.front())) || std::ranges::any_of(parts, is_taken)) {
    refuse("the header's namespace cannot be {}, since that name is taken; rename the header, or pass --namespace",
           outer);
  }
}

}  // namespace warptune::detail
