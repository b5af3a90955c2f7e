// Calls CUDA from any thread, and leaves that thread's device and its captures as they were.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <stdexcept>
#include <string>

namespace warptune::memory::detail {

[[gnu::noinline]] inline void throw_unless_harmless(cudaError_t code, const char* call) {
  cudaGetLastError();
  if (code == cudaErrorMemoryAllocation || code == cudaErrorCudartUnloading) return;
  throw std::runtime_error(std::string(call) + " failed: " + cudaGetErrorString(code) + " (" + cudaGetErrorName(code) +
                           ")");
}

/// False for a lack of memory. A runtime that is shutting down runs no more work, so it is no error either.
inline bool succeeded(cudaError_t code, const char* call) {
  if (code != cudaSuccess) throw_unless_harmless(code, call);
  return code == cudaSuccess;
}

inline void require(cudaError_t code, const char* call) {
  if (!succeeded(code, call) && code == cudaErrorMemoryAllocation) throw std::bad_alloc();
}

inline void require(CUresult code, const char* call) {
  if (code == CUDA_SUCCESS) return;
  throw std::runtime_error(std::string(call) + " failed with the CUDA driver's error " + std::to_string(code));
}

/// Keeps the calls made meanwhile from spoiling a capture on another stream.
class relaxed_capture {
 public:
  relaxed_capture() noexcept { cudaThreadExchangeStreamCaptureMode(&mode_); }
  relaxed_capture(const relaxed_capture&) = delete;
  relaxed_capture& operator=(const relaxed_capture&) = delete;
  ~relaxed_capture() { cudaThreadExchangeStreamCaptureMode(&mode_); }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

template <class Function>
Function* driver_function(const char* name, [[maybe_unused]] unsigned version = 12000) {
  void* found = nullptr;
#if CUDART_VERSION >= 12050
  require(cudaGetDriverEntryPointByVersion(name, &found, version, cudaEnableDefault, nullptr), name);
#else
  require(cudaGetDriverEntryPoint(name, &found, cudaEnableDefault, nullptr), name);
#endif
  if (found == nullptr) throw std::runtime_error(std::string("the CUDA driver has no ") + name);
  return reinterpret_cast<Function*>(found);
}

inline int current_device() {
  int device = 0;
  require(cudaGetDevice(&device), "cudaGetDevice");
  return device;
}

/// A device's primary context. To go back from `cudaSetDevice` would create a context on the thread's own device, which
/// is device 0 in a new thread and costs hundreds of megabytes there. Pushing and popping creates none.
class device_context {
 public:
  explicit device_context(int device = current_device()) : device_(device) {
    // It is never released: the runtime keeps the context to the end too.
    if (driver_function<decltype(cuDevicePrimaryCtxRetain)>("cuDevicePrimaryCtxRetain")(&context_, device_) !=
        CUDA_SUCCESS)
      throw std::runtime_error("CUDA device " + std::to_string(device_) + " does not open");
  }

  int device() const { return device_; }
  bool push() const noexcept { return push_(context_) == CUDA_SUCCESS; }

  void pop() const noexcept {
    CUcontext popped = nullptr;
    pop_(&popped);
  }

  int device_of(CUcontext other) const {
    if (other == context_) return device_;
    if (push_(other) != CUDA_SUCCESS) throw std::runtime_error("a stream's context does not open");
    int device = 0;
    const cudaError_t code = cudaGetDevice(&device);
    pop();
    require(code, "cudaGetDevice");
    return device;
  }

  bool is_elsewhere() const noexcept {
    int current = 0;
    return cudaGetDevice(&current) == cudaSuccess && current != device_;
  }

  /// Whether the thread has made no CUDA call yet, so that its first would open device 0 for nothing.
  bool would_stray() const noexcept {
    thread_local CUcontext seen = nullptr;
    return device_ != 0 && seen == nullptr && current_(&seen) == CUDA_SUCCESS && seen == nullptr;
  }

 private:
  int device_;
  CUcontext context_ = nullptr;
  decltype(cuCtxPushCurrent)* push_ = driver_function<decltype(cuCtxPushCurrent)>("cuCtxPushCurrent");
  decltype(cuCtxPopCurrent)* pop_ = driver_function<decltype(cuCtxPopCurrent)>("cuCtxPopCurrent");
  decltype(cuCtxGetCurrent)* current_ = driver_function<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
};

/// Lends a device's context for a while: by default only to a thread that has none.
class context_scope {
 public:
  explicit context_scope(const device_context& context) noexcept : context_scope(context, context.would_stray()) {}
  context_scope(const device_context& context, bool needed) noexcept
      : pushed_(needed && context.push() ? &context : nullptr) {}
  context_scope(const context_scope&) = delete;
  context_scope& operator=(const context_scope&) = delete;
  ~context_scope() {
    if (pushed_ != nullptr) pushed_->pop();
  }

 private:
  const device_context* pushed_;
};

/// Makes a device current for a while, if it is not, and spoils no capture meanwhile.
class device_scope : context_scope, relaxed_capture {
 public:
  explicit device_scope(const device_context& context) noexcept : context_scope(context, context.is_elsewhere()) {}
};

}  // namespace warptune::memory::detail
