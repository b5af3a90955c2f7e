// Finds what the other members of a family have measured on one device.
#pragma once

#include <set>

#include <warptune/detail/records/runs.hpp>
#include <warptune/detail/rule/timings.hpp>

namespace warptune::detail {

struct sibling_run {
  size_row sizes;
  run_results results;
};

struct sibling {
  fields keys;
  std::vector<sibling_run> runs;
};

/// The distance between two members: how many keys differ, and to break ties, the octaves between their integer keys.
inline std::pair<double, double> key_distance(const kernel_id& own, const kernel_id& other) {
  std::pair<double, double> distance;
  for (const field& each : own.keys()) {
    const scalar& theirs = *find_field(other.keys(), each.name);
    if (scalar_key(theirs) != scalar_key(each.value)) ++distance.first;
    const auto* a = std::get_if<std::int64_t>(&each.value);
    const auto* b = std::get_if<std::int64_t>(&theirs);
    if (a != nullptr && b != nullptr)
      distance.second += distance_between(log_sizes(size_row{*a}), log_sizes(size_row{*b}));
  }
  return distance;
}

inline bool are_comparable(const context& a, const context& b) {
  return std::tie(a.device.name, a.device.arch, a.how.cache, a.code_hash, a.source) ==
         std::tie(b.device.name, b.device.arch, b.how.cache, b.code_hash, b.source);
}

/// The results of the siblings with the nearest keys. A result counts only if it has the device, the cache mode, the
/// code and the origin of `where`, and the sizes that `schema` names. The results point into `records`.
inline std::vector<sibling> siblings_of(const record_set& records, const context& where, const kernel_schema& schema) {
  constexpr std::size_t most_siblings = 16;
  if (!where.kernel.is_member()) return {};
  std::map<kernel_id, std::map<size_row, std::map<std::uint64_t, const measurement*>>> members;
  for (const measurement& each : records.measurements) {
    const context& other = each.where;
    const bool is_sibling = other.kernel.is_sibling_of(where.kernel) && other.kernel != where.kernel;
    if (!is_sibling || !has_sizes_of(schema, other.problem) || !are_comparable(other, where)) continue;
    members[other.kernel][ordered_sizes(schema, other.problem)][fields_hash(each.config)] = &each;
  }
  std::multimap<std::pair<double, double>, const kernel_id*> ranked;
  for (const auto& [kernel, runs] : members) ranked.emplace(key_distance(where.kernel, kernel), &kernel);
  std::vector<sibling> nearest;
  for (const auto& [distance, kernel] : ranked) {
    if (nearest.size() == most_siblings) break;
    sibling& made = nearest.emplace_back(sibling{.keys = kernel->keys(), .runs = {}});
    for (const auto& [sizes, latest] : members.at(*kernel)) {
      sibling_run& run = made.runs.emplace_back(sibling_run{.sizes = sizes, .results = {}});
      for (const auto& [hash, each] : latest) run.results.push_back(each);
    }
  }
  return nearest;
}

/// `number_of` gives this member's number of a config, or nothing if it has none.
template <class Numbering>
family_timings timings_of_family(const kernel_id& own, const std::vector<sibling>& siblings,
                                 const Numbering& number_of) {
  family_timings family{.keys = own.keys()};
  for (const sibling& member : siblings) {
    sibling_timings& made = family.siblings.emplace_back(sibling_timings{.keys = member.keys, .sizes = {}});
    for (const sibling_run& run : member.runs) {
      std::vector<timing>& cells = made.sizes.emplace_back(timed_size{.sizes = run.sizes}).timings;
      for (const measurement* each : run.results) {
        const std::optional<std::size_t> number = number_of(each->config);
        if (number && each->result.state != status::unstable)
          cells.push_back({.config = *number, .time_ms = each->result.measured_ms});
      }
      // Two recorded configs may have one number. Then a failure stands, or else the faster time.
      std::ranges::sort(cells, {}, [](const timing& each) { return std::pair(each.config, each.time_ms); });
      cells.erase(std::ranges::unique(cells, {}, &timing::config).begin(), cells.end());
    }
  }
  return family;
}

}  // namespace warptune::detail
