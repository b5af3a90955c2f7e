// The runtime's calls about streams and events.

#include "context.hpp"

using stand_in::api;
using stand_in::context;

namespace {

template <class Body>
cudaError_t with_stream(cudaStream_t handle, Body body) {
  return api([&](context& state) {
    CUstream_st* stream = state.find_stream(handle);
    return stream == nullptr ? cudaErrorInvalidResourceHandle : body(state, *stream);
  });
}

template <class Body>
cudaError_t with_event(cudaEvent_t event, Body body) {
  return api(
      [&](context& state) { return state.events.contains(event) ? body(state) : cudaErrorInvalidResourceHandle; });
}

bool is_pending(cudaEvent_t event) { return event->recorded && !event->recorded->ended_ns; }
std::uint64_t takes_no_time(std::uint64_t now) { return now; }

}  // namespace

extern "C" {

/// For tests: how often the whole device was waited for, by `cudaFree` too.
int warptune_device_synchronizations() { return context::get().device_synchronizations; }

cudaError_t cudaDeviceSynchronize() {
  return api([](context& state) { return state.drain(); });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return api([&](context& state) {
    *stream = state.create_stream((flags & cudaStreamNonBlocking) == 0);
    return cudaSuccess;
  });
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, cudaStreamDefault); }

/// Its queued work still runs.
cudaError_t cudaStreamDestroy(cudaStream_t handle) {
  return with_stream(handle, [&](context&, CUstream_st& stream) {
    stream.destroyed = &stream == handle;
    return stream.destroyed ? cudaSuccess : cudaErrorInvalidResourceHandle;
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t handle) {
  return with_stream(handle,
                     [](context& state, CUstream_st& stream) { return state.wait_for(state.ahead_of(stream)); });
}

cudaError_t cudaStreamGetId(cudaStream_t handle, unsigned long long* id) {
  return with_stream(handle, [&](context&, CUstream_st& stream) {
    *id = stream.id;
    return stream.capturing ? cudaErrorStreamCaptureUnsupported : cudaSuccess;
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  return with_event(event, [&](context& state) { return state.enqueue(stream, takes_no_time, event->recorded); });
}

// A capture can begin and end, with nothing in it.
cudaError_t cudaStreamBeginCapture(cudaStream_t handle, cudaStreamCaptureMode /*mode*/) {
  return with_stream(handle, [](context&, CUstream_st& stream) {
    return std::exchange(stream.capturing, true) ? cudaErrorIllegalState : cudaSuccess;
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t* graph) {
  *graph = nullptr;
  return with_stream(handle, [](context&, CUstream_st& stream) {
    return std::exchange(stream.capturing, false) ? cudaSuccess : cudaErrorIllegalState;
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t handle, cudaStreamCaptureStatus* status) {
  return with_stream(handle, [&](context&, CUstream_st& stream) {
    *status = stream.capturing ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
    return cudaSuccess;
  });
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  thread_local cudaStreamCaptureMode current = cudaStreamCaptureModeGlobal;
  std::swap(current, *mode);
  return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return api([&](context& state) {
    *event = new CUevent_st{nullptr, (flags & cudaEventDisableTiming) == 0};
    state.events[*event].reset(*event);
    return cudaSuccess;
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, cudaEventDefault); }

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return api(
      [&](context& state) { return state.events.erase(event) == 1 ? cudaSuccess : cudaErrorInvalidResourceHandle; });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return with_event(event, [&](context& state) {
    CUstream_st* on = state.find_stream(stream);
    const cudaError_t code = state.enqueue(stream, [on](std::uint64_t now) {
      return on->last_event_ns = std::max(now, on->last_event_ns + context::empty_span_ns);
    });
    if (code == cudaSuccess) *event = {on->last, event->timed};
    return code;
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return with_event(event, [&](context& state) { return state.wait_for({event->recorded}); });
}

/// A host that keeps asking is waiting.
cudaError_t cudaEventQuery(cudaEvent_t event) {
  return with_event(event, [&](context& state) {
    if (!is_pending(event)) return cudaSuccess;
    return ++event->vain_queries < 1000 ? cudaErrorNotReady : state.wait_for({event->recorded});
  });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return with_event(start, [&](context& state) {
    if (!state.events.contains(end) || !start->recorded || !end->recorded || !start->timed || !end->timed)
      return cudaErrorInvalidResourceHandle;
    if (is_pending(start) || is_pending(end)) return cudaErrorNotReady;
    const auto ns = static_cast<std::int64_t>(*end->recorded->ended_ns - *start->recorded->ended_ns);
    *milliseconds = static_cast<float>(static_cast<double>(ns) / 1e6);
    return cudaSuccess;
  });
}

}  // extern "C"
