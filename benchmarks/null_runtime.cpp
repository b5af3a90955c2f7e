// A CUDA runtime that does nothing, so that only the pools above it are timed. Its memory is addresses alone.

#include <cuda_runtime_api.h>
#include <atomic>
#include <bit>
#include <cstdint>

namespace {

std::atomic<std::uintptr_t> next_address = std::uintptr_t{1} << 40U;

template <class T, class Value>
cudaError_t answer(T* out, Value value) {
  *out = static_cast<T>(value);
  return cudaSuccess;
}

}  // namespace

extern "C" {

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  return answer(pointer, std::bit_cast<void*>(next_address.fetch_add((bytes + 511) / 512 * 512)));
}
cudaError_t cudaFree(void*) { return cudaSuccess; }
cudaError_t cudaGetDevice(int* device) { return answer(device, 0); }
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
cudaError_t cudaEventRecord(cudaEvent_t, cudaStream_t) { return cudaSuccess; }
cudaError_t cudaEventQuery(cudaEvent_t) { return cudaSuccess; }
cudaError_t cudaEventSynchronize(cudaEvent_t) { return cudaSuccess; }
cudaError_t cudaStreamWaitEvent(cudaStream_t, cudaEvent_t, unsigned) { return cudaSuccess; }
cudaError_t cudaStreamIsCapturing(cudaStream_t, cudaStreamCaptureStatus* status) {
  return answer(status, cudaStreamCaptureStatusNone);
}
cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return answer(id, std::bit_cast<std::uintptr_t>(stream));
}
cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode*) { return cudaSuccess; }

}  // extern "C"
