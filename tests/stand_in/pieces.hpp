// The driver's virtual memory. A piece may be mapped at several addresses, which then show the same bytes.
#pragma once

#include <cuda.h>
#include <fcntl.h>
#include <unistd.h>

#include <span>
#include "memory.hpp"

namespace stand_in {

/// Unmapping waits for nothing, so queued work faults on what is gone.
class piece_table {
 public:
  struct piece {
    off_t offset = 0;  // in the one file behind all pieces
    std::size_t bytes = 0;
    int device = 0;
    bool for_rdma = false;
    bool is_exportable = false;
    bool is_exported = false;
    int file = -1;
  };

  struct mapping {
    std::shared_ptr<piece> memory;
    std::uint64_t devices = 0;  // a bit for each that may read and write
  };

  explicit piece_table(device_memory& memory) : memory_(memory) {}

  CUresult create(CUmemGenericAllocationHandle* handle, std::size_t bytes, const CUmemAllocationProp& properties) {
    if (bytes == 0 || bytes % page_bytes != 0 || properties.type != CU_MEM_ALLOCATION_TYPE_PINNED ||
        properties.location.type != CU_MEM_LOCATION_TYPE_DEVICE)
      return CUDA_ERROR_INVALID_VALUE;
    if (!memory_.charge(bytes)) return CUDA_ERROR_OUT_OF_MEMORY;
    if (file_ < 0) file_ = ::memfd_create("device memory", MFD_CLOEXEC);
    const piece made{.offset = file_bytes_,
                     .bytes = bytes,
                     .device = properties.location.id,
                     .for_rdma = properties.allocFlags.gpuDirectRDMACapable != 0,
                     .is_exportable = properties.requestedHandleTypes == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
                     .file = file_};
    file_bytes_ += static_cast<off_t>(bytes);
    if (::ftruncate(file_, file_bytes_) != 0) unsupported("no file for device memory");
    handles_[*handle = ++last_handle_].reset(new piece(made), [this](const piece* gone) {
      // Another process may still use it.
      if (!gone->is_exported)
        ::fallocate(file_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, gone->offset, static_cast<off_t>(gone->bytes));
      memory_.refund(gone->bytes);
      delete gone;
    });
    return CUDA_SUCCESS;
  }

  /// The descriptor is of the whole file. Its position is the piece's offset plus its number of pages.
  CUresult export_piece(int* descriptor, CUmemGenericAllocationHandle handle) {
    const auto found = handles_.find(handle);
    if (found == handles_.end() || !found->second->is_exportable) return CUDA_ERROR_INVALID_VALUE;
    piece& shared = *found->second;
    shared.is_exported = true;
    *descriptor = ::open(("/proc/self/fd/" + std::to_string(file_)).c_str(), O_RDWR | O_CLOEXEC);
    const off_t position = shared.offset + static_cast<off_t>(shared.bytes / page_bytes);
    return ::lseek(*descriptor, position, SEEK_SET) == position ? CUDA_SUCCESS : CUDA_ERROR_OPERATING_SYSTEM;
  }

  CUresult import_piece(CUmemGenericAllocationHandle* handle, int descriptor, int device) {
    const off_t position = ::lseek(descriptor, 0, SEEK_CUR);
    if (position <= 0) return CUDA_ERROR_INVALID_VALUE;
    const off_t pages = position % static_cast<off_t>(page_bytes);
    const piece made{.offset = position - pages,
                     .bytes = static_cast<std::size_t>(pages) * page_bytes,
                     .device = device,
                     .file = ::dup(descriptor)};
    handles_[*handle = ++last_handle_].reset(new piece(made), [](const piece* gone) {
      ::close(gone->file);
      delete gone;
    });
    return CUDA_SUCCESS;
  }

  /// The memory lives on while it is mapped.
  CUresult release(CUmemGenericAllocationHandle handle) {
    return handles_.erase(handle) == 1 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
  }

  /// Only a whole piece can be mapped.
  CUresult map(CUdeviceptr start, std::size_t bytes, std::size_t offset, CUmemGenericAllocationHandle handle) {
    const auto found = handles_.find(handle);
    const std::span<page> pages = pages_at(start, bytes);
    if (found == handles_.end() || pages.empty() || std::ranges::count(pages, page::absent) != std::ssize(pages))
      return CUDA_ERROR_INVALID_VALUE;
    if (offset != 0 || bytes != found->second->bytes) return CUDA_ERROR_NOT_SUPPORTED;
    show(start, bytes, MAP_SHARED, found->second->file, found->second->offset);
    std::ranges::fill(pages, page::mapped);
    mappings_[start] = {found->second};
    return CUDA_SUCCESS;
  }

  CUresult unmap(CUdeviceptr start, std::size_t bytes) {
    if (!are_whole_mappings(start, bytes)) unsupported("unmapping what is not whole mappings");
    show(start, bytes, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    std::ranges::fill(pages_at(start, bytes), page::absent);
    mappings_.erase(mappings_.lower_bound(start), mappings_.lower_bound(start + bytes));
    return CUDA_SUCCESS;
  }

  CUresult set_access(CUdeviceptr start, std::size_t bytes, std::span<const CUmemAccessDesc> access) {
    if (!are_whole_mappings(start, bytes)) return CUDA_ERROR_INVALID_VALUE;
    for (auto each = mappings_.find(start); each != mappings_.lower_bound(start + bytes); ++each) {
      mapping& changed = each->second;
      for (const CUmemAccessDesc& rule : access) {
        if (rule.flags != CU_MEM_ACCESS_FLAGS_PROT_READWRITE) unsupported("access other than to read and write");
        changed.devices |= std::uint64_t{1} << rule.location.id;
      }
      if ((changed.devices >> changed.memory->device & 1U) != 0)
        std::ranges::fill(pages_at(each->first, changed.memory->bytes), page::accessible);
    }
    return CUDA_SUCCESS;
  }

  /// Null if nothing is mapped there.
  const mapping* around(CUdeviceptr address) const {
    auto found = mappings_.upper_bound(address);
    if (found == mappings_.begin()) return nullptr;
    --found;
    return address < found->first + found->second.memory->bytes ? &found->second : nullptr;
  }

  bool maps_any(CUdeviceptr start, std::size_t bytes) const {
    return mappings_.lower_bound(start) != mappings_.lower_bound(start + bytes);
  }

 private:
  using page = allocation::page;
  static constexpr std::size_t page_bytes = allocation::page_bytes;

  /// Empty unless they are whole pages of one range.
  std::span<page> pages_at(CUdeviceptr start, std::size_t bytes) {
    allocation* range = memory_.around(start);
    if (range == nullptr || start % page_bytes != 0 || bytes % page_bytes != 0) return {};
    const std::size_t first = (start - range->address) / page_bytes;
    if (first + bytes / page_bytes > range->pages.size()) return {};
    return std::span(range->pages).subspan(first, bytes / page_bytes);
  }

  bool are_whole_mappings(CUdeviceptr start, std::size_t bytes) const {
    CUdeviceptr at = start;
    while (at < start + bytes && mappings_.contains(at)) at += mappings_.at(at).memory->bytes;
    return bytes > 0 && at == start + bytes;
  }

  void show(CUdeviceptr start, std::size_t bytes, int flags, int file, off_t offset) {
    const allocation& range = *memory_.around(start);
    if (::mmap(range.bytes + (start - range.address), bytes, PROT_READ | PROT_WRITE, flags | MAP_FIXED, file, offset) ==
        MAP_FAILED)
      unsupported("one more mapping");
  }

  device_memory& memory_;
  int file_ = -1;
  off_t file_bytes_ = 0;
  CUmemGenericAllocationHandle last_handle_ = 0;
  std::map<CUmemGenericAllocationHandle, std::shared_ptr<piece>> handles_;
  std::map<CUdeviceptr, mapping> mappings_;
};

}  // namespace stand_in
