// What all upstreams of CUDA share: their device, and the order of streams.
#pragma once

#include "cuda_calls.cuh"
#include "source.hpp"

namespace warptune::memory::detail {

class cuda_source : public source {
 public:
  traits describe() const override { return {.device_accessible = true}; }

  /// A handle is used again after its stream is destroyed, and `cudaStreamPerThread` is many streams. Ids are unique.
  std::uint64_t identify(stream_handle stream) override {
    const context_scope lent(context_);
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
    const device_scope scope(context_);
    event_handle event = nullptr;
    require(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "cudaEventCreate");
    return event;
  }

  void destroy_event(event_handle event) noexcept final {
    const context_scope lent(context_);
    cudaEventDestroy(event);
  }
  void record(event_handle event, stream_handle stream) override {
    const context_scope lent(context_);
    require(cudaEventRecord(event, stream), "cudaEventRecord");
  }

  bool finished(event_handle event) override {
    const context_scope lent(context_);
    const relaxed_capture scope;
    const cudaError_t code = cudaEventQuery(event);
    if (code != cudaErrorNotReady) require(code, "cudaEventQuery");
    return code != cudaErrorNotReady;
  }

  void make_wait(stream_handle stream, event_handle event) override {
    const context_scope lent(context_);
    require(cudaStreamWaitEvent(stream, event, 0), "cudaStreamWaitEvent");
  }

  void wait_for(event_handle event) override {
    const context_scope lent(context_);
    const relaxed_capture scope;
    require(cudaEventSynchronize(event), "cudaEventSynchronize");
  }

  void wait_for_device() noexcept override {
    const device_scope scope(context_);
    cudaDeviceSynchronize();
  }

 protected:
  device_context context_;

 private:
  [[noreturn]] static void refuse_capture() {
    cudaGetLastError();
    throw std::logic_error(
        "a pool cannot allocate or free on a stream that is being captured, because the graph would use the block at "
        "every launch; allocate before the capture begins, and free after the graph's last launch");
  }
};

}  // namespace warptune::memory::detail
