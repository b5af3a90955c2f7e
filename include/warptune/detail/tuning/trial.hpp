// The finalists' second measurement, all on one device and in a fresh worker.
#pragma once

#include <warptune/detail/tuning/problem_state.hpp>

namespace warptune::detail {

struct trial {
  int culprit = -1;  // a finalist that failed or is under the floor, or past them a baseline; then there are no times
  outcome fault;
  std::vector<footprint> uses;
  round_times times;
  std::vector<std::size_t> baselines;  // the callables that follow the finalists in `times`
  std::vector<std::string> notes;
};

/// The first of `entrants` is the default config.
inline trial run_trial(problem_state& work, const std::vector<row>& entrants) {
  work.variants().compile_all(entrants);
  const std::unique_ptr<supervisor> fresh = work.make_supervisor();
  std::vector<candidate> candidates;
  trial made;
  for (const row& each : entrants) {
    const std::optional<outcome> absent = work.variants().failure(each, work.where().device.arch);
    made.fault = absent ? *absent : fresh->evaluate(candidates.emplace_back(work.variants().get(each)), {}, false);
    if (made.fault.state != status::ok || (!made.uses.empty() && work.under_floor(made.fault.uses))) {
      made.culprit = static_cast<int>(made.uses.size());
      return made;
    }
    made.uses.push_back(made.fault.uses);
  }
  supervisor::confirmation result = fresh->confirm(candidates, work.options().run.seed);
  return {result.fault.state == status::ok ? -1 : std::max(result.culprit, 0),
          result.fault,
          std::move(made.uses),
          std::move(result.times),
          result.baselines,
          fresh->notes()};
}

}  // namespace warptune::detail
