// The upstreams of CUDA that hand out separate chunks.
#pragma once

#include "cuda_source.cuh"

namespace warptune::memory::detail {

class malloc_source : public cuda_source {
 public:
  void* allocate(std::size_t bytes) override {
    const device_scope scope(context_);
    void* start = nullptr;
    return succeeded(cudaMalloc(&start, bytes), "cudaMalloc") ? start : nullptr;
  }

  void deallocate(void* start, std::size_t /*bytes*/) noexcept override {
    const device_scope scope(context_);
    cudaFree(start);
  }

  /// CUDA grants this for all that `cudaMalloc` gives on the device, and not only for the pool's chunks.
  void allow_peer(int device) override {
    if (device == context_.device()) return;
    require_peer(device);
    const device_context peer(device);
    const device_scope scope(peer);
    const cudaError_t code = cudaDeviceEnablePeerAccess(context_.device(), 0);
    if (code == cudaErrorPeerAccessAlreadyEnabled) return static_cast<void>(cudaGetLastError());
    require(code, "cudaDeviceEnablePeerAccess");
  }
};

class pinned_source : public cuda_source {
 public:
  traits describe() const override { return {.host_accessible = true, .device_accessible = true}; }

  void* allocate(std::size_t bytes) override {
    const device_scope scope(context_);
    void* start = nullptr;
    return succeeded(cudaHostAlloc(&start, bytes, cudaHostAllocPortable), "cudaHostAlloc") ? start : nullptr;
  }

  void deallocate(void* start, std::size_t /*bytes*/) noexcept override {
    const device_scope scope(context_);
    cudaFreeHost(start);
  }

  /// Every device reaches portable memory.
  void allow_peer(int /*device*/) override {}
};

/// Chunks come and go on a stream that does nothing else, so waiting for it makes them usable everywhere, and waits
/// for no work.
class driver_pool_source : public cuda_source {
 public:
  explicit driver_pool_source(std::uint64_t release_threshold_bytes) {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {cudaMemLocationTypeDevice, context_.device()};
    require(cudaMemPoolCreate(&handles_.pool, &properties), "cudaMemPoolCreate");
    require(cudaMemPoolSetAttribute(handles_.pool, cudaMemPoolAttrReleaseThreshold, &release_threshold_bytes),
            "cudaMemPoolSetAttribute");
    require(cudaStreamCreateWithFlags(&handles_.stream, cudaStreamNonBlocking), "cudaStreamCreate");
  }

  void* allocate(std::size_t bytes) override {
    const device_scope scope(context_);
    void* start = nullptr;
    if (!succeeded(cudaMallocFromPoolAsync(&start, bytes, handles_.pool, handles_.stream), "cudaMallocFromPoolAsync"))
      return nullptr;
    require(cudaStreamSynchronize(handles_.stream), "cudaStreamSynchronize");
    return start;
  }

  void deallocate(void* start, std::size_t /*bytes*/) noexcept override {
    const device_scope scope(context_);
    cudaFreeAsync(start, handles_.stream);
    cudaStreamSynchronize(handles_.stream);  // the threshold applies only at a synchronisation
  }

  void allow_peer(int device) override {
    if (device == context_.device()) return;
    require_peer(device);
    const cudaMemAccessDesc access{{cudaMemLocationTypeDevice, device}, cudaMemAccessFlagsProtReadWrite};
    require(cudaMemPoolSetAccess(handles_.pool, &access, 1), "cudaMemPoolSetAccess");
  }

 private:
  struct handles {
    const device_context* context;
    cudaMemPool_t pool = nullptr;
    cudaStream_t stream = nullptr;

    ~handles() {
      const context_scope lent(*context);
      if (stream != nullptr) cudaStreamDestroy(stream);
      if (pool != nullptr) cudaMemPoolDestroy(pool);
    }
  } handles_{&context_};
};

}  // namespace warptune::memory::detail
