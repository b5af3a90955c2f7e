// Chooses which candidates earn a second measurement.
#pragma once

#include <map>
#include <set>

#include <warptune/detail/records/outcome.hpp>
#include <warptune/detail/records/statistics.hpp>
#include <warptune/space/detail/view.hpp>

namespace warptune::detail {

inline void add_unique(std::vector<row>& all, const row& next) {
  if (std::find(all.begin(), all.end(), next) == all.end()) all.push_back(next);
}

/// The `count` candidates with the lowest `score`. Of those with the same code, only one counts. An unstable one was
/// right and only met noise, which the rounds of confirming are made for. An abandoned one counts only if what
/// it lost to has failed since.
template <class Score>
std::vector<row> leaders(const std::map<row, outcome>& known, std::size_t count, Score score) {
  std::vector<std::pair<double, const row*>> ranked;
  double best_ms = infinity;
  for (const auto& [values, result] : known) {
    if (result.state == status::ok) best_ms = std::min(best_ms, result.time_ms());
  }
  for (const auto& [values, result] : known) {
    if (result.timed() && (result.state != status::abandoned || result.time_ms() < best_ms))
      ranked.emplace_back(score(result), &values);
  }
  std::stable_sort(ranked.begin(), ranked.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
  std::vector<row> best;
  std::set<std::uint64_t> identities;
  for (std::size_t i = 0; i < ranked.size() && best.size() < count; ++i) {
    const std::uint64_t identity = known.at(*ranked[i].second).identity;
    if (identity == 0 || identities.insert(identity).second) best.push_back(*ranked[i].second);
  }
  return best;
}

inline double median_time(const outcome& result) { return result.time_ms(); }

/// The leaders by three measures, since each fails in its own way: the median suffers from a burst of noise, the
/// fastest sample from luck, and both from drift, which the time relative to the default config's cancels.
inline std::vector<row> finalists_of(const std::map<row, outcome>& known) {
  std::vector<row> all = leaders(known, 4, median_time);
  const auto fastest = [](const outcome& each) {
    return each.samples_ms.empty() ? each.time_ms() : *std::min_element(each.samples_ms.begin(), each.samples_ms.end());
  };
  const auto relative = [](const outcome& each) {
    return each.anchor_ms > 0 ? each.time_ms() / each.anchor_ms : infinity;
  };
  for (const row& each : leaders(known, 3, fastest)) add_unique(all, each);
  for (const row& each : leaders(known, 3, relative)) add_unique(all, each);
  return all;
}

}  // namespace warptune::detail
