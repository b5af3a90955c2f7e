// A problem's sizes, as numbers and as text.
#pragma once

#include <warptune/detail/records/size_rule.hpp>
#include <warptune/detail/support/format.hpp>
#include <warptune/problem/description.hpp>

namespace warptune::detail {

inline size_row size_values(const description& problem) {
  size_row values;
  values.reserve(problem.sizes.size());
  for (const size_spec& each : problem.sizes) values.push_back(each.value);
  return values;
}

inline std::string sizes_text(const description& problem) {
  std::vector<std::string> parts;
  parts.reserve(problem.sizes.size());
  for (const size_spec& each : problem.sizes) parts.push_back(fmt::format("{}={}", each.name, each.value));
  return parts.empty() ? "its only problem" : joined(parts, " ");
}

inline constexpr const char* not_valid_here = "valid() rules it out at this size";

inline bool valid_at(const description& problem, const void* config) {
  return problem.valid == nullptr || problem.valid(config, size_values(problem).data());
}

}  // namespace warptune::detail
