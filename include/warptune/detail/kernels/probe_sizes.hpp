// Sizes at which to ask the user's functions, to find what they tell apart.
#pragma once

#include <set>

#include <warptune/detail/records/schema.hpp>
#include <warptune/problem/description.hpp>

namespace warptune::detail {

/// Sizes of every sort that a valid() tells apart: small, odd, large, and multiples of each power of two. Each size is
/// changed alone, and all are changed together.
inline std::set<size_row> probe_sizes(const kernel_schema& schema, const description& problem) {
  std::set<std::int64_t> values = {6, 10, 11, 12, 13, 14, 100, 1000, 1021, 10'007, 1'000'003};
  for (std::int64_t power = 2; power <= 1 << 30; power *= 2)
    values.insert({power - 1, power, power + 1, power / 2 * 3});
  std::set<size_row> probes;
  for (std::size_t index = 0; index < std::min<std::size_t>(schema.problems.size(), 4); ++index) {
    for (const std::int64_t value : values) {
      size_row together = ordered_sizes(schema, schema.problems[index].sizes);
      for (std::size_t i = 0; i < together.size(); ++i) {
        size_row alone = ordered_sizes(schema, schema.problems[index].sizes);
        together[i] = alone[i] = std::min(value, problem.sizes[i].most);
        probes.insert(std::move(alone));
      }
      probes.insert(std::move(together));
    }
  }
  return probes;
}

}  // namespace warptune::detail
