// One range of device addresses whose pages come and go. The driver's functions are found at run time, not linked.
#pragma once

#include <cuda.h>
#include <algorithm>
#include <map>
#include <mutex>
#include <vector>
#include "cuda_source.cuh"

namespace warptune::memory::detail {

class range_source : public cuda_source {
 public:
  static bool is_supported() { return device_has(CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED); }

  /// Whether other processes may be given its pieces.
  enum class sharing : bool { off, by_file_descriptor };

  /// A piece, and where it is mapped.
  struct mapped_piece {
    extent addresses;
    CUmemGenericAllocationHandle memory = 0;
  };

  explicit range_source(sharing wanted = sharing::off) {
    if (!is_supported()) throw std::runtime_error("this device cannot map virtual memory; use malloc_memory()");
    const device_scope scope(context_);
    properties_.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties_.location = {CU_MEM_LOCATION_TYPE_DEVICE, context_.device()};
    properties_.allocFlags.gpuDirectRDMACapable =
        device_has(CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED) ? 1 : 0;
    if (wanted != sharing::off && device_has(CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED))
      properties_.requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
    access_.push_back({properties_.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE});
    std::size_t free_bytes = 0;
    require(cudaMemGetInfo(&free_bytes, &traits_.capacity_bytes), "cudaMemGetInfo");
    const auto granularity = driver_function<decltype(cuMemGetAllocationGranularity)>("cuMemGetAllocationGranularity");
    if (!worked(granularity(&traits_.page_bytes, &properties_, CU_MEM_ALLOC_GRANULARITY_MINIMUM),
                "cuMemGetAllocationGranularity"))
      throw std::bad_alloc();
  }

  traits describe() const override { return traits_; }

  bool is_shareable() const { return properties_.requestedHandleTypes != CU_MEM_HANDLE_TYPE_NONE; }

  /// The pieces under a live block, in its order.
  std::vector<mapped_piece> pieces_under(extent block) {
    const std::scoped_lock lock(mutex_);
    std::vector<mapped_piece> pieces;
    const auto end = mappings_.lower_bound(block.end);
    for (auto each = std::prev(mappings_.upper_bound(block.start)); each != end; ++each)
      pieces.push_back({{each->first, each->first + each->second.bytes}, each->second.memory});
    return pieces;
  }

  void* allocate(std::size_t bytes) override {
    const device_scope scope(context_);
    CUdeviceptr start = 0;
    return reserve_(&start, bytes, 0, 0, 0) == CUDA_SUCCESS ? pointer_to(start) : nullptr;
  }

  void deallocate(void* start, std::size_t bytes) noexcept override {
    const device_scope scope(context_);
    free_(address_of(start), bytes);
  }

  bool map(extent pages, std::size_t piece_bytes) override {
    const device_scope scope(context_);
    // A large request that has to fail must not first take all that others have left.
    std::size_t free_bytes = 0;
    std::size_t total_bytes = 0;
    if (pages.bytes() >= 32 * traits_.page_bytes && cudaMemGetInfo(&free_bytes, &total_bytes) == cudaSuccess &&
        pages.bytes() > free_bytes)
      return false;
    CUresult code = CUDA_SUCCESS;
    for (std::uintptr_t at = pages.start; at < pages.end && code == CUDA_SUCCESS; at += piece_bytes) {
      mapping piece{.bytes = std::min(piece_bytes, pages.end - at), .is_first = true};
      code = create_(&piece.memory, piece.bytes, &properties_, 0);
      if (code == CUDA_SUCCESS) code = map_piece(at, piece);
    }
    return finish(pages, code);
  }

  void unmap(extent pages) noexcept override {
    const device_scope scope(context_);
    while (const auto piece = take_mapping(pages)) {
      unmap_(piece.key(), piece.mapped().bytes);
      if (piece.mapped().is_first) release_(piece.mapped().memory);
    }
  }

  void* map_again(std::span<const extent> pieces) override {
    const device_scope scope(context_);
    std::size_t bytes = 0;
    for (const extent each : pieces) bytes += each.bytes();
    const auto give_back = [&](void* addresses) { range_source::deallocate(addresses, bytes); };
    std::unique_ptr<void, decltype(give_back)> start(range_source::allocate(bytes), give_back);
    if (!start) return nullptr;
    extent alias{address_of(start.get()), address_of(start.get())};
    CUresult code = CUDA_SUCCESS;
    for (const extent each : pieces) {
      if (code == CUDA_SUCCESS) code = map_piece(alias.end, {.bytes = each.bytes(), .memory = memory_at(each.start)});
      alias.end += each.bytes();
    }
    return finish(alias, code) ? start.release() : nullptr;
  }

  void unmap_again(extent alias) noexcept override {
    range_source::unmap(alias);
    range_source::deallocate(pointer_to(alias.start), alias.bytes());
  }

  void allow_peer(int device) override {
    if (std::ranges::count(access_, device, [](const CUmemAccessDesc& each) { return each.location.id; }) > 0) return;
    require_peer(device);
    const device_scope scope(context_);
    const CUmemAccessDesc added{{CU_MEM_LOCATION_TYPE_DEVICE, device}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    const std::scoped_lock lock(mutex_);
    for (const auto& [start, piece] : mappings_) {
      if (!worked(set_access_(start, piece.bytes, &added, 1), "granting peer access")) throw std::bad_alloc();
    }
    access_.push_back(added);
  }

 private:
  struct mapping {
    std::size_t bytes = 0;
    CUmemGenericAllocationHandle memory = 0;
    bool is_first = false;  // it owns the handle
  };
  using mapping_table = std::map<std::uintptr_t, mapping>;

  static bool device_has(CUdevice_attribute feature) {
    int value = 0;
    const auto attribute = driver_function<decltype(cuDeviceGetAttribute)>("cuDeviceGetAttribute");
    return attribute(&value, feature, current_device()) == CUDA_SUCCESS && value != 0;
  }

  CUresult map_piece(std::uintptr_t start, mapping piece) {
    const CUresult code = map_(start, piece.bytes, 0, piece.memory, 0);
    if (code != CUDA_SUCCESS && piece.is_first) release_(piece.memory);
    const std::scoped_lock lock(mutex_);
    if (code == CUDA_SUCCESS) mappings_[start] = piece;
    return code;
  }

  /// Opens new mappings to the devices, or undoes them after a failure.
  bool finish(extent pages, CUresult code) {
    if (code == CUDA_SUCCESS) code = set_access_(pages.start, pages.bytes(), access_.data(), access_.size());
    if (code != CUDA_SUCCESS) range_source::unmap(pages);
    return worked(code, "mapping device memory");
  }

  CUmemGenericAllocationHandle memory_at(std::uintptr_t start) {
    const std::scoped_lock lock(mutex_);
    return mappings_.at(start).memory;
  }

  mapping_table::node_type take_mapping(extent within) {
    const std::scoped_lock lock(mutex_);
    const auto first = mappings_.lower_bound(within.start);
    return first != mappings_.end() && first->first < within.end ? mappings_.extract(first)
                                                                 : mapping_table::node_type();
  }

  static bool worked(CUresult code, const char* what) {
    if (code == CUDA_ERROR_OUT_OF_MEMORY) return false;
    require(code, what);
    return true;
  }

  traits traits_{.device_accessible = true, .has_pieces = true};
  CUmemAllocationProp properties_{};
  std::vector<CUmemAccessDesc> access_;
  std::mutex mutex_;  // of `mappings_`; never held while the device may be waited for
  mapping_table mappings_;
  decltype(cuMemAddressReserve)* reserve_ = driver_function<decltype(cuMemAddressReserve)>("cuMemAddressReserve");
  decltype(cuMemAddressFree)* free_ = driver_function<decltype(cuMemAddressFree)>("cuMemAddressFree");
  decltype(cuMemCreate)* create_ = driver_function<decltype(cuMemCreate)>("cuMemCreate");
  decltype(cuMemRelease)* release_ = driver_function<decltype(cuMemRelease)>("cuMemRelease");
  decltype(cuMemMap)* map_ = driver_function<decltype(cuMemMap)>("cuMemMap");
  decltype(cuMemUnmap)* unmap_ = driver_function<decltype(cuMemUnmap)>("cuMemUnmap");
  decltype(cuMemSetAccess)* set_access_ = driver_function<decltype(cuMemSetAccess)>("cuMemSetAccess");
};

}  // namespace warptune::memory::detail
