// The names that "--default-stream per-thread" gives the runtime's calls. In them, stream 0 is the thread's own.
#include <cuda_runtime_api.h>

namespace {

cudaStream_t own(cudaStream_t stream) { return stream == nullptr ? cudaStreamPerThread : stream; }

}  // namespace

extern "C" {

cudaError_t cudaLaunchKernel_ptsz(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                                  cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, own(stream));
}

// NOLINTNEXTLINE(bugprone-reserved-identifier): nvcc's stubs call this name.
cudaError_t __cudaLaunchKernel_ptsz(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                                    cudaStream_t stream) {
  return cudaLaunchKernel_ptsz(kernel, grid, block, arguments, shared_bytes, stream);
}

cudaError_t cudaLaunchKernelExC_ptsz(const cudaLaunchConfig_t* given, const void* kernel, void** arguments) {
  cudaLaunchConfig_t config = *given;
  config.stream = own(config.stream);
  return cudaLaunchKernelExC(&config, kernel, arguments);
}

#if CUDART_VERSION >= 12050
cudaError_t cudaGetDriverEntryPointByVersion_ptsz(const char* name, void** function, unsigned version,
                                                  unsigned long long flags, cudaDriverEntryPointQueryResult* status) {
  return cudaGetDriverEntryPointByVersion(name, function, version, flags, status);
}
#else
cudaError_t cudaGetDriverEntryPoint_ptsz(const char* name, void** function, unsigned long long flags,
                                         cudaDriverEntryPointQueryResult* status) {
  return cudaGetDriverEntryPoint(name, function, flags, status);
}
#endif

cudaError_t cudaStreamSetAttribute_ptsz(cudaStream_t stream, cudaStreamAttrID attribute,
                                        const cudaStreamAttrValue* value) {
  return cudaStreamSetAttribute(own(stream), attribute, value);
}

cudaError_t cudaStreamSynchronize_ptsz(cudaStream_t stream) { return cudaStreamSynchronize(own(stream)); }
cudaError_t cudaStreamGetId_ptsz(cudaStream_t stream, unsigned long long* id) {
  return cudaStreamGetId(own(stream), id);
}
cudaError_t cudaEventRecord_ptsz(cudaEvent_t event, cudaStream_t stream) { return cudaEventRecord(event, own(stream)); }

cudaError_t cudaStreamIsCapturing_ptsz(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return cudaStreamIsCapturing(own(stream), status);
}

#if CUDART_VERSION >= 13000
cudaError_t cudaStreamGetCaptureInfo_ptsz(cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id,
                                          cudaGraph_t* graph, const cudaGraphNode_t** /*nodes*/,
                                          const cudaGraphEdgeData** /*edges*/, size_t* /*count*/) {
  return cudaStreamGetCaptureInfo(own(stream), status, id, graph);
}
#else
cudaError_t cudaStreamGetCaptureInfo_v2_ptsz(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                             unsigned long long* id, cudaGraph_t* graph,
                                             const cudaGraphNode_t** /*nodes*/, size_t* /*count*/) {
  return cudaStreamGetCaptureInfo(own(stream), status, id, graph);
}
#endif

cudaError_t cudaStreamBeginCapture_ptsz(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return cudaStreamBeginCapture(own(stream), mode);
}
cudaError_t cudaStreamEndCapture_ptsz(cudaStream_t stream, cudaGraph_t* graph) {
  return cudaStreamEndCapture(own(stream), graph);
}
cudaError_t cudaGraphLaunch_ptsz(cudaGraphExec_t executable, cudaStream_t stream) {
  return cudaGraphLaunch(executable, own(stream));
}

cudaError_t cudaStreamWaitEvent_ptsz(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return cudaStreamWaitEvent(own(stream), event, flags);
}

cudaError_t cudaMallocAsync_ptsz(void** pointer, size_t size, cudaStream_t stream) {
  return cudaMallocAsync(pointer, size, own(stream));
}
cudaError_t cudaFreeAsync_ptsz(void* pointer, cudaStream_t stream) { return cudaFreeAsync(pointer, own(stream)); }

cudaError_t cudaMemsetAsync_ptsz(void* target, int value, size_t size, cudaStream_t stream) {
  return cudaMemsetAsync(target, value, size, own(stream));
}

cudaError_t cudaMemset_ptds(void* target, int value, size_t size) {
  return cudaMemsetAsync_ptsz(target, value, size, nullptr);
}

cudaError_t cudaMemcpyAsync_ptsz(void* target, const void* source, size_t size, cudaMemcpyKind kind,
                                 cudaStream_t stream) {
  return cudaMemcpyAsync(target, source, size, kind, own(stream));
}

cudaError_t cudaMemcpy_ptds(void* target, const void* source, size_t size, cudaMemcpyKind kind) {
  const cudaError_t code = cudaMemcpyAsync_ptsz(target, source, size, kind, nullptr);
  return code != cudaSuccess ? code : cudaStreamSynchronize_ptsz(nullptr);
}

cudaError_t cudaMemcpyToSymbol_ptds(const void* symbol, const void* source, size_t size, size_t offset,
                                    cudaMemcpyKind kind) {
  return cudaMemcpyToSymbol(symbol, source, size, offset, kind);
}

}  // extern "C"
