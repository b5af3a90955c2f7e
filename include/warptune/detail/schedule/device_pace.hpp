// How fast the devices get through configs, as learnt from the results so far.
#pragma once

#include <warptune/detail/schedule/device_queue.hpp>

namespace warptune::detail {

class device_pace {
 public:
  explicit device_pace(const device_queue& device) : device_(&device) {}

  void learn(const measured_config& result) {
    total_seconds_ += result.seconds;
    ++count_;
  }

  bool known() const { return count_ > 0; }

  /// The time from one result to the next, while all devices are busy. 0 until it is known.
  double seconds_each() const {
    return known() ? total_seconds_ / static_cast<double>(count_ * device_->devices()) : 0;
  }

 private:
  const device_queue* device_;
  double total_seconds_ = 0;
  std::size_t count_ = 0;
};

}  // namespace warptune::detail
