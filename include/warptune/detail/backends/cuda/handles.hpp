// CUDA errors as exceptions, and owners of CUDA handles.
#pragma once

#include <cuda_runtime.h>

#include <memory>
#include <string>

#include <warptune/detail/records/outcome.hpp>
#include <warptune/memory/cuda.cuh>

namespace warptune::detail {

inline std::string cuda_error_text(cudaError_t code) {
  const char* cure =
      code == cudaErrorMissingConfiguration
          ? "; a __global__ function needs p.launch(shape, ...), since p.enqueue and p.baseline take host functions"
          : "";
  return std::string(cudaGetErrorString(code)) + " (" + cudaGetErrorName(code) + ")" + cure;
}

/// CUDA reports too much dynamic shared memory as an invalid value.
inline bool names_device_limit(int code) {
  return code == cudaErrorInvalidConfiguration || code == cudaErrorLaunchOutOfResources ||
         code == cudaErrorCooperativeLaunchTooLarge || code == cudaErrorInvalidClusterSize ||
         code == cudaErrorInvalidValue;
}

/// An error that outlives a synchronisation has poisoned the context, so it counts as a crash.
inline void check_cuda(cudaError_t code) {
  if (code == cudaSuccess) return;
  cudaGetLastError();
  const bool sticky = cudaDeviceSynchronize() != cudaSuccess;
  throw candidate_failure{sticky ? status::crash : status::launch_error, cuda_error_text(code),
                          code != cudaErrorMemoryAllocation, names_device_limit(code)};
}

template <auto Destroy>
struct cuda_deleter {
  template <class T>
  void operator()(T* handle) const {
    Destroy(handle);
  }
};

using owned_event = std::unique_ptr<CUevent_st, cuda_deleter<cudaEventDestroy>>;

inline owned_event make_event() {
  cudaEvent_t event = nullptr;
  check_cuda(cudaEventCreate(&event));
  return owned_event(event);
}

using owned_stream = std::unique_ptr<CUstream_st, cuda_deleter<cudaStreamDestroy>>;

/// It keeps its order with the legacy default stream.
inline owned_stream make_blocking_stream() {
  cudaStream_t stream = nullptr;
  check_cuda(cudaStreamCreate(&stream));
  return owned_stream(stream);
}

template <class T>
using mapped_memory = std::unique_ptr<T, cuda_deleter<cudaFreeHost>>;

/// Memory that both the host and kernels reach.
template <class T>
mapped_memory<T> mapped_host_memory() {
  void* memory = nullptr;
  check_cuda(cudaHostAlloc(&memory, sizeof(T), cudaHostAllocMapped));
  return mapped_memory<T>(static_cast<T*>(memory));
}

/// Of the current device; 0 if it does not say.
inline double device_attribute(cudaDeviceAttr which) {
  int device = 0;
  int value = 0;
  if (cudaGetDevice(&device) != cudaSuccess || cudaDeviceGetAttribute(&value, which, device) != cudaSuccess)
    cudaGetLastError();
  return value;
}

[[noreturn]] inline void lack_memory(std::size_t bytes) {
  throw candidate_failure{status::launch_error, std::to_string(bytes) + " bytes of device memory are not available",
                          false};
}

/// The tuner's buffers. Chunks of `cudaMalloc` work under every driver and tool.
class device_buffers {
 public:
  /// The default pool of `cudaMallocAsync` would release its memory at every wait, and so map it again in each sample.
  device_buffers(int ordinal, const cudaDeviceProp& device) {
    if (device.memoryPoolsSupported == 0) return;
    std::uint64_t everything = UINT64_MAX;
    check_cuda(cudaDeviceGetDefaultMemPool(&default_pool_, ordinal));
    check_cuda(cudaMemPoolSetAttribute(default_pool_, cudaMemPoolAttrReleaseThreshold, &everything));
  }

  std::shared_ptr<std::byte> allocate(std::size_t bytes) {
    try {
      // What earlier problems left goes back before the pool grows, so that libraries under test can have it.
      if (pool_.stats().largest_free_bytes < bytes) trim();
      return {static_cast<std::byte*>(pool_.allocate_sync(bytes)), [this](std::byte* block) { release(block); }};
    } catch (const std::bad_alloc&) {
      lack_memory(bytes);
    } catch (const std::runtime_error& failure) {
      throw candidate_failure{status::crash, failure.what()};
    }
  }

 private:
  void trim() {
    pool_.trim();
    if (default_pool_ != nullptr) check_cuda(cudaMemPoolTrimTo(default_pool_, 0));
  }

  /// A candidate may have used any stream. If it has poisoned the context, the worker is about to end.
  void release(std::byte* block) {
    cudaDeviceSynchronize();
    memory::detail::free_or_warn([&] { pool_.deallocate_sync(block); });
  }

  memory::pool pool_{memory::settings{}, memory::malloc_memory()};
  cudaMemPool_t default_pool_ = nullptr;
};

}  // namespace warptune::detail
