// What all upstreams of CUDA share: their device, and the order of streams.
#pragma once

#include <tuple>
#include "cuda_calls.cuh"
#include "source.hpp"

namespace warptune::memory::detail {

class cuda_source : public source {
 public:
  traits describe() const override { return {.device_accessible = true}; }

  /// A handle is used again after its stream is destroyed, and `cudaStreamPerThread` is many streams. Ids are unique.
  stream_identity identify(stream_handle stream) override {
    const context_scope lent(context_);
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    const cudaError_t code = cudaStreamIsCapturing(stream, &capture);
    if (code == cudaErrorStreamCaptureImplicit) refuse_legacy_stream();
    if (!succeeded(code, "cudaStreamIsCapturing")) return {};
    if (capture != cudaStreamCaptureStatusNone) return identify_in_capture(stream);
    unsigned long long id = stream_identity::no_stream;
    require(cudaStreamGetId(stream, &id), "cudaStreamGetId");
    return {id};
  }

  bool is_shared_by_threads(stream_handle stream) const final {
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
    if (stream == nullptr) return false;
#endif
    return stream != cudaStreamPerThread;
  }

  bool is_captured(stream_handle stream) override {
    const context_scope lent(context_);
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    const cudaError_t code = cudaStreamIsCapturing(stream, &capture);
    if (code == cudaErrorStreamCaptureImplicit) return cudaGetLastError(), true;
    return succeeded(code, "cudaStreamIsCapturing") && capture != cudaStreamCaptureStatusNone;
  }

  /// CUDA copies a graph's user objects into its clones and executables, and keeps them until their launches end.
  void tie_to_graph(stream_handle stream, const std::shared_ptr<void>& token) override {
    const context_scope lent(context_);
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    cudaGraph_t graph = nullptr;
    require(cudaStreamGetCaptureInfo(stream, &capture, nullptr, &graph), "cudaStreamGetCaptureInfo");
    auto copy = std::make_unique<std::shared_ptr<void>>(token);
    const auto drop = [](void* kept) { delete static_cast<std::shared_ptr<void>*>(kept); };
    cudaUserObject_t object = nullptr;
    require(cudaUserObjectCreate(&object, copy.get(), drop, 1, cudaUserObjectNoDestructorSync), "cudaUserObjectCreate");
    std::ignore = copy.release();
    const cudaError_t code = cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove);
    if (code != cudaSuccess) cudaUserObjectRelease(object, 1);
    require(code, "cudaGraphRetainUserObject");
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
  void require_peer(int device) const {
    int devices = 0;
    int can = 0;
    require(cudaGetDeviceCount(&devices), "cudaGetDeviceCount");
    if (device >= 0 && device < devices)
      require(cudaDeviceCanAccessPeer(&can, device, context_.device()), "cudaDeviceCanAccessPeer");
    if (can == 0) {
      throw std::invalid_argument("CUDA device " + std::to_string(device) + " cannot reach the memory of device " +
                                  std::to_string(context_.device()));
    }
  }

  device_context context_;

 private:
  /// To ask for the stream's id would spoil the capture, and within one capture its handle serves as well.
  [[gnu::noinline]] stream_identity identify_in_capture(stream_handle stream) const {
    thread_local const char own_stream = 0;
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    unsigned long long id = 0;
    require(cudaStreamGetCaptureInfo(stream, &capture, &id), "cudaStreamGetCaptureInfo");
    return {is_shared_by_threads(stream) ? address_of(stream) : address_of(&own_stream),
            capture == cudaStreamCaptureStatusActive ? id + 1 : stream_identity::failed_capture};
  }

  [[noreturn]] static void refuse_legacy_stream() {
    cudaGetLastError();
    throw std::logic_error(
        "a pool cannot use the legacy default stream while a blocking stream is being captured, because CUDA would "
        "end that capture; capture a stream that was made with cudaStreamNonBlocking");
  }
};

}  // namespace warptune::memory::detail
