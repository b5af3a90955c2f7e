// The runtime's calls about captures and graphs.

#include "context.hpp"

using stand_in::api;
using stand_in::context;
using stand_in::with_stream;

namespace {

stand_in::graph& graph_of(void* handle) { return *static_cast<stand_in::graph*>(handle); }
std::shared_ptr<void>* object_of(cudaUserObject_t handle) { return reinterpret_cast<std::shared_ptr<void>*>(handle); }

/// Whether all of a graph lies before these nodes.
bool are_last(const stand_in::graph& made, std::set<std::size_t> nodes) {
  for (std::size_t each = made.nodes.size(); each-- > 0;) {
    if (!nodes.contains(each)) return false;
    nodes.insert(made.nodes[each].after.begin(), made.nodes[each].after.end());
  }
  return true;
}

cudaError_t capture_info(cudaStream_t handle, cudaStreamCaptureStatus* status, unsigned long long* id,
                         cudaGraph_t* graph) {
  return with_stream(handle, [&](context& state, CUstream_st& stream) {
    if (state.implicit_capture(stream) != nullptr) return cudaErrorStreamCaptureImplicit;
    *status = !stream.captured                  ? cudaStreamCaptureStatusNone
              : stream.captured.in->invalidated ? cudaStreamCaptureStatusInvalidated
                                                : cudaStreamCaptureStatusActive;
    if (*status != cudaStreamCaptureStatusActive) return cudaSuccess;
    if (id != nullptr) *id = stream.captured.in->id;
    if (graph != nullptr) *graph = reinterpret_cast<cudaGraph_t>(stream.captured.in->made.get());
    return cudaSuccess;
  });
}

}  // namespace

extern "C" {

cudaError_t cudaStreamBeginCapture(cudaStream_t handle, cudaStreamCaptureMode mode) {
  return with_stream(handle, [&](context& state, CUstream_st& stream) {
    static unsigned long long last_id = 0;
    if (&stream == state.find_stream(cudaStreamLegacy)) return cudaErrorStreamCaptureUnsupported;
    if (stream.captured) return cudaErrorIllegalState;
    stream.captured = {std::make_shared<stand_in::capture>(), {}};
    *stream.captured.in = {.id = ++last_id, .origin = &stream, .mode = mode};
    return cudaSuccess;
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t* graph) {
  *graph = nullptr;
  return with_stream(handle, [&](context&, CUstream_st& stream) {
    if (!stream.captured) return cudaErrorIllegalState;
    if (stream.captured.in->origin != &stream) return stream.captured.spoil(cudaErrorStreamCaptureUnmatched);
    std::unique_ptr<stand_in::graph> made = std::move(stream.captured.in->made);
    if (stream.captured.in->invalidated) return cudaErrorStreamCaptureInvalidated;
    if (!are_last(*made, stream.captured.last_nodes)) return cudaErrorStreamCaptureUnjoined;
    *graph = reinterpret_cast<cudaGraph_t>(made.release());
    return cudaSuccess;
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t handle, cudaStreamCaptureStatus* status) {
  return capture_info(handle, status, nullptr, nullptr);
}

#if CUDART_VERSION >= 13000
cudaError_t cudaStreamGetCaptureInfo(cudaStream_t handle, cudaStreamCaptureStatus* status, unsigned long long* id,
                                     cudaGraph_t* graph, const cudaGraphNode_t** /*nodes*/,
                                     const cudaGraphEdgeData** /*edges*/, size_t* /*count*/) {
  return capture_info(handle, status, id, graph);
}
#else
cudaError_t cudaStreamGetCaptureInfo(cudaStream_t handle, cudaStreamCaptureStatus* status, unsigned long long* id,
                                     cudaGraph_t* graph, const cudaGraphNode_t** /*nodes*/, size_t* /*count*/) {
  return capture_info(handle, status, id, graph);
}
#endif

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  std::swap(context::capture_mode, *mode);
  return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long /*flags*/) {
  return api([&](context&) {
    if (graph == nullptr) return cudaErrorInvalidValue;
    *executable = reinterpret_cast<cudaGraphExec_t>(new stand_in::graph(graph_of(graph)));
    return cudaSuccess;
  });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return api([&](context& state) { return state.launch(stream, graph_of(executable)); });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return api([&](context&) { return delete &graph_of(graph), cudaSuccess; });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return api([&](context&) { return delete &graph_of(executable), cudaSuccess; });
}

cudaError_t cudaUserObjectCreate(cudaUserObject_t* object, void* pointer, cudaHostFn_t destroy, unsigned references,
                                 unsigned flags) {
  if (references != 1) stand_in::unsupported("a user object with several references");
  return api([&](context&) {
    if (flags != cudaUserObjectNoDestructorSync) return cudaErrorInvalidValue;
    *object = reinterpret_cast<cudaUserObject_t>(new std::shared_ptr<void>(pointer, destroy));
    return cudaSuccess;
  });
}

cudaError_t cudaUserObjectRelease(cudaUserObject_t object, unsigned /*count*/) {
  return api([&](context&) { return delete object_of(object), cudaSuccess; });
}

cudaError_t cudaGraphRetainUserObject(cudaGraph_t graph, cudaUserObject_t object, unsigned count, unsigned flags) {
  return api([&](context&) {
    if (graph == nullptr) return cudaErrorInvalidValue;
    graph_of(graph).user_objects.push_back(*object_of(object));
    return flags == cudaGraphUserObjectMove ? cudaUserObjectRelease(object, count) : cudaSuccess;
  });
}

}  // extern "C"
