// The peaks of the current CUDA device: from its attributes, or else from a short probe.
#pragma once

#include <cstring>

#include <warptune/detail/backends/cuda/timer.hpp>
#include <warptune/detail/records/statistics.hpp>

namespace warptune::detail {

inline double median_ms_of(backend& device, cache_mode cache, std::function<void()> run) {
  run();
  device.finish();
  timed_work work{{}, std::move(run), {}, cache, 8};
  return median({device.time_ms(work), device.time_ms(work), device.time_ms(work)});
}

/// An empty kernel takes longer after a flush, so the launch is probed in the `cache` mode of the times beside it.
inline device_peaks peaks_of(backend& device, const cudaDeviceProp& properties, cache_mode cache) {
  device_peaks peaks;
  peaks.sms = properties.multiProcessorCount;
  const int lanes = properties.major * 10 + properties.minor <= 80 ? 64 : 128;
  peaks.flops_per_second = 2e3 * device_attribute(cudaDevAttrClockRate) * lanes * peaks.sms;
  peaks.bytes_per_second =
      2e3 * device_attribute(cudaDevAttrMemoryClockRate) * device_attribute(cudaDevAttrGlobalMemoryBusWidth) / 8;
  // An integrated GPU reports its own clock as the memory's, and a MIG slice may report the whole card's bus.
  if (peaks.bytes_per_second == 0 || properties.integrated != 0 || std::strstr(properties.name, "MIG") != nullptr) {
    const std::size_t bytes = 8 * static_cast<std::size_t>(properties.l2CacheSize);
    const std::shared_ptr<std::byte> memory = device.allocate(2 * bytes);
    const double copy_ms =
        median_ms_of(device, cache_mode::warm, [&] { device.copy(memory.get(), memory.get() + bytes, bytes); });
    peaks.bytes_per_second = 2e3 * static_cast<double>(bytes) / copy_ms;
  }
  peaks.launch_ms = median_ms_of(device, cache, [&] { enqueue_nothing(static_cast<cudaStream_t>(device.stream())); });
  return peaks;
}

}  // namespace warptune::detail
