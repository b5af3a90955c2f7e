// Another process's block, mapped into this one.
#pragma once

#include "block_exporter.hpp"

namespace warptune::pytorch {

/// It belongs to the device that is current when it is made, and that device's peers can reach it too.
class imported_block {
 public:
  explicit imported_block(const block_handle& handle) : imported_block() {
    const memory::detail::device_scope here(context_);
    const std::optional<local_socket> sender = local_socket::connected_to(handle.socket);
    if (!sender) refuse("the process that sent it has ended, or is in another network namespace");
    sender->send(handle);
    while (pieces_.empty() || pieces_.back().end < addresses_.end) {
      piece_message message;
      file_descriptor piece;
      if (!sender->receive(message, piece)) refuse("the process that sent it has freed it, or is another user's");
      if (pieces_.empty()) reserve_addresses(message);
      map_next(piece, message.piece_bytes);
    }
    const std::vector<CUmemAccessDesc> access = access_of_peers();
    require(set_access_(addresses_.start, addresses_.bytes(), access.data(), access.size()), "cuMemSetAccess");
  }
  imported_block(const imported_block&) = delete;
  imported_block& operator=(const imported_block&) = delete;

  ~imported_block() {
    const memory::detail::device_scope here(context_);
    // Unmapping does not wait for the work that uses the block.
    if (!pieces_.empty()) cudaDeviceSynchronize();
    for (const extent each : pieces_) unmap_(each.start, each.bytes());
    if (addresses_.bytes() != 0) free_(addresses_.start, addresses_.bytes());
  }

  void* start() const { return pointer_to(addresses_.start + block_offset_); }

 private:
  /// Once this has run, the destructor undoes whatever the other constructor did before a failure.
  imported_block() = default;

  [[noreturn]] static void refuse(const std::string& cause) {
    throw std::runtime_error("a CUDA tensor cannot be received: " + cause);
  }

  void reserve_addresses(const piece_message& first) {
    CUdeviceptr start = 0;
    require(reserve_(&start, first.total_bytes, 0, 0, 0), "cuMemAddressReserve");
    addresses_ = {start, start + first.total_bytes};
    block_offset_ = first.block_offset;
  }

  void map_next(const file_descriptor& piece, std::size_t bytes) {
    CUmemGenericAllocationHandle memory = 0;
    require(import_(&memory, pointer_to(static_cast<std::uintptr_t>(piece.get())),
                    CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR),
            "cuMemImportFromShareableHandle");
    const std::uintptr_t start = pieces_.empty() ? addresses_.start : pieces_.back().end;
    const CUresult code = map_(start, bytes, 0, memory, 0);
    release_(memory);  // the mapping keeps it
    require(code, "cuMemMap");
    pieces_.push_back({start, start + bytes});
  }

  std::vector<CUmemAccessDesc> access_of_peers() const {
    int count = 0;
    require(cudaGetDeviceCount(&count), "cudaGetDeviceCount");
    std::vector<CUmemAccessDesc> access;
    for (int device = 0; device < count; ++device) {
      int can_reach = 1;
      if (device != context_.device())
        require(cudaDeviceCanAccessPeer(&can_reach, device, context_.device()), "cudaDeviceCanAccessPeer");
      if (can_reach != 0) access.push_back({{CU_MEM_LOCATION_TYPE_DEVICE, device}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE});
    }
    return access;
  }

  template <class Function>
  static Function* find(const char* name) {
    return memory::detail::driver_function<Function>(name);
  }

  memory::detail::device_context context_;
  extent addresses_;
  std::size_t block_offset_ = 0;
  std::vector<extent> pieces_;  // those that are mapped
  decltype(cuMemAddressReserve)* reserve_ = find<decltype(cuMemAddressReserve)>("cuMemAddressReserve");
  decltype(cuMemAddressFree)* free_ = find<decltype(cuMemAddressFree)>("cuMemAddressFree");
  decltype(cuMemImportFromShareableHandle)* import_ =
      find<decltype(cuMemImportFromShareableHandle)>("cuMemImportFromShareableHandle");
  decltype(cuMemRelease)* release_ = find<decltype(cuMemRelease)>("cuMemRelease");
  decltype(cuMemMap)* map_ = find<decltype(cuMemMap)>("cuMemMap");
  decltype(cuMemUnmap)* unmap_ = find<decltype(cuMemUnmap)>("cuMemUnmap");
  decltype(cuMemSetAccess)* set_access_ = find<decltype(cuMemSetAccess)>("cuMemSetAccess");
};

}  // namespace warptune::pytorch
