// What measures configs for a search: this process itself, or agents on its behalf.
#pragma once

#include <warptune/detail/measure/candidate.hpp>
#include <warptune/detail/measure/trial.hpp>
#include <warptune/space/detail/view.hpp>

namespace warptune::detail {

struct measured_config {
  row values;
  outcome result;
};

/// How many configs one process holds before it has measured them.
struct queue_depth {
  std::size_t in_a_sweep = 1;
  std::size_t otherwise = 1;  // when the strategy learns from results, or a clock may cut a batch off
  bool tops_up = false;       // it takes more when half are done, because it compiles while it measures

  std::size_t room(std::size_t depth, std::size_t held) const {
    return held <= (tops_up ? depth / 2 : 0) ? depth - held : 0;
  }
};

class problem_state;

class evaluator {
 public:
  evaluator() = default;
  evaluator(const evaluator&) = delete;
  evaluator& operator=(const evaluator&) = delete;
  virtual ~evaluator() = default;

  /// Starts the search of a problem, which lasts until `stop`.
  virtual void begin(problem_state& work) = 0;

  /// How many more configs it would take now, of the `left` that the search may still ask for.
  virtual std::size_t room(bool sweeping, std::uint64_t left) = 0;
  virtual void add(const std::vector<row>& rows) = 0;
  virtual std::size_t pending() const = 0;

  /// Works or waits for a moment, and gives the results that came of it.
  virtual std::vector<measured_config> step(const time_to_beat& best) = 0;

  /// Drops what is not yet measured, and gives the last results.
  virtual std::vector<measured_config> stop() = 0;

  /// Times the entrants in turns, all on one device. The first is the default config.
  virtual trial run_trial(problem_state& work, const std::vector<row>& entrants) = 0;

  /// How many variants have been compiled so far.
  virtual std::uint64_t compiled() const = 0;
};

}  // namespace warptune::detail
