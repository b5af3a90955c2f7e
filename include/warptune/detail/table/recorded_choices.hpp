// Gathers a heuristic's choices from all the schemas that machines have recorded.
#pragma once

#include <ranges>

#include <warptune/detail/records/schema.hpp>

namespace warptune::detail {

/// Each machine has recorded the choices at its own results.
inline void add_choices(schema_heuristic& heuristic, const schema_heuristic& other) {
  for (const auto& [place, config] : other.choices) {
    if (!heuristic.choices.contains(place)) heuristic.choices[place] = heuristic.add(other.configs[config]);
  }
}

/// Machines with other compilers have other code hashes, even for one source. So this asks whether the records show a
/// difference between the two functions.
inline bool may_be_same(const schema_heuristic& heuristic, const schema_heuristic& other) {
  const auto agrees = [&](const auto& choice) {
    const std::uint64_t theirs = fields_hash(other.configs[choice.second].values);
    if (const fields* own = heuristic.choice_at(choice.first.first, choice.first.second))
      return fields_hash(*own) == theirs;
    return std::ranges::any_of(heuristic.configs,
                               [&](const heuristic_config& each) { return fields_hash(each.values) == theirs; });
  };
  return heuristic.function == other.function && std::ranges::all_of(other.choices, agrees);
}

/// `versions` are all the kernel's schemas. Those of its own code come first, and then the latest.
inline void gather_choices(kernel_schema& schema, const std::vector<const kernel_schema*>& versions) {
  if (!schema.heuristic) return;
  for (const kernel_schema* other : versions) {
    if (other->heuristic && other->code_hash == schema.code_hash) add_choices(*schema.heuristic, *other->heuristic);
  }
  for (const kernel_schema* other : std::views::reverse(versions)) {
    if (other->heuristic && other->sizes == schema.sizes && may_be_same(*schema.heuristic, *other->heuristic))
      add_choices(*schema.heuristic, *other->heuristic);
  }
}

}  // namespace warptune::detail
