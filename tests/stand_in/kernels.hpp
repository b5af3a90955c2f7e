// Finds the kernel behind a handle, with its attributes on the current device.
#pragma once

#include <cuda_occupancy.h>

#include "context.hpp"

namespace stand_in {

struct found_kernel {
  function* entry;
  const kernel_code* code;
  cudaFuncAttributes attributes;
};

/// Runs `body` on the kernel. Registers come from the real machine code when there is some for this device.
template <class Body>
cudaError_t with_kernel(const void* handle, Body body) {
  return api([&](context& state) -> cudaError_t {
    const auto entry = state.functions.find(handle);
    if (entry == state.functions.end()) return cudaErrorInvalidDeviceFunction;
    module* code = unpack(*entry->second.owner);
    if (code == nullptr) return cudaErrorNoKernelImageForDevice;
    found_kernel kernel{&entry->second, code->kernel(entry->second.name), {}};
    if (kernel.code == nullptr) return cudaErrorSymbolNotFound;
    cudaFuncAttributes& all = kernel.attributes;
    all.numRegs = 32;
    all.sharedSizeBytes = kernel.code->static_shared_bytes;
    all.localSizeBytes = kernel.code->local_bytes;
    for (const auto& each : entry->second.owner->resources) {
      if (each.symbol != entry->second.name) continue;
      all.numRegs = each.registers;
      all.sharedSizeBytes = static_cast<std::size_t>(each.shared_bytes);
      all.localSizeBytes = static_cast<std::size_t>(each.stack_bytes);
    }
    all.maxThreadsPerBlock =
        std::min(kernel.code->most_threads, 16384 / ((std::max(all.numRegs, 1) + 7) / 8 * 256) * 4 * 32);
    all.maxDynamicSharedSizeBytes =
        entry->second.dynamic_shared_limit.value_or(std::max(0, 49152 - static_cast<int>(all.sharedSizeBytes)));
    all.requiredClusterWidth = static_cast<int>(kernel.code->fixed_cluster.x);
    all.requiredClusterHeight = static_cast<int>(kernel.code->fixed_cluster.y);
    all.requiredClusterDepth = static_cast<int>(kernel.code->fixed_cluster.z);
    all.binaryVersion = entry->second.owner->binary_arch;
    all.ptxVersion = entry->second.owner->ptx_arch;
    return body(state, kernel);
  });
}

inline int resident_blocks(const cudaDeviceProp& device, const cudaFuncAttributes& attributes, int threads,
                           std::size_t shared_bytes) {
  const cudaOccDeviceProp limits(device);
  const cudaOccFuncAttributes needs(attributes);
  const cudaOccDeviceState defaults;
  cudaOccResult result{};
  cudaOccMaxActiveBlocksPerMultiprocessor(&result, &limits, &needs, &defaults, threads, shared_bytes);
  return result.activeBlocksPerMultiprocessor;
}

/// One of the driver's functions. The type checks it against the driver's header.
template <class Function>
void* entry(Function* function) {
  return reinterpret_cast<void*>(function);
}

/// The driver's functions about modules, by name; null for any other.
void* module_entry_point(std::string_view name);

/// The same for those about graphs.
void* graph_entry_point(std::string_view name);

}  // namespace stand_in
