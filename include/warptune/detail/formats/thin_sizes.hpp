// Cuts a long list of sizes down to those that stand for its time.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include <warptune/problem/sources.hpp>

namespace warptune::detail {

/// How much a row matters. Before anything is timed, a call is taken to cost the product of its sizes.
inline double load_of(const listed_sizes& listed) {
  double load = listed.weight;
  if (listed.counts_calls) {
    for (const std::int64_t size : listed.sizes) load *= static_cast<double>(size);
  }
  return load;
}

/// The load that a row needs to be kept for its own sake. The lighter rows add up to it once for each place that is
/// left.
inline double least_own_load(const std::vector<listed_sizes>& rows, std::size_t most) {
  std::vector<double> loads(rows.size());
  std::ranges::transform(rows, loads.begin(), load_of);
  std::ranges::sort(loads);
  double lighter = 0;
  std::size_t count = 0;
  while (count <= rows.size() - most) lighter += loads[count++];
  std::size_t places = 1;
  while (count < loads.size() && loads[count] * static_cast<double>(places) < lighter) {
    lighter += loads[count++];
    ++places;
  }
  return lighter / static_cast<double>(places);
}

/// At most `most` of the `rows`, which are in order of size. Heavy rows stay as they are. Light neighbours hand their
/// load to one among them, so each range of sizes keeps its share of the time.
inline std::vector<listed_sizes> thinned(std::vector<listed_sizes> rows, std::size_t most) {
  if (rows.size() <= most) return rows;
  const double least = least_own_load(rows, most);
  std::vector<listed_sizes> kept;
  double gathered = least / 2;  // so that the row in the middle of its neighbours is the one to stay
  for (listed_sizes& each : rows) {
    const double load = load_of(each);
    if (load < least) {
      gathered += load;
      if (gathered < least) continue;
      gathered -= least;
      each.weight *= least / load;
    }
    kept.push_back(std::move(each));
  }
  return kept;
}

}  // namespace warptune::detail
