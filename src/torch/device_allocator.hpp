// One device's pool, as PyTorch uses it.
#pragma once

#include <fstream>
#include <set>
#include <system_error>

#include <warptune/memory/cuda.cuh>

namespace warptune::torch {

/// PyTorch's `MempoolId_t`: graphs that are captured with the same one share memory.
using graph_pool_id = std::pair<unsigned long long, unsigned long long>;
using stream_filter = std::function<bool(cudaStream_t)>;

class device_allocator {
 public:
  static constexpr std::size_t alignment = 512;  // as PyTorch's own allocator gives

  /// The device has to be current.
  device_allocator(const memory::settings& chosen, bool has_siblings) : pool(chosen), has_siblings_(has_siblings) {}

  void* allocate(std::size_t bytes, cudaStream_t stream) {
    const auto here = on_device();
    return stream == nullptr ? default_stream_.allocate(bytes, alignment) : pool.allocate(bytes, stream, alignment);
  }

  void deallocate(void* block, cudaStream_t stream) {
    const auto here = on_device();
    if (has_siblings_) put_behind_other_devices(block, stream);
    stream == nullptr ? default_stream_.deallocate(block) : pool.deallocate(block, stream);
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
    pool.trim();
  }

  /// An empty filter takes any stream.
  void begin_capture(graph_pool_id id, const stream_filter& filter) {
    const auto here = on_device();
    const std::scoped_lock lock(mutex_);
    graph_pool& shared = graph_pools_.try_emplace(id, pool).first->second;
    shared.scope = std::make_unique<memory::capture_scope>(
        shared.memory, [filter](cudaStream_t stream) { return !filter || filter(stream); });
    ++shared.graphs;
  }

  void end_capture(graph_pool_id id) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = graph_pools_.find(id); found != graph_pools_.end()) found->second.scope.reset();
  }

  void release_graph(graph_pool_id id) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = graph_pools_.find(id); found != graph_pools_.end() && --found->second.graphs == 0)
      graph_pools_.erase(found);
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

 private:
  struct graph_pool {
    explicit graph_pool(memory::pool& from) : memory(from) {}

    memory::graph_memory memory;
    std::unique_ptr<memory::capture_scope> scope;
    int graphs = 0;
  };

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
  /// does.
  void put_behind_other_devices(void* block, cudaStream_t stream) {
    using memory::detail::require;
    const auto users = [&] {
      const std::scoped_lock lock(mutex_);
      return elsewhere_.extract(block);
    }();
    if (!users) return;
    for (const auto& [device, user] : users.mapped()) {
      std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)> event(nullptr, cudaEventDestroy);
      const bool in_capture = is_captured(stream);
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
  std::map<graph_pool_id, graph_pool> graph_pools_;
  std::map<void*, std::set<std::pair<int, cudaStream_t>>> elsewhere_;
  std::ofstream trace_;
  std::string trace_path_;
};

}  // namespace warptune::torch
