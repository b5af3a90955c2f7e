// The runtime's calls about memory.
#include "context.hpp"

using stand_in::api;
using stand_in::context;
using stand_in::device_memory;
using stand_in::host_cost;

namespace {

std::uint64_t address_of(const void* pointer) { return reinterpret_cast<std::uint64_t>(pointer); }

cudaMemPool_t default_pool_of(context& state) { return reinterpret_cast<cudaMemPool_t>(&state.pool); }

/// The host bytes behind a pointer of either kind, or null if they leave their allocation.
unsigned char* bytes_of(context& state, const void* pointer, std::size_t size) {
  if (!device_memory::is_device_address(pointer)) return static_cast<unsigned char*>(const_cast<void*>(pointer));
  stand_in::allocation* found = state.memory.find(address_of(pointer), size);
  return found == nullptr ? nullptr : found->bytes + (address_of(pointer) - found->address);
}

/// For queued work, whose memory may be gone by the time that it runs.
unsigned char* bytes_or_fault(context& state, const void* pointer, std::size_t size) {
  unsigned char* bytes = bytes_of(state, pointer, size);
  if (bytes == nullptr) throw stand_in::fault{cudaErrorIllegalAddress};
  return bytes;
}

std::uint64_t transfer_ns(context& state, const void* target, std::size_t size) {
  stand_in::allocation* found = state.memory.find(address_of(target), size);
  for (std::size_t at = 0; found != nullptr && at < size; at += stand_in::allocation::line_bytes)
    state.memory.touch(*found, address_of(target) + at);
  if (found != nullptr) state.memory.soil(size);
  return 1000 + size / 100;
}

cudaError_t allocate(void** pointer, std::size_t size, bool on_host) {
  return api([&](context& state) {
    if (pointer == nullptr) return cudaErrorInvalidValue;
    if (const cudaError_t code = state.refuse_in_capture(); code != cudaSuccess) return code;
    *pointer = size == 0 ? nullptr : std::bit_cast<void*>(state.memory.allocate(size, on_host));
    return size != 0 && *pointer == nullptr ? cudaErrorMemoryAllocation : cudaSuccess;
  });
}

cudaError_t release(void* pointer, bool on_host) {
  return api([&](context& state) {
    if (const cudaError_t code = state.refuse_in_capture(); code != cudaSuccess) return code;
    if (const cudaError_t code = state.drain(); code != cudaSuccess || pointer == nullptr) return code;
    return state.memory.release(address_of(pointer), on_host) ? cudaSuccess : cudaErrorInvalidValue;
  });
}

cudaError_t symbol_bytes(const void* symbol, std::size_t offset, std::size_t size, void** address) {
  return api([&](context& state) {
    const auto found = state.variables.find(symbol);
    stand_in::module* code = found == state.variables.end() ? nullptr : stand_in::unpack(*found->second.owner);
    const stand_in::variable* declared = code == nullptr ? nullptr : code->find_variable(found->second.name);
    if (declared == nullptr) return cudaErrorInvalidSymbol;
    *address = std::bit_cast<void*>(declared->address + offset);
    return offset + size <= declared->size ? cudaSuccess : cudaErrorInvalidValue;
  });
}

/// Between two devices, a plain copy needs the current one's access to each end that is mapped memory.
bool needs_peer_copy(const context& state, const void* target, const void* source) {
  if (!device_memory::is_device_address(target) || !device_memory::is_device_address(source)) return false;
  const auto* to = state.pieces.around(address_of(target));
  const auto* from = state.pieces.around(address_of(source));
  if (to != nullptr && from != nullptr && to->memory->device == from->memory->device) return false;
  const auto is_out_of_reach = [&](const auto* end) {
    return end != nullptr && (end->devices >> state.current & 1U) == 0;
  };
  return is_out_of_reach(to) || is_out_of_reach(from);
}

cudaError_t queue_copy(void* target, const void* source, size_t size, cudaMemcpyKind kind, cudaStream_t stream) {
  return api([&](context& state) {
    if (size == 0) return cudaSuccess;
    unsigned char* to = bytes_of(state, target, size);
    const unsigned char* from = bytes_of(state, source, size);
    const bool to_known = state.memory.find(address_of(target), size) != nullptr;
    const bool from_known = state.memory.find(address_of(source), size) != nullptr;
    const bool to_device = kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice;
    const bool from_device = kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice;
    if (to == nullptr || from == nullptr || (to_device && !to_known) || (from_device && !from_known))
      return cudaErrorInvalidValue;
    // Pageable memory is read before the call returns, and a copy into it is complete by then.
    const auto staged = std::make_shared<std::vector<unsigned char>>(from, from_known ? from : from + size);
    const auto copy = [=, &state](std::uint64_t start) {
      std::memmove(bytes_or_fault(state, target, size),
                   from_known ? bytes_or_fault(state, source, size) : staged->data(), size);
      return start + transfer_ns(state, target, size);
    };
    const cudaError_t code = state.enqueue(stream, copy, {cudaGraphNodeTypeMemcpy});
    return code != cudaSuccess || to_known ? code : cudaStreamSynchronize(stream);
  });
}

}  // namespace

extern "C" {

cudaError_t cudaMalloc(void** pointer, size_t size) { return allocate(pointer, size, false); }
cudaError_t cudaMallocHost(void** pointer, size_t size) { return allocate(pointer, size, true); }
cudaError_t cudaHostAlloc(void** pointer, size_t size, unsigned /*flags*/) { return allocate(pointer, size, true); }
cudaError_t cudaFree(void* pointer) { return release(pointer, false); }
cudaError_t cudaFreeHost(void* pointer) { return release(pointer, true); }

cudaError_t cudaMemGetInfo(size_t* free_bytes, size_t* total_bytes) {
  return api([&](context& state) {
    *free_bytes = state.memory.free_bytes();
    *total_bytes = device_memory::capacity();
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  if (limit != cudaLimitPersistingL2CacheSize) stand_in::unsupported("a limit of the device");
  return api([&](context& state) {
    state.memory.set_aside_bytes =
        std::min<std::size_t>(value, static_cast<std::size_t>(state.device().persistingL2CacheMaxSize));
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  if (limit != cudaLimitPersistingL2CacheSize) stand_in::unsupported("a limit of the device");
  return api([&](context& state) {
    *value = state.memory.set_aside_bytes;
    return cudaSuccess;
  });
}

/// It is in no stream's order: work that is still queued makes its lines persist afterwards.
cudaError_t cudaCtxResetPersistingL2Cache() {
  return api([](context& state) {
    state.memory.persisting_lines.clear();
    return cudaSuccess;
  });
}

// Only the default pool's costs are modelled. The memory of any pool is freed at once, so that a later use is caught.
cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  static char only = 0;
  *pool = reinterpret_cast<cudaMemPool_t>(&only);
  const bool valid =
      properties->allocType == cudaMemAllocationTypePinned && properties->location.type == cudaMemLocationTypeDevice;
  return api([&](context&) { return valid ? cudaSuccess : cudaErrorInvalidValue; });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int /*device*/) {
  return api([&](context& state) {
    *pool = default_pool_of(state);
    return cudaSuccess;
  });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t bytes) {
  return api([&](context& state) {
    if (pool == default_pool_of(state)) state.spend(host_cost::pool_piece * state.pool.trim_to(bytes));
    return cudaSuccess;
  });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t /*pool*/) {
  return api([](context&) { return cudaSuccess; });
}
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  if (attribute != cudaMemPoolAttrReleaseThreshold) stand_in::unsupported("an attribute of a pool");
  return api([&](context& state) {
    if (pool == default_pool_of(state)) state.pool.release_threshold = *static_cast<std::uint64_t*>(value);
    return cudaSuccess;
  });
}

cudaError_t cudaMemPoolSetAccess(cudaMemPool_t /*pool*/, const cudaMemAccessDesc* access, size_t /*count*/) {
  return api([&](context& state) {
    state.peers.emplace(access->location.id, state.current);
    return cudaSuccess;
  });
}

/// In a capture it becomes a node of the graph.
cudaError_t cudaMallocAsync(void** pointer, size_t size, cudaStream_t handle) {
  return stand_in::with_stream(handle, [&](context& state, CUstream_st& stream) {
    *pointer = size == 0 ? nullptr : std::bit_cast<void*>(state.memory.allocate(size));
    if (size != 0 && *pointer == nullptr) return cudaErrorMemoryAllocation;
    if (stream.captured) return state.enqueue(handle, std::identity(), {cudaGraphNodeTypeMemAlloc});
    state.spend(host_cost::pool_piece * state.pool.take(address_of(*pointer), size));
    return cudaSuccess;
  });
}

cudaError_t cudaMallocFromPoolAsync(void** pointer, size_t size, cudaMemPool_t /*pool*/, cudaStream_t /*stream*/) {
  return cudaMalloc(pointer, size);
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t handle) {
  return stand_in::with_stream(handle, [&](context& state, CUstream_st& /*stream*/) {
    if (pointer == nullptr) return cudaSuccess;
    // It goes when the work has run, or with a graph that never runs.
    const std::shared_ptr<void> owner(pointer,
                                      [&state](void* block) { state.memory.release(address_of(block), false); });
    const auto release = [owner, &state](std::uint64_t start) {
      if (!state.memory.release(address_of(owner.get()), false)) throw stand_in::fault{cudaErrorInvalidValue};
      return start;
    };
    state.pool.give_back(address_of(pointer));
    return state.enqueue(handle, release, {cudaGraphNodeTypeMemFree}, nullptr, host_cost::free_async);
  });
}

cudaError_t cudaMemsetAsync(void* target, int value, size_t size, cudaStream_t stream) {
  return api([&](context& state) {
    if (size == 0) return cudaSuccess;
    if (state.memory.find(address_of(target), size) == nullptr) return cudaErrorInvalidValue;
    const auto set = [=, &state](std::uint64_t start) {
      std::memset(bytes_or_fault(state, target, size), value, size);
      return start + transfer_ns(state, target, size);
    };
    return state.enqueue(stream, set, {cudaGraphNodeTypeMemset});
  });
}

cudaError_t cudaMemset(void* target, int value, size_t size) { return cudaMemsetAsync(target, value, size, nullptr); }

cudaError_t cudaMemcpyAsync(void* target, const void* source, size_t size, cudaMemcpyKind kind, cudaStream_t stream) {
  const cudaError_t code =
      api([&](context& state) { return needs_peer_copy(state, target, source) ? cudaErrorInvalidValue : cudaSuccess; });
  return code != cudaSuccess ? code : queue_copy(target, source, size, kind, stream);
}

cudaError_t cudaMemcpyPeerAsync(void* target, int /*target_device*/, const void* source, int /*source_device*/,
                                size_t size, cudaStream_t stream) {
  return queue_copy(target, source, size, cudaMemcpyDeviceToDevice, stream);
}

cudaError_t cudaMemcpy(void* target, const void* source, size_t size, cudaMemcpyKind kind) {
  const cudaError_t code = cudaMemcpyAsync(target, source, size, kind, nullptr);
  return code != cudaSuccess ? code : cudaStreamSynchronize(nullptr);
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* source, size_t size, size_t offset,
                               cudaMemcpyKind kind) {
  void* address = nullptr;
  const cudaError_t code = symbol_bytes(symbol, offset, size, &address);
  return code != cudaSuccess ? code : cudaMemcpy(address, source, size, kind);
}

cudaError_t cudaMemcpyFromSymbol(void* target, const void* symbol, size_t size, size_t offset, cudaMemcpyKind kind) {
  void* address = nullptr;
  const cudaError_t code = symbol_bytes(symbol, offset, size, &address);
  return code != cudaSuccess ? code : cudaMemcpy(target, address, size, kind);
}

cudaError_t cudaGetSymbolAddress(void** address, const void* symbol) { return symbol_bytes(symbol, 0, 0, address); }

}  // extern "C"
