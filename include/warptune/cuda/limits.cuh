// Says whether a kernel can launch on the current device, and if not, each need beside its limit.
#pragma once

#include <warptune/cuda/handles.cuh>
#include <warptune/launch.cuh>
#include <warptune/occupancy/shape_limits.hpp>

namespace warptune::detail {

inline std::string prepare_kernel(const void* kernel, const shape& size, const cudaDeviceProp& device,
                                  footprint& uses) {
  cudaFuncAttributes attributes{};
  const cudaError_t found = cudaFuncGetAttributes(&attributes, kernel);
  if (found == cudaErrorNoKernelImageForDevice || found == cudaErrorInvalidDeviceFunction ||
      found == cudaErrorSymbolNotFound) {
    cudaGetLastError();
    return "the tuner holds no code of it for sm_" + std::to_string(device.major * 10 + device.minor);
  }
  check_cuda(found);
  uses.registers = attributes.numRegs;
  uses.static_shared_bytes = static_cast<std::int64_t>(attributes.sharedSizeBytes);
  uses.dynamic_shared_bytes = size.shared_bytes;
  uses.local_bytes = static_cast<std::int64_t>(attributes.localSizeBytes);

  excesses found_over =
      shape_excesses(size, uses.static_shared_bytes, static_cast<std::int64_t>(device.sharedMemPerBlockOptin));
  if (!found_over.empty()) return found_over.text();
  uses.block = static_cast<int>(size.block.count());
  found_over.check("threads per block", uses.block, attributes.maxThreadsPerBlock,
                   " for this kernel, by its launch bounds or its " + std::to_string(uses.registers) + " registers");
  if (!found_over.empty()) return found_over.text();

  // Without the opt-in, the occupancy of a kernel with over 48 KiB would read as zero.
  check_cuda(allow_shared_bytes(kernel, size.shared_bytes));
  int blocks = 0;
  check_cuda(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, uses.block,
                                                           static_cast<std::size_t>(size.shared_bytes)));
  uses.occupancy_percent = 100.0 * blocks * tiles(uses.block, 32) * 32 / device.maxThreadsPerMultiProcessor;
  return blocks == 0 ? "not even one block fits a multiprocessor" : "";
}

}  // namespace warptune::detail
