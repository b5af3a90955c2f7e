// Tells whether the device ran at its working clocks. An idle GPU lowers them, and takes a while to raise them again.
#pragma once

#include <warptune/detail/backends/cuda/handles.hpp>
#include <warptune/detail/backends/cuda/kernels.hpp>

namespace warptune::detail {

class clock_meter {
 public:
  /// A clock under half of the highest counts as idle, until `accept` says otherwise.
  explicit clock_meter(cudaStream_t stream)
      : stream_(stream),
        least_khz_(0.5 * device_attribute(cudaDevAttrClockRate)),
        reading_(mapped_host_memory<clock_reading>()) {}

  /// Takes a reading in the stream's order. The two functions below need the stream to have passed it.
  void enqueue() { enqueue_clock_reading(stream_, reading_.get()); }

  bool was_idle() const { return khz() < least_khz_; }

  /// Takes the last reading for the working clock, as of a device whose clocks are locked.
  void accept() { least_khz_ = 0.75 * khz(); }

 private:
  double khz() const {
    const volatile clock_reading& last = *reading_;
    return 1e6 * static_cast<double>(last.cycles) / static_cast<double>(last.ns);
  }

  cudaStream_t stream_;
  double least_khz_;
  mapped_memory<clock_reading> reading_;
};

}  // namespace warptune::detail
