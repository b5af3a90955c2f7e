// Finds the name and the header under which a generated header can call a kernel's heuristic.
#pragma once

#include <warptune/detail/fingerprint/build_info.hpp>
#include <warptune/detail/kernels/problems.hpp>

namespace warptune::detail {

/// As the compiler spells template arguments.
inline std::string spelled_keys(const kernel_view& kernel) {
  std::vector<std::string> keys;
  for (const key_view& each : kernel.source().keys)
    keys.push_back(spelled(each.value_signature != nullptr ? each.value_signature : each.type_signature));
  return joined(keys, ", ");
}

/// Gives `schema` its heuristic, if the problem has one. Returns why a header cannot call it, or nothing.
inline std::string locate_heuristic(const kernel_view& kernel, const build_info& info, const description& problem,
                                    kernel_schema& schema) {
  if (problem.heuristic.signature == nullptr) return "";
  std::string spelling = spelled(problem.heuristic.signature);
  if (spelling.starts_with('&')) spelling.erase(0, 1);
  const std::size_t opening = std::min(spelling.find('<'), spelling.size());
  schema_heuristic& made = schema.heuristic.emplace(
      schema_heuristic{.function = spelling.substr(0, opening), .takes_sizes = problem.heuristic.sizes > 0});
  // A namespace may come from a macro, so the name alone counts unless a declaration has the very scope.
  bool has_scope = false;
  for (const std::string& line : info.all("heuristic")) {
    const std::vector<std::string_view> parts = split(line, '\t');
    if (parts[1] != unqualified(made.function) || parts[2].empty()) continue;
    const bool is_exact = parts.size() > 3 && fmt::format("{}{}", parts[3], parts[1]) == made.function;
    if (has_scope && !is_exact) continue;
    has_scope = is_exact;
    made.takes_keys = parts[0] == "template";
    made.include = parts[2];
  }
  if (made.include.empty() || schema.config_type.empty() || !is_qualified_name(made.function)) {
    return fmt::format(
        "a generated header cannot call the heuristic {} of {}; declare it and its config in a header, at global scope "
        "or in a named namespace",
        spelling, kernel.id().name());
  }
  // Only g++ spells a function's template arguments.
  const std::string given = replaced(spelling.substr(opening), " ", "");
  const bool has_other_arguments = !given.empty() && given != replaced("<" + spelled_keys(kernel) + ">", " ", "");
  if (made.takes_keys && (kernel.source().keys.empty() || has_other_arguments)) {
    return fmt::format(
        "the heuristic {} of {} must be a plain function, or a template over a family's keys in their order", spelling,
        kernel.name());
  }
  return "";
}

}  // namespace warptune::detail
