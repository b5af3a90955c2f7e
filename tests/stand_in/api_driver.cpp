// The driver's calls about contexts and virtual memory, which programs find through the runtime. Unmapping waits for
// nothing.

#include <cuda.h>
#include "kernels.hpp"

namespace {

using stand_in::allocation;
using page = allocation::page;
constexpr std::size_t page_bytes = allocation::page_bytes;

/// Handles that are not yet released, and whether each is mapped. Only handles of one page are modelled.
std::map<CUmemGenericAllocationHandle, bool>& page_handles() {
  static auto* all = new std::map<CUmemGenericAllocationHandle, bool>;
  return *all;
}

template <class Body>
CUresult driver(Body body) {
  CUresult result = CUDA_ERROR_DEINITIALIZED;
  stand_in::api([&](stand_in::context& state) {
    result = body(state.memory);
    return cudaSuccess;
  });
  return result;
}

/// Changes whole pages of a range, which all have to be absent or all present.
CUresult change_pages(stand_in::device_memory& memory, CUdeviceptr start, std::size_t bytes, bool absent, page to) {
  allocation* range = memory.around(start);
  if (range == nullptr || start % page_bytes != 0 || bytes % page_bytes != 0) return CUDA_ERROR_INVALID_VALUE;
  const std::size_t first = (start - range->address) / page_bytes;
  if (first + bytes / page_bytes > range->pages.size()) return CUDA_ERROR_INVALID_VALUE;
  for (page& each : std::span(range->pages).subspan(first, bytes / page_bytes)) {
    if ((std::exchange(each, to) == page::absent) != absent) stand_in::unsupported("a page in the wrong state");
  }
  if (to == page::absent) {
    ::madvise(range->bytes + first * page_bytes, bytes, MADV_DONTNEED);
    memory.refund(bytes);
  }
  return CUDA_SUCCESS;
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

CUresult get_attribute(int* value, CUdevice_attribute attribute, CUdevice /*device*/) {
  if (attribute != CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED) stand_in::unsupported("a driver attribute");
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
  return driver([&](auto& memory) {
    if (bytes == 0 || bytes % page_bytes != 0) return CUDA_ERROR_INVALID_VALUE;
    *start = memory.reserve_range(bytes);
    return CUDA_SUCCESS;
  });
}

CUresult free_addresses(CUdeviceptr start, size_t /*bytes*/) {
  return driver(
      [&](auto& memory) { return memory.release(start, false, true) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE; });
}

CUresult create_page(CUmemGenericAllocationHandle* handle, size_t bytes, const CUmemAllocationProp* properties,
                     unsigned long long /*flags*/) {
  if (bytes != page_bytes) stand_in::unsupported("a handle of several pages");
  return driver([&](auto& memory) {
    static CUmemGenericAllocationHandle last = 0;
    if (properties->type != CU_MEM_ALLOCATION_TYPE_PINNED || properties->location.type != CU_MEM_LOCATION_TYPE_DEVICE)
      return CUDA_ERROR_INVALID_VALUE;
    if (!memory.charge(bytes)) return CUDA_ERROR_OUT_OF_MEMORY;
    page_handles()[*handle = ++last] = false;
    return CUDA_SUCCESS;
  });
}

CUresult release_page(CUmemGenericAllocationHandle handle) {
  return driver([&](auto& memory) {
    const auto found = page_handles().extract(handle);
    if (found && !found.mapped()) memory.refund(page_bytes);
    return found ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
  });
}

CUresult map_page(CUdeviceptr start, size_t bytes, size_t /*offset*/, CUmemGenericAllocationHandle handle,
                  unsigned long long /*flags*/) {
  return driver([&](auto& memory) {
    if (bytes != page_bytes || !page_handles().contains(handle)) return CUDA_ERROR_INVALID_VALUE;
    const CUresult result = change_pages(memory, start, bytes, true, page::mapped);
    page_handles()[handle] = result == CUDA_SUCCESS;
    return result;
  });
}

CUresult unmap_pages(CUdeviceptr start, size_t bytes) {
  return driver([&](auto& memory) { return change_pages(memory, start, bytes, false, page::absent); });
}

CUresult set_access(CUdeviceptr start, size_t bytes, const CUmemAccessDesc* access, size_t /*count*/) {
  const page to = access->flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE ? page::accessible : page::mapped;
  return driver([&](auto& memory) { return change_pages(memory, start, bytes, false, to); });
}

cudaError_t find_entry_point(const char* name, void** function) {
  using stand_in::entry;
  const std::map<std::string, void*> known = {
      {"cuDevicePrimaryCtxRetain", entry<decltype(cuDevicePrimaryCtxRetain)>(retain_context)},
      {"cuCtxGetCurrent", entry<decltype(cuCtxGetCurrent)>(current_context)},
      {"cuCtxPushCurrent", entry<decltype(cuCtxPushCurrent)>(push_context)},
      {"cuCtxPopCurrent", entry<decltype(cuCtxPopCurrent)>(pop_context)},
      {"cuDeviceGetAttribute", entry<decltype(cuDeviceGetAttribute)>(get_attribute)},
      {"cuMemGetAllocationGranularity", entry<decltype(cuMemGetAllocationGranularity)>(get_granularity)},
      {"cuMemAddressReserve", entry<decltype(cuMemAddressReserve)>(reserve_addresses)},
      {"cuMemAddressFree", entry<decltype(cuMemAddressFree)>(free_addresses)},
      {"cuMemCreate", entry<decltype(cuMemCreate)>(create_page)},
      {"cuMemRelease", entry<decltype(cuMemRelease)>(release_page)},
      {"cuMemMap", entry<decltype(cuMemMap)>(map_page)},
      {"cuMemUnmap", entry<decltype(cuMemUnmap)>(unmap_pages)},
      {"cuMemSetAccess", entry<decltype(cuMemSetAccess)>(set_access)}};
  *function = known.contains(name) ? known.at(name) : stand_in::module_entry_point(name);
  if (*function == nullptr) stand_in::unsupported(name);
  return stand_in::query([](stand_in::context&) { return cudaSuccess; });
}

}  // namespace

#if CUDART_VERSION >= 12050
extern "C" cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned /*version*/,
                                                        unsigned long long /*flags*/,
                                                        cudaDriverEntryPointQueryResult* /*status*/) {
  return find_entry_point(name, function);
}
#else
extern "C" cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long /*flags*/,
                                               cudaDriverEntryPointQueryResult* /*status*/) {
  return find_entry_point(name, function);
}
#endif
