// What all upstreams of CUDA share: their device, their errors, and the order of streams.
#pragma once

#include <cuda_runtime_api.h>
#include <stdexcept>
#include <string>
#include "source.hpp"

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

/// Also makes a device current for a while, if it is not.
class device_scope : relaxed_capture {
 public:
  explicit device_scope(int device) noexcept {
    if (cudaGetDevice(&previous_) != cudaSuccess || previous_ == device || cudaSetDevice(device) != cudaSuccess)
      previous_ = -1;
  }
  ~device_scope() {
    if (previous_ >= 0) cudaSetDevice(previous_);
  }

 private:
  int previous_ = -1;
};

class cuda_source : public source {
 public:
  cuda_source() { require(cudaGetDevice(&device_), "cudaGetDevice"); }

  traits describe() const override { return {.device_accessible = true}; }

  /// A handle is used again after its stream is destroyed, and `cudaStreamPerThread` is many streams. Ids are unique.
  std::uint64_t identify(stream_handle stream) override {
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    const cudaError_t code = cudaStreamIsCapturing(stream, &capture);
    if (code == cudaErrorStreamCaptureImplicit) refuse_capture();
    if (!succeeded(code, "cudaStreamIsCapturing")) return no_stream;
    if (capture != cudaStreamCaptureStatusNone) refuse_capture();
    unsigned long long id = no_stream;
    require(cudaStreamGetId(stream, &id), "cudaStreamGetId");
    return id;
  }

  event_handle create_event() override {
    const device_scope scope(device_);
    event_handle event = nullptr;
    require(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "cudaEventCreate");
    return event;
  }

  void destroy_event(event_handle event) noexcept final { cudaEventDestroy(event); }
  void record(event_handle event, stream_handle stream) override {
    require(cudaEventRecord(event, stream), "cudaEventRecord");
  }

  bool finished(event_handle event) override {
    const relaxed_capture scope;
    const cudaError_t code = cudaEventQuery(event);
    if (code != cudaErrorNotReady) require(code, "cudaEventQuery");
    return code != cudaErrorNotReady;
  }

  void make_wait(stream_handle stream, event_handle event) override {
    require(cudaStreamWaitEvent(stream, event, 0), "cudaStreamWaitEvent");
  }

  void wait_for(event_handle event) override {
    const relaxed_capture scope;
    require(cudaEventSynchronize(event), "cudaEventSynchronize");
  }

  void wait_for_device() noexcept override {
    const device_scope scope(device_);
    cudaDeviceSynchronize();
  }

 protected:
  int device_ = 0;

 private:
  [[noreturn]] static void refuse_capture() {
    cudaGetLastError();
    throw std::logic_error(
        "a pool cannot allocate or free on a stream that is being captured, because the graph would use the block at "
        "every launch; allocate before the capture begins, and free after the graph's last launch");
  }
};

}  // namespace warptune::memory::detail
