// Chooses problems at which a table has never been tuned.
#pragma once

#include <warptune/detail/kernels/catalogue.hpp>
#include <warptune/detail/support/random.hpp>

namespace warptune::detail {

/// Away from the tuned sizes, a heuristic may throw or leave the space.
inline bool has_measurable_incumbent(const kernel_entry& entry, int arch, const size_row& sizes) {
  if (!entry.schema.heuristic) return true;
  const std::optional<row> config = heuristic_view(entry.kernel, entry.heuristic).try_at(arch, sizes);
  return config && entry.kernel.is_in_space(*config);
}

/// Declared problems come first, drawn at random. Sizes between the tuned ones make up the rest.
inline std::vector<problem_summary> fresh_problems(const kernel_entry& entry, const kernel_table& table,
                                                   std::size_t count, int arch) {
  std::set<size_row> seen;
  for (const device_table& device : table.devices) {
    for (size_row& each : tuned_sizes(device)) seen.insert(std::move(each));
  }
  if (seen.empty()) refuse("--fresh checks a table, and the records hold none for {}", entry.schema.kernel);
  std::vector<size_row> candidates;
  candidates.reserve(entry.wanted.size());
  for (const schema_problem& each : entry.wanted) candidates.push_back(ordered_sizes(entry.schema, each.sizes));
  random_source(1).shuffle(candidates);
  for (size_row& each : fresh_sizes({seen.begin(), seen.end()}, 4 * count)) candidates.push_back(std::move(each));
  std::vector<problem_summary> fresh;
  for (auto each = candidates.begin(); each != candidates.end() && fresh.size() < count; ++each) {
    if (!seen.insert(*each).second || !has_measurable_incumbent(entry, arch, *each)) continue;
    problem_summary next = summarize(entry.kernel, describe(entry.kernel, *each), true);
    if (next.tunable) fresh.push_back(std::move(next));
  }
  if (fresh.empty())
    refuse("{} has no untuned size between its tuned ones; name some with --size or --sizes", entry.schema.kernel);
  std::ranges::sort(fresh, {}, &problem_summary::sizes);
  return fresh;
}

}  // namespace warptune::detail
