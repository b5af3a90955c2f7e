// One CUDA device's allocator, behind its lock and in its context.
#pragma once

#include <fstream>
#include <mutex>
#include <system_error>
#include <warptune/memory/cuda.cuh>

#include "../core/device_allocator.hpp"

namespace warptune::pytorch {

using memory::detail::range_source;
using memory::detail::require;

/// An upstream whose default stream is its own device's, whichever device is current.
template <std::derived_from<memory::detail::cuda_source> Source>
class device_bound : public Source {
 public:
  using Source::Source;

  bool is_captured(stream_handle stream) override {
    const memory::detail::context_scope here(this->context_, this->context_.is_elsewhere());
    return Source::is_captured(stream);
  }

  void record(memory::detail::event_handle event, stream_handle stream) override {
    const memory::detail::context_scope here(this->context_, this->context_.is_elsewhere());
    Source::record(event, stream);
  }
};

class cuda_device {
 public:
  /// The device has to be current.
  cuda_device(const memory::settings& chosen, bool has_siblings)
      : has_siblings_(has_siblings), allocator_(chosen, make_upstream()) {}

  int ordinal() const { return context_.device(); }

  /// Null where the device cannot map virtual memory.
  range_source* range() const { return range_; }

  /// One of this device's streams, for `record_stream` on any device.
  stream_use use_of(stream_handle stream) { return {.device = allocator_.memory.upstream.get(), .stream = stream}; }

  /// Calls `work` with the allocator. PyTorch frees a tensor whichever device is current, so this makes its own so.
  template <std::invocable<device_allocator&> Work>
  auto locked(Work work) {
    const std::scoped_lock lock(mutex_);
    const memory::detail::context_scope here(context_, has_siblings_ && context_.is_elsewhere());
    return work(allocator_);
  }

  struct capacity {
    std::size_t free_bytes = 0;
    std::size_t total_bytes = 0;
  };

  capacity ask_capacity() const {
    const memory::detail::device_scope here(context_);
    capacity found;
    require(cudaMemGetInfo(&found.free_bytes, &found.total_bytes), "cudaMemGetInfo");
    return found;
  }

  double memory_fraction() const { return fraction_; }

  /// Limits the budget to this share of the device's memory.
  void set_memory_fraction(double fraction) {
    const double bytes = fraction * static_cast<double>(ask_capacity().total_bytes);
    locked([&](device_allocator& own) {
      own.limit_budget(fraction < 1 ? static_cast<std::size_t>(bytes) : memory::unlimited);
      fraction_ = fraction;
    });
  }

  /// Ends the trace for `warptune pool` that is being written, and begins one in `path` unless that is null.
  void record(const char* path) {
    const std::scoped_lock lock(mutex_);
    allocator_.memory.shared.record(nullptr);
    if (recording_.is_open()) {
      recording_.close();
      const bool is_complete = recording_.good();
      recording_ = {};
      if (!is_complete) throw std::runtime_error(recording_path_ + " is incomplete: writing it failed");
    }
    if (path == nullptr) return;
    recording_path_ = path;
    recording_.open(recording_path_);
    if (!recording_.is_open())
      throw std::system_error(errno, std::generic_category(), "cannot write " + recording_path_);
    allocator_.memory.shared.record(&recording_);
  }

 private:
  memory::upstream make_upstream() {
    if (!range_source::is_supported()) return std::make_unique<device_bound<memory::detail::malloc_source>>();
    auto range = std::make_unique<device_bound<range_source>>(range_source::sharing::by_file_descriptor);
    range_ = range.get();
    return range;
  }

  memory::detail::device_context context_;
  bool has_siblings_;
  range_source* range_ = nullptr;
  // Collecting garbage frees tensors, and a custom allocator may run Python, while a request holds the lock.
  std::recursive_mutex mutex_;
  device_allocator allocator_;
  std::atomic<double> fraction_ = 1;
  std::ofstream recording_;
  std::string recording_path_;
};

}  // namespace warptune::pytorch
