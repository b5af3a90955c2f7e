// CUDA errors as exceptions, and owners of CUDA handles.
#pragma once

#include <cuda_runtime.h>

#include <memory>
#include <string>

#include <warptune/measure/outcome.hpp>

namespace warptune::detail {

inline std::string cuda_error_text(cudaError_t code) {
  return std::string(cudaGetErrorString(code)) + " (" + cudaGetErrorName(code) + ")";
}

/// An error that outlives a synchronisation has poisoned the context, so it counts as a crash.
inline void check_cuda(cudaError_t code) {
  if (code == cudaSuccess) return;
  cudaGetLastError();
  const bool sticky = cudaDeviceSynchronize() != cudaSuccess;
  throw candidate_failure{sticky ? status::crash : status::launch_error, cuda_error_text(code)};
}

template <auto Destroy>
struct cuda_deleter {
  template <class T>
  void operator()(T* handle) const {
    Destroy(handle);
  }
};

using owned_stream = std::unique_ptr<CUstream_st, cuda_deleter<cudaStreamDestroy>>;
using owned_event = std::unique_ptr<CUevent_st, cuda_deleter<cudaEventDestroy>>;

/// A blocking stream, so that events on it also bracket work that a candidate puts on the default stream.
inline owned_stream make_stream() {
  cudaStream_t stream = nullptr;
  check_cuda(cudaStreamCreate(&stream));
  return owned_stream(stream);
}

inline owned_event make_event() {
  cudaEvent_t event = nullptr;
  check_cuda(cudaEventCreate(&event));
  return owned_event(event);
}

inline std::shared_ptr<std::byte> allocate_on_device(std::size_t bytes) {
  void* memory = nullptr;
  const cudaError_t code = cudaMalloc(&memory, bytes);
  if (code == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    throw candidate_failure{status::launch_error, std::to_string(bytes) + " bytes of device memory are not available"};
  }
  check_cuda(code);
  return {static_cast<std::byte*>(memory), cuda_deleter<cudaFree>{}};
}

}  // namespace warptune::detail
