// What measures configs, as the pipeline sees it: a real device, agents that have one, or a model of one.
#pragma once

#include <map>

#include <warptune/detail/measure/candidate.hpp>
#include <warptune/space/detail/view.hpp>

namespace warptune::detail {

struct measured_config {
  std::size_t problem;
  row values;
  outcome result;
  double seconds = 0;  // how long the measurement kept one device busy
};

/// Each problem's best time so far, by the problem's index.
using times_to_beat = std::map<std::size_t, time_to_beat>;

class device_queue {
 public:
  device_queue() = default;
  device_queue(const device_queue&) = delete;
  device_queue& operator=(const device_queue&) = delete;
  virtual ~device_queue() = default;

  /// How many configs it measures at the same time.
  virtual std::size_t devices() const { return 1; }

  /// How many more configs the queue needs now to keep its devices busy. At most `left` are still to come. A queued
  /// config cannot be replaced by a better one, so the queue stays short. It may be long in a `sweeping` search, which
  /// has no deadline and does not learn from its results.
  virtual std::size_t room(bool sweeping, std::uint64_t left) = 0;

  /// Queues a config whose variant is compiled, or has failed to compile.
  virtual void add(std::size_t problem, const row& config) = 0;
  virtual std::size_t pending() const = 0;

  /// Works or waits for a moment, and gives the results that came of it.
  virtual std::vector<measured_config> step(const times_to_beat& best) = 0;

  /// Drops what is not yet being measured, and gives the last results.
  virtual std::vector<measured_config> stop() = 0;
};

}  // namespace warptune::detail
