// Says whether a kernel can launch on the current device, and if not, each need beside its limit.
#pragma once

#include <warptune/detail/backends/cuda/handles.hpp>
#include <warptune/detail/launch/launching.cuh>
#include <warptune/detail/occupancy/shape_limits.hpp>

namespace warptune::detail {

/// The shape with the grid that the application would launch. One that cannot launch is left to `prepare_kernel`.
template <class Kernel>
shape fit_kernel(const Kernel& kernel, shape size) {
  const bool is_settled = !follows_device(size) && !size.dependent_launch;
  if (is_settled || make_ready(kernel, size) == cudaSuccess) return size;
  cudaGetLastError();
  return fitted(size, 0, 0);
}

template <class Kernel>
std::string prepare_kernel(const Kernel& kernel, shape size, const cudaDeviceProp& device, footprint& uses) {
  const int arch = device.major * 10 + device.minor;
  cudaFuncAttributes attributes{};
  const cudaError_t found = kernel.attributes(attributes);
  if (found == cudaErrorNoKernelImageForDevice || found == cudaErrorInvalidDeviceFunction ||
      found == cudaErrorSymbolNotFound) {
    cudaGetLastError();
    return "the tuner holds no code of it for sm_" + std::to_string(arch) +
           (found == cudaErrorInvalidDeviceFunction ? "; if it is a host function, return p.enqueue and not p.launch"
                                                    : "");
  }
  check_cuda(found);
  uses.registers = attributes.numRegs;
  uses.static_shared_bytes = static_cast<std::int64_t>(attributes.sharedSizeBytes);
  uses.dynamic_shared_bytes = size.shared_bytes;
  uses.local_bytes = static_cast<std::int64_t>(attributes.localSizeBytes);

  std::string clash = adopt_cluster(
      size, {attributes.requiredClusterWidth, attributes.requiredClusterHeight, attributes.requiredClusterDepth});
  if (!clash.empty()) return clash;
  excesses found_over =
      shape_excesses(size, uses.static_shared_bytes, arch, static_cast<std::int64_t>(device.sharedMemPerBlockOptin));
  if (size.cooperative && device.cooperativeLaunch == 0) found_over.add("this device has no cooperative launch");
  if (!found_over.empty()) return found_over.text();
  uses.block = static_cast<int>(size.block.count());
  uses.grid = size.grid.count();
  found_over.check("threads per block", uses.block, attributes.maxThreadsPerBlock,
                   " for this kernel, by its launch bounds or its " + std::to_string(uses.registers) + " registers");
  if (!found_over.empty()) return found_over.text();

  // Without the opt-in, the occupancy of a kernel with over 48 KiB would read as zero.
  check_cuda(opt_in(kernel, size));
  int blocks = 0;
  check_cuda(kernel.blocks_per_sm(blocks, uses.block, static_cast<std::size_t>(size.shared_bytes)));
  uses.occupancy_percent = 100.0 * blocks * tiles(uses.block, 32) * 32 / device.maxThreadsPerMultiProcessor;
  if (blocks == 0) return "not even one block fits a multiprocessor";
  std::int64_t resident = 0;
  const cudaError_t counted = count_resident(kernel, size, device.multiProcessorCount, resident);
  if (counted == cudaErrorInvalidClusterSize) cudaGetLastError();
  if (counted != cudaErrorInvalidClusterSize) check_cuda(counted);
  return residency_refusal(size, resident);
}

}  // namespace warptune::detail
