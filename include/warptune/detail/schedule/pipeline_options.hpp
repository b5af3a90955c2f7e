// How a pipeline is to search, and how it reaches its owner.
#pragma once

#include <functional>

#include <warptune/detail/schedule/device_queue.hpp>

namespace warptune::detail {

struct pipeline_options {
  bool times_beside_compilers = true;  // false if a running compiler would disturb the timing
  /// How many configs a problem may have asked for without having their results. 0 lets the scheduler choose.
  std::size_t most_pending = 0;
  /// How many new variants the strategies may ask for. After that, they choose among the compiled ones. Initial configs
  /// do not count, and a repeatable search ignores the limit.
  std::size_t most_variants = SIZE_MAX;
  /// No choice may depend on how long a compile or a device takes, or on what the cache holds.
  bool repeatable = false;
};

struct pipeline_hooks {
  std::function<double()> now;
  /// Stores a result. Returns the outcome to search by, which is a failure if the config may not win.
  std::function<outcome(const measured_config&)> keep;
  std::function<bool()> interrupted;
  std::function<void()> show = [] {};
};

}  // namespace warptune::detail
