// How fast the devices get through configs, as learnt from the results so far.
#pragma once

#include <warptune/detail/schedule/device_queue.hpp>

namespace warptune::detail {

class device_throughput {
 public:
  explicit device_throughput(const device_queue& device) : device_(&device) {}

  /// Adds a result to a moving average. The latest results count most, since a search moves on to faster configs.
  void learn(const measured_config& result) {
    constexpr std::size_t window = 16;
    count_ = std::min<std::size_t>(count_ + 1, window);
    mean_seconds_ += (result.seconds - mean_seconds_) / static_cast<double>(count_);
  }

  bool known() const { return count_ > 0; }

  /// The time from one result to the next, while all devices are busy. 0 until it is known.
  double seconds_per_result() const { return mean_seconds_ / static_cast<double>(device_->devices()); }

 private:
  const device_queue* device_;
  double mean_seconds_ = 0;
  std::size_t count_ = 0;
};

}  // namespace warptune::detail
