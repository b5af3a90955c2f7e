// How a pipeline is to search, and how it reaches its owner.
#pragma once

#include <functional>

#include <warptune/detail/schedule/device_queue.hpp>

namespace warptune::detail {

struct pipeline_options {
  bool times_beside_compilers = true;  // false if a running compiler would disturb the timing
  std::size_t most_pending = 0;        // for each problem; 0 leaves it to the machine and the budget
  /// How many variants the strategies may have compiled. After those, only compiled ones are tried.
  std::size_t most_variants = SIZE_MAX;
  /// No choice may depend on how long a compile or a device takes, or on what the cache holds.
  bool repeatable = false;
};

struct pipeline_hooks {
  std::function<double()> now;
  std::function<outcome(const measured_config&)> keep;  // stores a result, and gives it as it counts
  std::function<bool()> interrupted;
  std::function<void()> show = [] {};
};

}  // namespace warptune::detail
