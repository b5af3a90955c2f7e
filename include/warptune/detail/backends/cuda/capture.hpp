// Learns what a host function launches by capturing it into a graph, and what each kernel allows its launches.
#pragma once

#include <warptune/detail/backends/cuda/limits.hpp>
#include <warptune/detail/backends/cuda/opt_ins.hpp>
#include <warptune/detail/binary/binaries.hpp>
#include <warptune/detail/binary/loaded_file.hpp>
#include <warptune/detail/measure/backend.hpp>
#include <warptune/detail/support/files.hpp>

namespace warptune::detail {

class launch_capture {
 public:
  explicit launch_capture(const cudaDeviceProp& device) : device_(&device) {}

  /// `name` may be null. The file that holds `code` has the kernel's registers for other architectures.
  template <class Kernel>
  kernel_limits limits_of_kernel(const Kernel& kernel, const char* name, const program& code) {
    cudaFuncAttributes own{};
    check_cuda(kernel.attributes(own));
    kernel_resources here;
    here.arch = device_->major * 10 + device_->minor;
    here.registers = own.numRegs;
    here.shared_bytes = static_cast<std::int64_t>(own.sharedSizeBytes);
    here.fixed_cluster = {own.requiredClusterWidth, own.requiredClusterHeight, own.requiredClusterDepth};
    if (own.maxThreadsPerBlock < most_threads_with(own.numRegs)) here.launch_bound = own.maxThreadsPerBlock;

    std::vector<kernel_resources> builds = {here};
    const auto [first, last] = kernels_in(code).equal_range(name != nullptr ? name : "");
    for (auto each = first; each != last; ++each) {
      if (each->second.arch / 10 != here.arch / 10) continue;
      if (builds.front().launch_bound == 0) builds.front().launch_bound = each->second.launch_bound;
      builds.push_back(each->second);
    }
    return limits_of(builds);
  }

  std::optional<std::vector<kernel_launch>> run(const program& code, const std::function<bool(void* stream)>& issue) {
    opt_ins_.undo();
    std::optional<std::vector<kernel_launch>> launches = launches_of(captured(issue), code);
    if (opt_ins_.has_untested()) {
      opt_ins_.undo();
      captured(issue);
      opt_ins_.test();
    }
    return launches;
  }

 private:
  using owned_graph = std::unique_ptr<CUgraph_st, cuda_deleter<cudaGraphDestroy>>;
  using kernels_by_name = std::multimap<std::string, kernel_resources>;

  std::optional<std::vector<kernel_launch>> launches_of(const owned_graph& graph, const program& code) {
    // Work that has escaped the capture runs on buffers that are not meant for it.
    if (const cudaError_t ending = cudaDeviceSynchronize(); ending != cudaSuccess)
      throw candidate_failure{status::crash, cuda_error_text(ending)};
    if (!graph) return std::nullopt;
    std::size_t count = 0;
    check_cuda(cudaGraphGetNodes(graph.get(), nullptr, &count));
    std::vector<cudaGraphNode_t> nodes(count);
    if (count > 0) check_cuda(cudaGraphGetNodes(graph.get(), nodes.data(), &count));

    std::vector<kernel_launch> launches;
    for (cudaGraphNode_t each : nodes) {
      cudaGraphNodeType type{};
      check_cuda(cudaGraphNodeGetType(each, &type));
      if (type == cudaGraphNodeTypeGraph) return std::nullopt;
      if (type != cudaGraphNodeTypeKernel) continue;
      std::optional<kernel_launch> launch = launch_of(each, code);
      if (!launch) return std::nullopt;
      launches.push_back(std::move(*launch));
    }
    return launches;
  }

  const kernels_by_name& kernels_in(const program& code) {
    const auto [place, is_new] =
        files_.try_emplace(code.module.empty() ? file_holding(code.function).path : code.module);
    if (!is_new) return place->second;
    try {
      for (const kernel_resources& each : read_binary(read_file(place->first))) {
        if (each.stage == code_stage::linked) place->second.emplace(each.symbol, each);
      }
    } catch (const error&) {
      place->second.clear();  // then other architectures get room for more registers
    }
    return place->second;
  }

  bool waits_for(cudaStream_t waiting, cudaStream_t working) const {
    return cudaEventRecord(event_.get(), working) == cudaSuccess &&
           cudaStreamWaitEvent(waiting, event_.get(), 0) == cudaSuccess;
  }

  /// The thread's own default stream joins the capture. Work on the legacy one makes it fail.
  owned_graph captured(const std::function<bool(void* stream)>& issue) {
    cudaStream_t stream = stream_.get();
    cudaGetLastError();
    check_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    bool is_whole = waits_for(cudaStreamPerThread, stream) && issue(stream);
    is_whole = cudaGetLastError() == cudaSuccess && is_whole;
    is_whole = waits_for(stream, cudaStreamPerThread) && is_whole;
    cudaGraph_t made = nullptr;
    is_whole = cudaStreamEndCapture(stream, &made) == cudaSuccess && is_whole;
    cudaGetLastError();
    owned_graph graph(made);
    return is_whole ? std::move(graph) : nullptr;
  }

  /// Only the driver knows the kernels of every library and module. A capture may not check all that a launch does.
  std::optional<kernel_launch> launch_of(cudaGraphNode_t node, const program& code) {
    using memory::detail::driver_function;
    static auto* const parameters_of =
        driver_function<decltype(cuGraphKernelNodeGetParams)>("cuGraphKernelNodeGetParams");
    static auto* const attribute_of =
        driver_function<decltype(cuGraphKernelNodeGetAttribute)>("cuGraphKernelNodeGetAttribute");
    static auto* const name_of_function = driver_function<decltype(cuFuncGetName)>("cuFuncGetName", 12030);
    CUDA_KERNEL_NODE_PARAMS given{};
    if (parameters_of(node, &given) != CUDA_SUCCESS) return std::nullopt;
    if (given.func == nullptr &&
        driver_function<decltype(cuKernelGetFunction)>("cuKernelGetFunction")(&given.func, given.kern) != CUDA_SUCCESS)
      return std::nullopt;
    shape size{{given.gridDimX, given.gridDimY, given.gridDimZ},
               {given.blockDimX, given.blockDimY, given.blockDimZ},
               given.sharedMemBytes};
    CUkernelNodeAttrValue value{};
    size.cooperative =
        attribute_of(node, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &value) == CUDA_SUCCESS && value.cooperative != 0;
    if (attribute_of(node, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, &value) == CUDA_SUCCESS && value.clusterDim.x != 0)
      size.cluster = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};

    const char* name = nullptr;
    if (name_of_function(&name, given.func) != CUDA_SUCCESS) name = nullptr;
    const driver_kernel kernel{given.func};
    cudaFuncAttributes attributes{};
    check_cuda(kernel.attributes(attributes));
    footprint uses;
    if (size.shared_bytes > attributes.maxDynamicSharedSizeBytes ||
        !prepare_kernel(kernel, size, *device_, uses).empty())
      return std::nullopt;
    size.shared_bytes = std::max(size.shared_bytes, opt_ins_.opted_in(kernel, attributes));
    return kernel_launch{size, limits_of_kernel(kernel, name, code)};
  }

  const cudaDeviceProp* device_;
  owned_stream stream_ = make_blocking_stream();
  owned_event event_ = make_event();
  std::map<std::string, kernels_by_name> files_;
  opt_in_watch opt_ins_;
};

}  // namespace warptune::detail
