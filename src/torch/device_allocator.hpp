// One device's pool, as PyTorch uses it.
#pragma once

#include <fstream>
#include <set>
#include <system_error>

#include "graph_pools.hpp"

namespace warptune::torch {

class device_allocator {
 public:
  static constexpr std::size_t alignment = 512;  // as PyTorch's own allocator gives

  /// The device has to be current.
  device_allocator(const memory::settings& chosen, bool has_siblings) : pool(chosen), has_siblings_(has_siblings) {}

  void* allocate(std::size_t bytes, cudaStream_t stream) {
    const auto here = on_device();
    try {
      return allocate_on(stream, bytes);
    } catch (const memory::out_of_memory&) {
      if (!reclaim()) throw;
      return allocate_on(stream, bytes);
    }
  }

  void deallocate(void* block, cudaStream_t stream) {
    const auto here = on_device();
    if (has_siblings_ && !put_behind_other_devices(block, stream)) return;
    if (stream == nullptr) return default_stream_.deallocate(block);
    if (!graphs.retires(block)) pool.deallocate(block, stream);
  }

  /// PyTorch does not say whose default stream it means, so that counts as the current device's.
  void record_stream(void* block, cudaStream_t stream) {
    const int device = has_siblings_ ? device_of(stream) : context_.device();
    if (device == context_.device()) {
      const auto here = on_device();
      return pool.record_stream(block, stream);
    }
    const std::scoped_lock lock(mutex_);
    elsewhere_[block].emplace(device, stream);
  }

  void trim() {
    const auto here = on_device();
    reclaim();
    pool.trim();
  }

  void begin_capture(graph_pool_id id, const stream_filter& filter) {
    const auto here = on_device();
    graphs.begin_capture(id, filter);
  }

  /// Ends the trace that is being written, and begins one in `path` unless that is null.
  void record(const char* path) {
    const std::scoped_lock lock(mutex_);
    pool.record(nullptr);
    if (trace_.is_open()) {
      trace_.close();
      if (!std::exchange(trace_, {})) throw std::runtime_error(trace_path_ + " is incomplete: writing it failed");
    }
    if (path == nullptr) return;
    trace_.open(trace_path_ = path);
    if (!trace_.is_open()) throw std::system_error(errno, std::generic_category(), "cannot write " + trace_path_);
    pool.record(&trace_);
  }

  memory::device_pool pool;
  graph_pools graphs{pool};

 private:
  void* allocate_on(cudaStream_t stream, std::size_t bytes) {
    if (stream == nullptr) return default_stream_.allocate(bytes, alignment);
    void* block = pool.allocate(bytes, stream, alignment);
    graphs.note_allocation(block, stream);
    return block;
  }

  /// False if there was nothing to try.
  bool reclaim() {
    const auto again = [&] {
      const std::scoped_lock lock(mutex_);
      return std::exchange(put_off_, {});
    }();
    for (const auto& [block, stream] : again) deallocate(block, stream);
    return graphs.reclaim() || !again.empty();
  }

  /// PyTorch frees a tensor whichever device is current.
  memory::detail::context_scope on_device() const { return {context_, has_siblings_ && context_.is_elsewhere()}; }

  int device_of(cudaStream_t stream) const {
    if (stream == nullptr) return memory::detail::current_device();
    CUcontext owner = nullptr;
    if (stream_context_(stream, &owner) != CUDA_SUCCESS)
      throw std::invalid_argument("record_stream was given no stream");
    return context_.device_of(owner);
  }

  /// The pool's events work only on its own device's streams. A capture cannot wait for work outside it, so the host
  /// does. A stream that waited for a capture would join it, so that free is put off, and the answer is false.
  bool put_behind_other_devices(void* block, cudaStream_t stream) {
    using memory::detail::require;
    std::unique_lock lock(mutex_);
    auto users = elsewhere_.extract(block);
    if (!users) return true;
    const bool in_capture = is_captured(stream);
    if (!in_capture && std::ranges::any_of(users.mapped(), [](const auto& each) { return is_captured(each.second); })) {
      elsewhere_.insert(std::move(users));
      put_off_.emplace_back(block, stream);
      return false;
    }
    lock.unlock();
    for (const auto& [device, user] : users.mapped()) {
      std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)> event(nullptr, cudaEventDestroy);
      {
        const memory::detail::device_context other(device);
        const memory::detail::device_scope there(other);
        cudaEvent_t made = nullptr;
        require(cudaEventCreateWithFlags(&made, cudaEventDisableTiming), "cudaEventCreate");
        event.reset(made);
        require(cudaEventRecord(made, user), "cudaEventRecord");
        if (in_capture && !is_captured(user)) {
          require(cudaEventSynchronize(made), "cudaEventSynchronize");
          continue;
        }
      }
      require(cudaStreamWaitEvent(stream, event.get(), 0), "cudaStreamWaitEvent");
    }
    return true;
  }

  static bool is_captured(cudaStream_t stream) {
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    memory::detail::require(cudaStreamIsCapturing(stream, &status), "cudaStreamIsCapturing");
    return status != cudaStreamCaptureStatusNone;
  }

  memory::detail::device_context context_;
  bool has_siblings_;
  decltype(cuStreamGetCtx)* stream_context_ =
      memory::detail::driver_function<decltype(cuStreamGetCtx)>("cuStreamGetCtx");
  // Other streams may be the user's own, which can be destroyed or captured without PyTorch's telling.
  memory::registered_stream default_stream_{pool, nullptr};
  std::mutex mutex_;
  std::map<void*, std::set<std::pair<int, cudaStream_t>>> elsewhere_;
  std::vector<std::pair<void*, cudaStream_t>> put_off_;
  std::ofstream trace_;
  std::string trace_path_;
};

}  // namespace warptune::torch
