// Decides how many variants one run of the compiler gets.
#pragma once

#include <warptune/detail/compile/compiler_pool.hpp>

namespace warptune::detail {

struct batch_demand {
  bool learns = false;        // the strategy proposes better configs after each result
  std::uint64_t left = 0;     // variants that the search could ask for now
  std::uint64_t results = 0;  // that it has had so far
  double seconds_left = HUGE_VAL;
};

/// A search that needs N results one at a time needs about N + c P of them when P are pending. With J jobs and batches
/// of n, that takes (N / (J n) + c) (fixed + n each) seconds, which is least at n = sqrt(N / c * fixed / (J each)).
/// In replays N / c is about 20, and it grows in a search that goes on.
inline double learning_batch(double fixed_over_each, std::size_t jobs, std::uint64_t results) {
  const double needed = std::max(20.0, static_cast<double>(results) - 15);
  return std::sqrt(needed * fixed_over_each / static_cast<double>(jobs));
}

/// A sweep only has to make the fixed time small, without batches so long that losing one would hurt. A loss of two
/// seconds never does.
inline double sweeping_batch(const compile_costs& costs) {
  return std::max(12 * costs.fixed_seconds(), 2.0) / costs.each_seconds();
}

/// The first batches are of two sizes, which tells the fixed time from a variant's. The size is 0 if not even one
/// variant would be done in time.
inline std::size_t batch_size(const compiler_pool& pool, const batch_demand& demand) {
  const compile_costs& costs = pool.costs();
  const std::size_t busy = pool.jobs() - pool.idle_jobs();
  double wanted = 0;
  if (costs.known()) {
    const double ratio = costs.fixed_seconds() / costs.each_seconds();
    wanted = demand.learns ? learning_batch(ratio, pool.jobs(), demand.results) : sweeping_batch(costs);
    wanted = std::min({wanted, 4.0 * static_cast<double>(costs.largest_seen()),
                       (60 + 3 * costs.fixed_seconds()) / costs.each_seconds()});
  } else if (demand.seconds_left < HUGE_VAL) {
    wanted = busy % 4 == 0 ? 1 : 2;  // one variant may take most of the time
  } else if (demand.learns) {
    wanted = busy == 0 ? 1 : 2;
  } else {
    wanted = busy == 0 ? 8 : 4;
  }
  // What is left is shared, so that all jobs end together.
  const std::uint64_t share =
      (std::min<std::uint64_t>(demand.left, UINT32_MAX) + pool.compiling() - 1) / pool.jobs() + 1;
  std::size_t size = std::min<std::uint64_t>(
      {static_cast<std::uint64_t>(std::max(1.0, std::round(wanted))), share, demand.left, pool.largest_batch()});
  // Costs from the cache alone are not trusted to rule every compile out.
  const std::size_t least = !costs.seen_here() && pool.compiling() == 0 && demand.seconds_left > 0 ? 1 : 0;
  while (size > least && costs.known() && costs.most_seconds_for(size) > demand.seconds_left) --size;
  return size;
}

}  // namespace warptune::detail
