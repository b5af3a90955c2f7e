// Pools of device and pinned memory. It needs the CUDA runtime, but not nvcc.
#pragma once

#include "buffer.hpp"
#include "detail/cuda_chunks.cuh"
#include "detail/cuda_range.cuh"
#include "graph_memory.hpp"
#include "registered_stream.hpp"

namespace warptune::memory {

// Each upstream belongs to the device that is current when it is made.

/// One range of addresses that grows and shrinks by pieces (`cuMemMap`). It wastes least.
inline upstream virtual_memory() { return std::make_unique<detail::range_source>(); }

/// Chunks from `cudaMalloc`, which CUDA's IPC can share.
inline upstream malloc_memory() { return std::make_unique<detail::malloc_source>(); }

/// Chunks from a stream-ordered pool of CUDA's own. That keeps up to the threshold of what it is given back, which
/// does not count towards the budget.
inline upstream stream_ordered_memory(std::size_t release_threshold_bytes = 0) {
  return std::make_unique<detail::driver_pool_source>(release_threshold_bytes);
}

/// Chunks of page-locked host memory. Blocks that the host writes at once have to come from `allocate_sync`.
inline upstream pinned_memory() { return std::make_unique<detail::pinned_source>(); }

/// `virtual_memory()` where the device has it, and else `malloc_memory()`.
inline upstream device_memory() { return detail::range_source::is_supported() ? virtual_memory() : malloc_memory(); }

/// A pool over `device_memory()`.
class device_pool : public pool {
 public:
  explicit device_pool(const settings& chosen = {}) : pool(chosen, device_memory()) {}
  explicit device_pool(std::string_view chosen) : device_pool(settings::parse(chosen)) {}
};

/// Runs one of CUB's device-wide algorithms: `call(storage, bytes)` once for the size, and again with storage from
/// the pool. It has to queue its work on `stream`.
template <class Call>
  requires std::is_invocable_r_v<cudaError_t, Call&, void*, std::size_t&>
[[nodiscard]] cudaError_t with_temporary_storage(pool& from, cudaStream_t stream, Call call) {
  std::size_t bytes = 0;
  if (const cudaError_t code = call(static_cast<void*>(nullptr), bytes); code != cudaSuccess) return code;
  buffer<std::byte> storage(from, std::max<std::size_t>(bytes, 1), stream);
  return call(static_cast<void*>(storage.data()), bytes);
}

}  // namespace warptune::memory
