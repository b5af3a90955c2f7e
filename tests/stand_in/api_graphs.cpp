// The runtime's calls about captures and graphs.

#include <cuda.h>

#include "kernels.hpp"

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

const stand_in::node_facts& facts_of(const void* node) {
  return static_cast<const stand_in::graph::node*>(node)->facts;
}

CUresult kernel_parameters(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* all) {
  const stand_in::node_facts& facts = facts_of(node);
  *all = {};
  all->func = static_cast<CUfunction>(const_cast<void*>(facts.kernel));
  std::tie(all->gridDimX, all->gridDimY, all->gridDimZ) = std::tie(facts.grid.x, facts.grid.y, facts.grid.z);
  std::tie(all->blockDimX, all->blockDimY, all->blockDimZ) = std::tie(facts.block.x, facts.block.y, facts.block.z);
  all->sharedMemBytes = static_cast<unsigned>(facts.shared_bytes);
  return facts.type == cudaGraphNodeTypeKernel ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult kernel_attribute(CUgraphNode node, CUkernelNodeAttrID which, CUkernelNodeAttrValue* value) {
  const stand_in::node_facts& facts = facts_of(node);
  if (which == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) {
    value->cooperative = facts.cooperative ? 1 : 0;
  } else if (which == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) {
    value->clusterDim = {facts.cluster.x, facts.cluster.y, facts.cluster.z};
  } else {
    stand_in::unsupported("an attribute of a graph's node");
  }
  return CUDA_SUCCESS;
}

}  // namespace

void* stand_in::graph_entry_point(std::string_view name) {
  if (name == "cuGraphKernelNodeGetParams") return entry<decltype(cuGraphKernelNodeGetParams)>(kernel_parameters);
  if (name == "cuGraphKernelNodeGetAttribute") return entry<decltype(cuGraphKernelNodeGetAttribute)>(kernel_attribute);
  return nullptr;
}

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

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return api([&](context&) {
    std::vector<stand_in::graph::node>& all = graph_of(graph).nodes;
    *count = nodes == nullptr ? all.size() : std::min(*count, all.size());
    for (std::size_t i = 0; nodes != nullptr && i < *count; ++i) nodes[i] = reinterpret_cast<cudaGraphNode_t>(&all[i]);
    return cudaSuccess;
  });
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  *type = facts_of(node).type;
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
