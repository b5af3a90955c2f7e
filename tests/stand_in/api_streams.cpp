// The runtime's calls about streams and events.

#include "context.hpp"

using stand_in::api;
using stand_in::context;
using stand_in::host_cost;
using stand_in::with_stream;

namespace {

template <class Body>
cudaError_t with_event(cudaEvent_t event, Body body) {
  return api(
      [&](context& state) { return state.events.contains(event) ? body(state) : cudaErrorInvalidResourceHandle; });
}

bool is_pending(cudaEvent_t event) { return event->recorded && !event->recorded->ended_ns; }

/// For the calls that ask after an event on the host.
cudaError_t check_outside_capture(const context& state, cudaEvent_t event) {
  if (event->captured) return event->captured.spoil(cudaErrorCapturedEvent);
  return event->captured.in ? cudaErrorInvalidValue : state.refuse_in_capture();
}

/// An event of a capture draws a stream into it. No other event can be waited for there.
cudaError_t join_capture(CUstream_st& stream, const CUevent_st& event) {
  if (!event.captured) return stream.captured.spoil(cudaErrorStreamCaptureIsolation);
  if (!stream.captured) stream.captured = {event.captured.in, {}};
  if (stream.captured.in != event.captured.in) return stream.captured.spoil(cudaErrorStreamCaptureMerge);
  stream.captured.last_nodes.insert(event.captured.last_nodes.begin(), event.captured.last_nodes.end());
  return cudaSuccess;
}

}  // namespace

extern "C" {

/// For tests: how often the whole device was waited for, by `cudaFree` too.
int warptune_device_synchronizations() { return context::get().device_synchronizations; }

/// For tests: how many calls of the runtime and the driver there were.
std::uint64_t warptune_cuda_calls() { return context::get().calls; }

/// For tests: the device lowers its clocks as an idle one does, until its kernels have run for so long.
void warptune_go_idle(std::uint64_t ns) { context::get().idle_clocks_ns = ns; }

/// The stream's kernels make the lines of L2 persist that they use within the window.
cudaError_t cudaStreamSetAttribute(cudaStream_t handle, cudaStreamAttrID attribute, const cudaStreamAttrValue* value) {
  if (attribute != cudaStreamAttributeAccessPolicyWindow) stand_in::unsupported("an attribute of a stream");
  return with_stream(handle, [&](context&, CUstream_st& stream) {
    stream.window = value->accessPolicyWindow;
    return cudaSuccess;
  });
}

/// For tests that cause a fault on purpose.
void warptune_forget_fault() { context::get().forget_fault(); }

cudaError_t cudaDeviceSynchronize() {
  return api([](context& state) {
    const cudaError_t code = state.refuse_in_capture(true);
    return code != cudaSuccess ? code : state.wake_up(state.drain());
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return api([&](context& state) {
    *stream = state.create_stream((flags & cudaStreamNonBlocking) == 0);
    (*stream)->device = context::current;
    return cudaSuccess;
  });
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, cudaStreamDefault); }

/// Priorities change no result, so they are not modelled.
cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int /*priority*/) {
  return cudaStreamCreateWithFlags(stream, flags);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  *least = 0;
  *greatest = -5;
  return cudaSuccess;
}

/// Its queued work still runs.
cudaError_t cudaStreamDestroy(cudaStream_t handle) {
  return with_stream(handle, [&](context&, CUstream_st& stream) {
    stream.destroyed = &stream == handle;
    return stream.destroyed ? cudaSuccess : cudaErrorInvalidResourceHandle;
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t handle) {
  return with_stream(handle, [](context& state, CUstream_st& stream) {
    return stream.captured ? stream.captured.spoil(cudaErrorStreamCaptureUnsupported)
                           : state.wake_up(state.wait_for(state.ahead_of(stream)));
  });
}

cudaError_t cudaStreamGetId(cudaStream_t handle, unsigned long long* id) {
  return with_stream(handle, [&](context&, CUstream_st& stream) {
    *id = stream.id;
    return stream.captured ? stream.captured.spoil(cudaErrorStreamCaptureUnsupported) : cudaSuccess;
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  return with_event(event, [&](context& state) {
    CUstream_st* on = state.find_stream(stream);
    if (on != nullptr && (on->captured || event->captured)) return join_capture(*on, *event);
    return state.enqueue(stream, std::identity(), {}, event->recorded, host_cost::wait_for_event);
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return api([&](context& state) {
    *event = new CUevent_st{nullptr, (flags & cudaEventDisableTiming) == 0, 0, {}, context::current};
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
    if (on != nullptr && (on->device == CUstream_st::any_device ? context::current : on->device) != event->device)
      return cudaErrorInvalidResourceHandle;
    if (on != nullptr && on->captured) {
      *event = {nullptr, event->timed, 0, on->captured, event->device};
      return cudaSuccess;
    }
    const auto stamp = [on](std::uint64_t now) {
      return on->last_event_ns = std::max(now, on->last_event_ns + context::empty_span_ns);
    };
    const cudaError_t code =
        state.enqueue(stream, stamp, {}, nullptr, event->timed ? host_cost::timed_event : host_cost::untimed_event);
    if (code == cudaSuccess) *event = {on->last, event->timed, 0, {}, event->device};
    return code;
  });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  if (flags != cudaEventRecordDefault) stand_in::unsupported("an external event");
  return cudaEventRecord(event, stream);
}

/// Another process cannot make this one's queued work run, so the event is reached before it leaves.
cudaError_t cudaIpcGetEventHandle(cudaIpcEventHandle_t* handle, cudaEvent_t event) {
  *handle = {};
  return cudaEventSynchronize(event);
}

cudaError_t cudaIpcOpenEventHandle(cudaEvent_t* event, cudaIpcEventHandle_t /*handle*/) {
  return cudaEventCreateWithFlags(event, cudaEventDisableTiming);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return with_event(event, [&](context& state) {
    const cudaError_t code = check_outside_capture(state, event);
    return code != cudaSuccess ? code : state.wake_up(state.wait_for({event->recorded}));
  });
}

/// A host that keeps asking is waiting.
cudaError_t cudaEventQuery(cudaEvent_t event) {
  return with_event(event, [&](context& state) {
    if (const cudaError_t code = check_outside_capture(state, event); code != cudaSuccess || !is_pending(event))
      return code;
    return ++event->vain_queries < 1000 ? cudaErrorNotReady : state.wait_for({event->recorded});
  });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return with_event(start, [&](context& state) {
    if (!state.events.contains(end) || !start->recorded || !end->recorded || !start->timed || !end->timed)
      return cudaErrorInvalidResourceHandle;
    if (is_pending(start) || is_pending(end)) return cudaErrorNotReady;
    state.spend(host_cost::elapsed_time);
    const auto ns = static_cast<std::int64_t>(*end->recorded->ended_ns - *start->recorded->ended_ns);
    *milliseconds = static_cast<float>(static_cast<double>(ns) / 1e6);
    return cudaSuccess;
  });
}

}  // extern "C"
