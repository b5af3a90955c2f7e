// A CUDA runtime that does nothing, so that only the pools above it are timed. Its memory is addresses alone. On
// request, the calls of a warm pool take as long as they did on an H100.

#include <cuda_runtime_api.h>
#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <chrono>
#include <cstdint>

namespace {

std::atomic<std::uintptr_t> next_address = std::uintptr_t{1} << 40U;

double steps_per_ns = 0;

/// Each step needs the one before, and reading a clock would take longer than some of the calls.
void spin(std::uint64_t steps) {
  thread_local std::uint64_t kept = 1;
  std::uint64_t value = kept;
  for (; steps > 0; --steps) value = value * value + 1;
  kept = value;
}

cudaError_t spend(double ns) {
  if (steps_per_ns > 0) spin(static_cast<std::uint64_t>(ns * steps_per_ns));
  return cudaSuccess;
}

template <class T, class Value>
cudaError_t answer(T* out, Value value) {
  *out = static_cast<T>(value);
  return cudaSuccess;
}

}  // namespace

extern "C" {

void spend_recorded_costs() {
  constexpr std::uint64_t steps = 2'000'000;
  std::array<double, 21> rates{};
  for (double& each : rates) {
    const auto start = std::chrono::steady_clock::now();
    spin(steps);
    each = steps / std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(rates);
  steps_per_ns = rates[rates.size() / 2];
}

// The two were timed together, at 775 ns.
cudaError_t cudaMallocAsync(void** pointer, size_t, cudaStream_t) { return *pointer = &steps_per_ns, spend(387.5); }
cudaError_t cudaFreeAsync(void*, cudaStream_t) { return spend(387.5); }

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  return answer(pointer, std::bit_cast<void*>(next_address.fetch_add((bytes + 511) / 512 * 512)));
}
cudaError_t cudaFree(void*) { return cudaSuccess; }
cudaError_t cudaGetDevice(int* device) { return spend(44), answer(device, 0); }
cudaError_t cudaGetDeviceCount(int* count) { return answer(count, 1); }
cudaError_t cudaSetDevice(int) { return cudaSuccess; }
cudaError_t cudaGetDriverEntryPointByVersion(const char*, void** function, unsigned, unsigned long long,
                                             cudaDriverEntryPointQueryResult*) {
  return answer(function, std::bit_cast<void*>(+[] { return 0; }));  // the calls about contexts, which all succeed
}
cudaError_t cudaGetLastError() { return cudaSuccess; }
cudaError_t cudaDeviceSynchronize() { return cudaSuccess; }
const char* cudaGetErrorName(cudaError_t) { return ""; }
const char* cudaGetErrorString(cudaError_t) { return ""; }
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) {
  return answer(event, std::bit_cast<cudaEvent_t>(next_address.fetch_add(512)));
}
cudaError_t cudaEventDestroy(cudaEvent_t) { return cudaSuccess; }
cudaError_t cudaEventRecord(cudaEvent_t, cudaStream_t) { return spend(201); }
cudaError_t cudaEventQuery(cudaEvent_t) { return spend(185); }
cudaError_t cudaEventSynchronize(cudaEvent_t) { return cudaSuccess; }
cudaError_t cudaStreamWaitEvent(cudaStream_t, cudaEvent_t, unsigned) { return spend(186); }
cudaError_t cudaStreamIsCapturing(cudaStream_t, cudaStreamCaptureStatus* status) {
  return spend(67), answer(status, cudaStreamCaptureStatusNone);
}
cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return spend(63), answer(id, std::bit_cast<std::uintptr_t>(stream));
}

// No benchmark captures a graph, or has a second device.
cudaError_t cudaUserObjectCreate(cudaUserObject_t*, void*, cudaHostFn_t, unsigned, unsigned) {
  return cudaErrorNotSupported;
}
cudaError_t cudaUserObjectRelease(cudaUserObject_t, unsigned) { return cudaErrorNotSupported; }
cudaError_t cudaGraphRetainUserObject(cudaGraph_t, cudaUserObject_t, unsigned, unsigned) {
  return cudaErrorNotSupported;
}
cudaError_t cudaDeviceCanAccessPeer(int*, int, int) { return cudaErrorNotSupported; }
cudaError_t cudaDeviceEnablePeerAccess(int, unsigned) { return cudaErrorNotSupported; }
cudaError_t cudaStreamGetCaptureInfo(cudaStream_t, cudaStreamCaptureStatus*, unsigned long long*, cudaGraph_t*,
                                     const cudaGraphNode_t**,
#if CUDART_VERSION >= 13000
                                     const cudaGraphEdgeData**,
#endif
                                     size_t*) {
  return cudaErrorNotSupported;
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode*) { return cudaSuccess; }

}  // extern "C"
