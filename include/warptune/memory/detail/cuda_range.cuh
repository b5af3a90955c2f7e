// One range of device addresses whose pages come and go. The driver's functions are found at run time, not linked.
#pragma once

#include <cuda.h>
#include "cuda_source.cuh"

namespace warptune::memory::detail {

class range_source : public cuda_source {
 public:
  static bool is_supported() {
    int device = 0;
    int supported = 0;
    require(cudaGetDevice(&device), "cudaGetDevice");
    const auto attribute = driver_function<decltype(cuDeviceGetAttribute)>("cuDeviceGetAttribute");
    return attribute(&supported, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, device) == CUDA_SUCCESS &&
           supported != 0;
  }

  range_source() {
    if (!is_supported()) throw std::runtime_error("this device cannot map virtual memory; use malloc_memory()");
    const device_scope scope(context_);
    properties_.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties_.location = {CU_MEM_LOCATION_TYPE_DEVICE, context_.device()};
    std::size_t free_bytes = 0;
    require(cudaMemGetInfo(&free_bytes, &traits_.capacity_bytes), "cudaMemGetInfo");
    const auto granularity = driver_function<decltype(cuMemGetAllocationGranularity)>("cuMemGetAllocationGranularity");
    if (!worked(granularity(&traits_.page_bytes, &properties_, CU_MEM_ALLOC_GRANULARITY_MINIMUM),
                "cuMemGetAllocationGranularity"))
      throw std::bad_alloc();
  }

  traits describe() const override { return traits_; }

  void* allocate(std::size_t bytes) override {
    const device_scope scope(context_);
    CUdeviceptr start = 0;
    return reserve_(&start, bytes, 0, 0, 0) == CUDA_SUCCESS ? pointer_to(start) : nullptr;
  }

  void deallocate(void* start, std::size_t bytes) noexcept override {
    const device_scope scope(context_);
    free_(address_of(start), bytes);
  }

  /// A mapping can only be undone whole, so each page is one. It keeps its memory alive without the handle.
  bool map(void* start, std::size_t bytes) override {
    const device_scope scope(context_);
    // A large request that has to fail must not first take all that others have left.
    std::size_t free_bytes = 0;
    std::size_t total_bytes = 0;
    if (bytes >= 32 * traits_.page_bytes && cudaMemGetInfo(&free_bytes, &total_bytes) == cudaSuccess &&
        bytes > free_bytes)
      return false;
    CUresult code = CUDA_SUCCESS;
    std::size_t done = 0;
    while (done < bytes && code == CUDA_SUCCESS) {
      CUmemGenericAllocationHandle page = 0;
      code = create_(&page, traits_.page_bytes, &properties_, 0);
      if (code != CUDA_SUCCESS) break;
      code = map_(address_of(start) + done, traits_.page_bytes, 0, page, 0);
      release_(page);
      if (code == CUDA_SUCCESS) done += traits_.page_bytes;
    }
    const CUmemAccessDesc access{properties_.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    if (code == CUDA_SUCCESS) code = set_access_(address_of(start), bytes, &access, 1);
    if (code != CUDA_SUCCESS) unmap(start, done);
    return worked(code, "mapping device memory");
  }

  void unmap(void* start, std::size_t bytes) noexcept override {
    const device_scope scope(context_);
    for (std::size_t done = 0; done < bytes; done += traits_.page_bytes)
      unmap_(address_of(start) + done, traits_.page_bytes);
  }

 private:
  static bool worked(CUresult code, const char* what) {
    if (code == CUDA_SUCCESS || code == CUDA_ERROR_OUT_OF_MEMORY) return code == CUDA_SUCCESS;
    throw std::runtime_error(std::string(what) + " failed with the CUDA driver's error " + std::to_string(code));
  }

  traits traits_{.device_accessible = true};
  CUmemAllocationProp properties_{};
  decltype(cuMemAddressReserve)* reserve_ = driver_function<decltype(cuMemAddressReserve)>("cuMemAddressReserve");
  decltype(cuMemAddressFree)* free_ = driver_function<decltype(cuMemAddressFree)>("cuMemAddressFree");
  decltype(cuMemCreate)* create_ = driver_function<decltype(cuMemCreate)>("cuMemCreate");
  decltype(cuMemRelease)* release_ = driver_function<decltype(cuMemRelease)>("cuMemRelease");
  decltype(cuMemMap)* map_ = driver_function<decltype(cuMemMap)>("cuMemMap");
  decltype(cuMemUnmap)* unmap_ = driver_function<decltype(cuMemUnmap)>("cuMemUnmap");
  decltype(cuMemSetAccess)* set_access_ = driver_function<decltype(cuMemSetAccess)>("cuMemSetAccess");
};

}  // namespace warptune::memory::detail
