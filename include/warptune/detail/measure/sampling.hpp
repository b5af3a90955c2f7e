// A sample is one timing of a candidate: a single launch, or the mean of several short ones.
#pragma once

#include <algorithm>

#include <warptune/detail/measure/backend_traits.hpp>

namespace warptune::detail {

struct sample {
  double time_ms = 0;       // of one launch
  double cost_ms = 0;       // the device's time that it took to learn that
  double preempted_ms = 0;  // of `time_ms`, at most so much went into waiting for a processor
};

/// How many launches of `launch_ms` each make a sample that CUDA's events resolve well.
inline int cuda_launches_per_sample(double launch_ms, cache_mode cache) {
  constexpr double span_ms = 0.1;  // events resolve about half a microsecond
  return static_cast<int>(std::clamp(span_ms / std::max(launch_ms, 1e-6), 1.0, cache == cache_mode::cold ? 8 : 32.0));
}

/// Takes a sample of as many launches as it needs. `launches` is what the candidate's earlier samples needed, or 0.
/// `mean_ms` times a number of launches, and `needed` gives the number that suits a launch's time.
template <class Timer, class Rule>
sample take_sample(int& launches, Timer mean_ms, Rule needed) {
  int made = std::max(launches, 1);
  double time = mean_ms(made);
  // The very first launch may be slow with cold code, so the second sample may still raise the count.
  for (int wanted = needed(time); wanted > 2 * launches; wanted = needed(time)) {
    launches = wanted;
    if (wanted == made) break;
    made = wanted;
    time = mean_ms(made);
  }
  return {time, time * made};
}

}  // namespace warptune::detail
