// The driver's calls about contexts and virtual memory, which programs find through the runtime.

#include <cuda.h>
#include "kernels.hpp"

namespace {

constexpr std::size_t page_bytes = stand_in::allocation::page_bytes;

template <class Body>
CUresult driver(Body body) {
  CUresult result = CUDA_ERROR_DEINITIALIZED;
  stand_in::api([&](stand_in::context& state) {
    result = body(state);
    return cudaSuccess;
  });
  return result;
}

/// A context's handle is its device's ordinal plus one.
CUcontext context_of(int device) { return std::bit_cast<CUcontext>(std::intptr_t{device} + 1); }

/// The thread's device before each push, and whether it had a context. It outlives the thread's destructors.
thread_local std::array<std::pair<int, bool>, 8> pushed_over;
thread_local std::size_t pushes = 0;

CUresult retain_context(CUcontext* context, CUdevice device) {
  *context = context_of(device);
  return stand_in::context::open(device) == cudaSuccess ? CUDA_SUCCESS : CUDA_ERROR_DEVICE_UNAVAILABLE;
}

CUresult current_context(CUcontext* context) {
  *context = stand_in::context::has_context ? context_of(stand_in::context::current) : nullptr;
  return CUDA_SUCCESS;
}

CUresult push_context(CUcontext context) {
  pushed_over.at(pushes++) = {
      std::exchange(stand_in::context::current, static_cast<int>(std::bit_cast<std::intptr_t>(context) - 1)),
      std::exchange(stand_in::context::has_context, true)};
  return CUDA_SUCCESS;
}

CUresult pop_context(CUcontext* context) {
  current_context(context);
  std::tie(stand_in::context::current, stand_in::context::has_context) = pushed_over.at(--pushes);
  return CUDA_SUCCESS;
}

CUresult stream_context(CUstream handle, CUcontext* context) {
  return driver([&](auto& state) {
    const CUstream_st* stream = state.find_stream(handle);
    if (stream == nullptr) return CUDA_ERROR_INVALID_HANDLE;
    *context = context_of(stream->device == CUstream_st::any_device ? state.current : stream->device);
    return CUDA_SUCCESS;
  });
}

CUresult get_attribute(int* value, CUdevice_attribute attribute, CUdevice /*device*/) {
  if (attribute != CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED &&
      attribute != CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED &&
      attribute != CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED)
    stand_in::unsupported("a driver attribute");
  *value = 1;
  return CUDA_SUCCESS;
}

CUresult get_granularity(size_t* bytes, const CUmemAllocationProp* /*properties*/,
                         CUmemAllocationGranularity_flags /*kind*/) {
  *bytes = page_bytes;
  return CUDA_SUCCESS;
}

CUresult reserve_addresses(CUdeviceptr* start, size_t bytes, size_t /*alignment*/, CUdeviceptr /*hint*/,
                           unsigned long long /*flags*/) {
  return driver([&](auto& state) {
    if (bytes == 0 || bytes % page_bytes != 0) return CUDA_ERROR_INVALID_VALUE;
    *start = state.memory.reserve_range(bytes);
    return CUDA_SUCCESS;
  });
}

CUresult free_addresses(CUdeviceptr start, size_t bytes) {
  return driver([&](auto& state) {
    if (state.pieces.maps_any(start, bytes)) stand_in::unsupported("freeing addresses that are mapped");
    return state.memory.release(start, false, true) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
  });
}

CUresult create_piece(CUmemGenericAllocationHandle* handle, size_t bytes, const CUmemAllocationProp* properties,
                      unsigned long long /*flags*/) {
  return driver([&](auto& state) { return state.pieces.create(handle, bytes, *properties); });
}

CUresult release_piece(CUmemGenericAllocationHandle handle) {
  return driver([&](auto& state) { return state.pieces.release(handle); });
}

CUresult export_piece(void* descriptor, CUmemGenericAllocationHandle handle, CUmemAllocationHandleType /*kind*/,
                      unsigned long long /*flags*/) {
  return driver([&](auto& state) { return state.pieces.export_piece(static_cast<int*>(descriptor), handle); });
}

CUresult import_piece(CUmemGenericAllocationHandle* handle, void* descriptor, CUmemAllocationHandleType /*kind*/) {
  const auto number = static_cast<int>(std::bit_cast<std::intptr_t>(descriptor));
  return driver([&](auto& state) { return state.pieces.import_piece(handle, number, state.current); });
}

CUresult map_piece(CUdeviceptr start, size_t bytes, size_t offset, CUmemGenericAllocationHandle handle,
                   unsigned long long /*flags*/) {
  return driver([&](auto& state) { return state.pieces.map(start, bytes, offset, handle); });
}

CUresult unmap_pages(CUdeviceptr start, size_t bytes) {
  return driver([&](auto& state) { return state.pieces.unmap(start, bytes); });
}

CUresult set_access(CUdeviceptr start, size_t bytes, const CUmemAccessDesc* access, size_t count) {
  return driver([&](auto& state) { return state.pieces.set_access(start, bytes, {access, count}); });
}

/// What cudaMalloc gives is capable of RDMA, as on an H100.
CUresult pointer_attribute(void* value, CUpointer_attribute attribute, CUdeviceptr address) {
  if (attribute != CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE) stand_in::unsupported("an attribute of a pointer");
  return driver([&](auto& state) {
    const auto* mapped = state.pieces.around(address);
    *static_cast<bool*>(value) = mapped == nullptr || mapped->memory->for_rdma;
    return state.memory.find(address, 1) != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
  });
}

/// PyTorch looks up many functions that it never calls. So one that is not modelled stops the program only at its call.
void* refusing_entry_point(const char* name) {
  static constexpr std::size_t most = 128;
  static std::array<std::string, most> names;
  static const auto refusals = []<std::size_t... Index>(std::index_sequence<Index...>) {
    return std::array{+[] { stand_in::unsupported(names[Index]); }...};
  }(std::make_index_sequence<most>());
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  auto* slot = std::ranges::find_if(names, [&](const std::string& each) { return each.empty() || each == name; });
  if (slot == names.end()) stand_in::unsupported(name);
  *slot = name;
  return reinterpret_cast<void*>(refusals[static_cast<std::size_t>(slot - names.begin())]);
}

/// The stand-in keeps no log, so a callback would never be called.
CUresult ignore_log_callback() { return CUDA_SUCCESS; }

CUresult get_device(CUdevice* device, int ordinal) {
  *device = ordinal;
  return CUDA_SUCCESS;
}

cudaError_t find_entry_point(const char* name, void** function, cudaDriverEntryPointQueryResult* status) {
  using stand_in::entry;
  const std::map<std::string, void*> known = {
      {"cuDevicePrimaryCtxRetain", entry<decltype(cuDevicePrimaryCtxRetain)>(retain_context)},
      {"cuDeviceGet", entry<decltype(cuDeviceGet)>(get_device)},
      {"cuLogsRegisterCallback", reinterpret_cast<void*>(ignore_log_callback)},
      {"cuLogsUnregisterCallback", reinterpret_cast<void*>(ignore_log_callback)},
      {"cuCtxGetCurrent", entry<decltype(cuCtxGetCurrent)>(current_context)},
      {"cuCtxPushCurrent", entry<decltype(cuCtxPushCurrent)>(push_context)},
      {"cuCtxPopCurrent", entry<decltype(cuCtxPopCurrent)>(pop_context)},
      {"cuStreamGetCtx", entry<decltype(cuStreamGetCtx)>(stream_context)},
      {"cuDeviceGetAttribute", entry<decltype(cuDeviceGetAttribute)>(get_attribute)},
      {"cuMemGetAllocationGranularity", entry<decltype(cuMemGetAllocationGranularity)>(get_granularity)},
      {"cuMemAddressReserve", entry<decltype(cuMemAddressReserve)>(reserve_addresses)},
      {"cuMemAddressFree", entry<decltype(cuMemAddressFree)>(free_addresses)},
      {"cuMemCreate", entry<decltype(cuMemCreate)>(create_piece)},
      {"cuMemRelease", entry<decltype(cuMemRelease)>(release_piece)},
      {"cuMemExportToShareableHandle", entry<decltype(cuMemExportToShareableHandle)>(export_piece)},
      {"cuMemImportFromShareableHandle", entry<decltype(cuMemImportFromShareableHandle)>(import_piece)},
      {"cuMemMap", entry<decltype(cuMemMap)>(map_piece)},
      {"cuMemUnmap", entry<decltype(cuMemUnmap)>(unmap_pages)},
      {"cuPointerGetAttribute", entry<decltype(cuPointerGetAttribute)>(pointer_attribute)},
      {"cuMemSetAccess", entry<decltype(cuMemSetAccess)>(set_access)}};
  *function = known.contains(name) ? known.at(name) : stand_in::module_entry_point(name);
  if (*function == nullptr) *function = stand_in::graph_entry_point(name);
  if (*function == nullptr) *function = refusing_entry_point(name);
  if (status != nullptr) *status = cudaDriverEntryPointSuccess;
  return stand_in::query([](stand_in::context&) { return cudaSuccess; });
}

}  // namespace

#if CUDART_VERSION >= 12050
extern "C" cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned /*version*/,
                                                        unsigned long long /*flags*/,
                                                        cudaDriverEntryPointQueryResult* status) {
  return find_entry_point(name, function, status);
}
#else
extern "C" cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long /*flags*/,
                                               cudaDriverEntryPointQueryResult* status) {
  return find_entry_point(name, function, status);
}
#endif
