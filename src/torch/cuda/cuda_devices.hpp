// The allocators of all devices, and what passes between them.
#pragma once

#include <array>

#include "cuda_device.hpp"

namespace warptune::pytorch {

/// A device gets its allocator at its first use, so the others get no context.
class cuda_devices {
 public:
  using device_trace_sink = std::function<void(int device, const trace_event&)>;

  explicit cuda_devices(const memory::settings& chosen, std::function<void()> collect_garbage = {})
      : settings_(chosen), collect_garbage_(std::move(collect_garbage)) {}
  cuda_devices(const cuda_devices&) = delete;
  cuda_devices& operator=(const cuda_devices&) = delete;

  /// One device's pending frees may hold another's events.
  ~cuda_devices() {
    for_each([](cuda_device& each) {
      memory::detail::free_or_warn([&] { each.locked([](device_allocator& own) { own.wait_for_pending_frees(); }); });
    });
  }

  /// Null until the device's first use.
  cuda_device* find(int ordinal) const {
    return opened_[index_of(ordinal, most_devices)].load(std::memory_order_acquire);
  }

  cuda_device& operator[](int ordinal) {
    cuda_device* known = find(ordinal);
    return known != nullptr ? *known : open(ordinal);
  }

  template <std::invocable<cuda_device&> Visit>
  void for_each(Visit visit) const {
    for (int ordinal = 0; ordinal < end_; ++ordinal) {
      if (cuda_device* each = find(ordinal)) visit(*each);
    }
  }

  /// Calls `work(device, allocator, block)` under the lock of the device that has allocated a block there, if any has.
  template <std::invocable<cuda_device&, device_allocator&, active_block&> Work>
  bool with_block(const void* start, Work work) const {
    const auto is_on = [&](int ordinal) {
      cuda_device* device = find(ordinal);
      return device != nullptr && device->locked([&](device_allocator& own) {
        active_block* block = own.blocks.find(start);
        if (block != nullptr) work(*device, own, *block);
        return block != nullptr;
      });
    };
    // A thread mostly keeps to one device, and then takes no other's lock.
    thread_local int latest = 0;
    if (is_on(latest)) return true;
    for (int ordinal = 0; ordinal < end_; ++ordinal) {
      if (ordinal == latest || !is_on(ordinal)) continue;
      latest = ordinal;
      return true;
    }
    return false;
  }

  /// Sends the events of all devices, present and future, to `sink`. An empty one ends that.
  void set_trace_sink(device_trace_sink sink) {
    const std::scoped_lock lock(mutex_);
    trace_ = std::move(sink);
    for_each([&](cuda_device& each) { connect_trace(each); });
  }

  /// Lets kernels on `reader` use the memory of `owner`. The two have to be peers.
  void enable_peer_access(int reader, int owner) {
    (*this)[owner].locked([&](device_allocator& own) { own.memory.shared.allow_peer(reader); });
    // That covers the pool alone. Custom allocators and libraries use cudaMalloc.
    const memory::detail::device_context context(reader);
    const memory::detail::device_scope there(context);
    const cudaError_t code = cudaDeviceEnablePeerAccess(owner, 0);
    if (code == cudaErrorPeerAccessAlreadyEnabled) return static_cast<void>(cudaGetLastError());
    require(code, "cudaDeviceEnablePeerAccess");
  }

 private:
  static constexpr int most_devices = 128;

  static std::size_t index_of(int ordinal, int count) {
    if (ordinal < 0 || ordinal >= count)
      throw std::invalid_argument("there is no CUDA device " + std::to_string(ordinal));
    return static_cast<std::size_t>(ordinal);
  }

  cuda_device& open(int ordinal) {
    const std::scoped_lock lock(mutex_);
    if (cuda_device* known = find(ordinal)) return *known;
    int count = 0;
    require(cudaGetDeviceCount(&count), "cudaGetDeviceCount");
    const std::size_t index = index_of(ordinal, count);
    const memory::detail::device_context context(ordinal);
    const memory::detail::context_scope here(context, true);
    const memory::detail::relaxed_capture relaxed;
    cuda_device& added = *owned_.emplace_back(std::make_unique<cuda_device>(settings_, count > 1));
    added.locked([&](device_allocator& own) { own.collect_garbage = collect_garbage_; });
    connect_trace(added);
    end_ = std::max(end_.load(), ordinal + 1);
    opened_[index] = &added;
    return added;
  }

  void connect_trace(cuda_device& device) {
    device.locked([&](device_allocator& own) {
      own.trace = trace_ ? trace_sink(std::bind_front(trace_, device.ordinal())) : nullptr;
    });
  }

  memory::settings settings_;
  std::function<void()> collect_garbage_;
  device_trace_sink trace_;
  std::mutex mutex_;  // taken before a device's lock, and never under one
  std::vector<std::unique_ptr<cuda_device>> owned_;
  std::array<std::atomic<cuda_device*>, most_devices> opened_{};
  std::atomic<int> end_ = 0;
};

struct device_copy {
  void* target = nullptr;
  int target_device = 0;
  const void* source = nullptr;
  int source_device = 0;
  std::size_t bytes = 0;
  bool has_peer_access = false;
};

/// Without peer access, `cudaMemcpyAsync` refuses mapped memory of another device, and the peer form stages it.
inline cudaError_t copy_async(const device_copy& copy, stream_handle stream) {
  if (copy.has_peer_access || copy.target_device == copy.source_device)
    return cudaMemcpyAsync(copy.target, copy.source, copy.bytes, cudaMemcpyDeviceToDevice, stream);
  return cudaMemcpyPeerAsync(copy.target, copy.target_device, copy.source, copy.source_device, copy.bytes, stream);
}

}  // namespace warptune::pytorch
