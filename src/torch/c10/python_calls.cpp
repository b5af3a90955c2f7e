// The functions that the Python module calls through ctypes. Each gives its error's text, or null.

#include <cstdlib>

#include "allocator.hpp"

namespace {

namespace memory = warptune::memory;
using warptune::pytorch::allocator;
using warptune::pytorch::cuda_device;
using warptune::pytorch::device_allocator;

memory::settings settings_from_environment() {
  const char* text = std::getenv("WARPTUNE_POOL");
  try {
    return memory::settings::parse(text != nullptr ? text : "");
  } catch (const std::invalid_argument& failure) {
    throw std::invalid_argument(std::string("WARPTUNE_POOL: ") + failure.what());
  }
}

/// Null if the device has no pool yet.
cuda_device* find_device(int ordinal) {
  return allocator::installed() != nullptr ? allocator::installed()->devices().find(ordinal) : nullptr;
}

memory::statistics stats_of(int ordinal) {
  if (cuda_device* device = find_device(ordinal))
    return device->locked([](device_allocator& own) { return own.pool_stats(); });
  return {.budget_bytes = settings_from_environment().budget_bytes};
}

/// No exception may pass through Python.
template <class Work>
const char* failure_of(Work work) noexcept {
  thread_local std::string message;
  try {
    work();
    return nullptr;
  } catch (const std::exception& failure) {
    message = failure.what();
    return message.c_str();
  }
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

const char* warptune_torch_install() {
  return failure_of([] { allocator::install(settings_from_environment()); });
}

/// A null path ends the recording.
const char* warptune_torch_record(int device, const char* path) {
  return failure_of([&] {
    if (allocator::installed() == nullptr) throw std::logic_error("record() needs install() first");
    if (path != nullptr || find_device(device) != nullptr) allocator::installed()->devices()[device].record(path);
  });
}

/// Calls `take` with each field of the statistics.
const char* warptune_torch_stats(int device, void (*take)(const char* name, std::uint64_t value)) {
  return failure_of([&] {
    const memory::statistics now = stats_of(device);
    take("live_bytes", now.live_bytes);
    take("peak_live_bytes", now.peak_live_bytes);
    take("reserved_bytes", now.reserved_bytes);
    take("peak_reserved_bytes", now.peak_reserved_bytes);
    if (now.budget_bytes != memory::unlimited) take("budget_bytes", now.budget_bytes);
    take("free_bytes", now.free_bytes);
    take("largest_free_bytes", now.largest_free_bytes);
    take("graph_bytes", now.graph_bytes);
    take("live_blocks", now.live_blocks);
    take("allocations", now.allocations);
    take("stitched_allocations", now.stitched_allocations);
    take("failed_allocations", now.failed_allocations);
    take("upstream_calls", now.upstream_calls);
    take("stream_waits", now.stream_waits);
    take("host_waits", now.host_waits);
  });
}

}  // extern "C"
#pragma GCC visibility pop
