// What measures configs, as a scheduler sees it: a real device, agents that have one, or a model of one.
#pragma once

#include <map>

#include <warptune/detail/measure/candidate.hpp>
#include <warptune/space/detail/view.hpp>

namespace warptune::detail {

struct measured_config {
  std::size_t problem;
  row values;
  outcome result;
};

/// By each problem's place among the kernel's.
using times_to_beat = std::map<std::size_t, time_to_beat>;

class device_queue {
 public:
  device_queue() = default;
  device_queue(const device_queue&) = delete;
  device_queue& operator=(const device_queue&) = delete;
  virtual ~device_queue() = default;

  /// How many more configs it would take now, of the `left` that the search may still ask for.
  virtual std::size_t room(bool sweeping, std::uint64_t left) = 0;
  virtual void add(std::size_t problem, const std::vector<row>& rows) = 0;
  virtual std::size_t pending() const = 0;

  /// Whether it has nothing to measure now. What is pending may be waiting for a compile.
  virtual bool idle() { return pending() == 0; }

  /// Works or waits for a moment, and gives the results that came of it.
  virtual std::vector<measured_config> step(const times_to_beat& best) = 0;

  /// Drops what is not yet being measured, and gives the last results.
  virtual std::vector<measured_config> stop() = 0;
};

}  // namespace warptune::detail
