// The runtime's calls that launch kernels, those that nvcc's stubs make included.
#include "kernels.hpp"

using stand_in::context;
using stand_in::found_kernel;
using stand_in::volume;
using stand_in::with_kernel;

namespace {

struct call_configuration {
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes;
  cudaStream_t stream;
};

constexpr std::uint64_t idle_cycle_ns = 5;  // an idle H100 has about a sixth of its highest clock
constexpr std::uint64_t overlap_ns = 1000;  // what a dependent launch saves straight after another kernel

std::vector<call_configuration>& configurations() {
  thread_local std::vector<call_configuration> stack;
  return stack;
}

/// A model and no prediction: a fixed cost, then the work spread over the busy SMs, slowed when few warps hide latency.
std::uint64_t kernel_ns(const stand_in::activity& done, std::uint64_t blocks, std::uint64_t warps_per_block,
                        std::uint64_t resident, std::uint64_t cycle_ns) {
  const std::uint64_t sms = std::min<std::uint64_t>(blocks, 4);
  const std::uint64_t warps = std::min((blocks + sms - 1) / sms, resident) * warps_per_block;
  const std::uint64_t work = (done.instructions + 2 * done.sectors) / sms;
  return 1500 + (10 * blocks + work + work * 4 / warps) * cycle_ns + done.uncached_bytes / 50 + done.slept_ns;
}

bool within(dim3 size, const int (&limits)[3]) {
  const auto fits = [](unsigned length, int limit) { return length > 0 && length <= static_cast<unsigned>(limit); };
  return fits(size.x, limits[0]) && fits(size.y, limits[1]) && fits(size.z, limits[2]);
}

/// The launch that `config` asks for, without its arguments.
stand_in::launch launch_of(const cudaLaunchConfig_t& config, const found_kernel& kernel) {
  const dim3 fixed = kernel.code->fixed_cluster;
  stand_in::launch work{
      kernel.code, config.gridDim, config.blockDim, config.dynamicSmemBytes, {}, fixed.x != 0 ? fixed : dim3()};
  for (const cudaLaunchAttribute& each : std::span(config.attrs, config.numAttrs)) {
    if (each.id == cudaLaunchAttributeClusterDimension) {
      work.cluster = {each.val.clusterDim.x, each.val.clusterDim.y, each.val.clusterDim.z};
    } else if (each.id == cudaLaunchAttributeCooperative) {
      work.cooperative = each.val.cooperative != 0;
    } else if (each.id == cudaLaunchAttributeProgrammaticStreamSerialization) {
      work.dependent = each.val.programmaticStreamSerializationAllowed != 0;
    } else {
      stand_in::unsupported("a launch attribute");
    }
  }
  return work;
}

/// Checks a launch against every limit but that on resident blocks, and gives the blocks that one SM holds.
cudaError_t check_limits(const cudaDeviceProp& device, const found_kernel& kernel, const stand_in::launch& work,
                         int& resident) {
  if (!within(work.grid, device.maxGridSize) || !within(work.block, device.maxThreadsDim) || volume(work.block) > 1024)
    return cudaErrorInvalidConfiguration;
  const auto threads = static_cast<int>(volume(work.block));
  if (threads > kernel.code->most_threads ||
      work.dynamic_shared_bytes > static_cast<std::size_t>(kernel.attributes.maxDynamicSharedSizeBytes)) {
    return cudaErrorInvalidValue;
  }
  const dim3 cluster = work.cluster;
  const dim3 fixed = kernel.code->fixed_cluster;
  const std::uint64_t most = device.clusterLaunch == 0 ? 1 : kernel.entry->allows_large_clusters ? 16 : 8;
  if (volume(cluster) == 0 || volume(cluster) > most || work.grid.x % cluster.x != 0 || work.grid.y % cluster.y != 0 ||
      work.grid.z % cluster.z != 0 ||
      (fixed.x != 0 && std::tie(fixed.x, fixed.y, fixed.z) != std::tie(cluster.x, cluster.y, cluster.z))) {
    return cudaErrorInvalidClusterSize;
  }
  resident = stand_in::resident_blocks(device, kernel.attributes, threads, work.dynamic_shared_bytes);
  return threads > kernel.attributes.maxThreadsPerBlock || resident == 0 ? cudaErrorLaunchOutOfResources : cudaSuccess;
}

/// The model's SMs form one group, within which a cluster may lie anywhere.
std::uint64_t resident_clusters(const cudaDeviceProp& device, int resident, dim3 cluster) {
  return static_cast<std::uint64_t>(resident * device.multiProcessorCount) / volume(cluster);
}

}  // namespace

extern "C" {

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* handle, void** arguments) {
  return with_kernel(handle, [&](context& state, const found_kernel& kernel) {
    stand_in::launch work = launch_of(*config, kernel);
    int resident = 0;
    if (const cudaError_t code = check_limits(state.device(), kernel, work, resident); code != cudaSuccess) return code;
    const std::uint64_t clusters = resident_clusters(state.device(), resident, work.cluster);
    if (clusters == 0) return cudaErrorInvalidClusterSize;
    if (work.cooperative && volume(work.grid) > clusters * volume(work.cluster))
      return cudaErrorCooperativeLaunchTooLarge;
    if (state.profiling) std::fprintf(stderr, "CUDA stand-in: profiling %s\n", kernel.entry->name.c_str());
    work.parameters.resize(kernel.code->parameter_bytes);
    for (const auto& each : kernel.code->parameters)
      std::memcpy(work.parameters.data() + each.offset, *arguments++, each.size);
    CUstream_st* stream = state.find_stream(config->stream);
    if (stream == nullptr) return cudaErrorInvalidResourceHandle;
    const bool follows_kernel = stream->last != nullptr && stream->last == stream->last_kernel;
    const std::uint64_t saved_ns = work.dependent && follows_kernel && state.device().major >= 9 ? overlap_ns : 0;
    const auto run = [=, &state, window = stream->window](std::uint64_t start) {
      const std::uint64_t cycle_ns = state.idle_clocks_ns > 0 ? idle_cycle_ns : 1;
      state.memory.window = window;
      const stand_in::activity done = stand_in::execute(work, state.memory, start, cycle_ns);
      state.memory.window = {};
      const std::uint64_t ns = kernel_ns(done, volume(work.grid), (volume(work.block) + 31) / 32,
                                         static_cast<std::uint64_t>(resident), cycle_ns) -
                               saved_ns;
      state.idle_clocks_ns -= std::min(ns, state.idle_clocks_ns);
      // It saw host memory as that is now, so it cannot have ended before now.
      return done.read_host_memory ? std::max(start + ns, state.host_ns()) : start + ns;
    };
    const stand_in::node_facts facts{.type = cudaGraphNodeTypeKernel,
                                     .kernel = handle,
                                     .grid = work.grid,
                                     .block = work.block,
                                     .shared_bytes = work.dynamic_shared_bytes,
                                     .cluster = volume(work.cluster) > 1 ? work.cluster : dim3(0, 0, 0),
                                     .cooperative = work.cooperative};
    const cudaError_t code = state.enqueue(config->stream, run, facts, state.filling_kernel);
    if (code == cudaSuccess && !stream->captured) stream->last_kernel = stream->last;
    const int threads = state.device().multiProcessorCount * state.device().maxThreadsPerMultiProcessor;
    if (code == cudaSuccess && std::cmp_equal(volume(work.grid) * volume(work.block), threads))
      state.filling_kernel = stream->last;
    return code;
  });
}

cudaError_t cudaLaunchKernel(const void* handle, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                             cudaStream_t stream) {
  const cudaLaunchConfig_t config{grid, block, shared_bytes, stream, nullptr, 0};
  return cudaLaunchKernelExC(&config, handle, arguments);
}

cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, const void* handle, const cudaLaunchConfig_t* config) {
  return with_kernel(handle, [&](context& state, const found_kernel& kernel) {
    const stand_in::launch work = launch_of(*config, kernel);
    int resident = 0;
    const cudaError_t code = check_limits(state.device(), kernel, work, resident);
    if (code == cudaSuccess) *clusters = static_cast<int>(resident_clusters(state.device(), resident, work.cluster));
    return code;
  });
}

// NOLINTBEGIN(bugprone-reserved-identifier): nvcc's stubs call these names.
unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
  configurations().push_back({grid, block, shared_bytes, stream});
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes, void* stream) {
  // The stub of a kernel was called as a plain function.
  if (configurations().empty()) return api([](context& /*state*/) { return cudaErrorMissingConfiguration; });
  const call_configuration last = configurations().back();
  configurations().pop_back();
  std::tie(*grid, *block, *shared_bytes, *static_cast<cudaStream_t*>(stream)) =
      std::tie(last.grid, last.block, last.shared_bytes, last.stream);
  return cudaSuccess;
}

cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* stub) {
  *kernel = static_cast<cudaKernel_t>(const_cast<void*>(stub));
  return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                               cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}
// NOLINTEND(bugprone-reserved-identifier)

}  // extern "C"
