// The result of timing several checked candidates in turns, in a fresh worker.
#pragma once

#include <set>

#include <warptune/detail/measure/confirmation.hpp>
#include <warptune/detail/records/outcome.hpp>

namespace warptune::detail {

struct trial {
  int culprit = -1;  // an entrant that failed or is under the floor, or past them a baseline; then there are no times
  outcome fault = {};
  std::vector<footprint> uses = {};
  round_times times = {};
  std::vector<std::size_t> baselines = {};  // those that follow the entrants in `times`
  std::vector<std::string> notes = {};
  std::set<std::string> throttling = {};
  round_times probes = {};                // beside `times`, if they were asked for and the backend has a probe
  std::vector<timing_mode> timings = {};  // beside `times`
};

}  // namespace warptune::detail
