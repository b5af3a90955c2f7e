// The runtime's calls about streams and events.
#include "context.hpp"

using stand_in::api;
using stand_in::context;

extern "C" {

cudaError_t cudaDeviceSynchronize() {
  return api([](context& state) { return state.drain(); });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  return api([&](context& state) {
    *stream = *state.streams.insert(new CUstream_st).first;
    return cudaSuccess;
  });
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, cudaStreamDefault); }

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return api([&](context& state) {
    if (state.streams.erase(stream) == 0) return cudaErrorInvalidResourceHandle;
    delete stream;
    return cudaSuccess;
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return api([&](context& state) { return state.valid(stream) ? state.drain() : cudaErrorInvalidResourceHandle; });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return api([&](context& state) {
    const auto made = std::make_shared<CUevent_st>();
    state.events[*event = made.get()] = made;
    return cudaSuccess;
  });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return api(
      [&](context& state) { return state.events.erase(event) == 1 ? cudaSuccess : cudaErrorInvalidResourceHandle; });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return api([&](context& state) {
    if (!state.events.contains(event)) return cudaErrorInvalidResourceHandle;
    event->pending = true;
    return state.enqueue(stream, [held = state.events[event]](std::uint64_t now) {
      *held = {now, false};
      return now;
    });
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return api(
      [&](context& state) { return state.events.contains(event) ? state.drain() : cudaErrorInvalidResourceHandle; });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return api([&](context& state) {
    if (!state.events.contains(start) || !state.events.contains(end)) return cudaErrorInvalidResourceHandle;
    if (start->pending || end->pending) return cudaErrorNotReady;
    if (!start->at_ns || !end->at_ns) return cudaErrorInvalidResourceHandle;
    *milliseconds =
        static_cast<float>(static_cast<double>(static_cast<std::int64_t>(*end->at_ns - *start->at_ns)) / 1e6);
    return cudaSuccess;
  });
}

}  // extern "C"
