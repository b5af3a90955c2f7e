// Device memory between addresses that are reserved and never mapped, so that a kernel which strays from it faults.
#pragma once

#include <warptune/detail/backends/cuda/handles.hpp>

namespace warptune::detail {

class fenced_memory {
 public:
  /// 0 on a device that cannot map virtual memory.
  std::size_t page_bytes() {
    if (!pages_ && memory::detail::range_source::is_supported()) pages_.emplace();
    return pages_ ? pages_->describe().page_bytes : 0;
  }

  /// `bytes` are whole pages.
  std::shared_ptr<std::byte> allocate(std::size_t bytes) {
    const std::size_t reserved = bytes + 2 * page_bytes();
    void* addresses = pages_->allocate(reserved);
    const std::uintptr_t start = memory::detail::address_of(addresses) + page_bytes();
    const memory::detail::extent mapped{start, start + bytes};
    if (addresses == nullptr || !pages_->map(mapped, bytes)) {
      if (addresses != nullptr) pages_->deallocate(addresses, reserved);
      lack_memory(bytes);
    }
    return {static_cast<std::byte*>(addresses) + page_bytes(), [=, this](std::byte* /*block*/) {
              cudaDeviceSynchronize();
              pages_->unmap(mapped);
              pages_->deallocate(addresses, reserved);
            }};
  }

 private:
  std::optional<memory::detail::range_source> pages_;
};

}  // namespace warptune::detail
