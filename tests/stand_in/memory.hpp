// The modelled device's memory. Device addresses are not host addresses, so a host that follows one crashes.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

namespace stand_in {

/// A kernel's fault. It stays with the context, as on a GPU.
struct fault {
  cudaError_t code;
};

/// What the stand-in does not model must never pass for a result.
[[noreturn]] inline void unsupported(const std::string& what) {
  std::fprintf(stderr, "CUDA stand-in: unsupported: %s\n", what.c_str());
  std::abort();
}

struct allocation {
  std::uint64_t address = 0;
  std::size_t size = 0;
  unsigned char* bytes = nullptr;
  std::vector<unsigned char> storage;
  bool on_host = false;
  std::uint64_t touched_at = 0;  // the traffic counter when it was last used, which decides whether L2 still holds it
};

class device_memory {
 public:
  static constexpr std::size_t capacity = std::size_t{4} << 30U;
  static constexpr std::size_t l2_bytes = std::size_t{512} << 10U;
  static constexpr unsigned char garbage = 0xcd;

  /// 0 when the device is full. Addresses are never used twice, so a use after free is always caught.
  std::uint64_t allocate(std::size_t size, bool on_host = false) {
    if (size > capacity - used_) return 0;
    allocation made{next_, size, nullptr, std::vector<unsigned char>(size + 256, garbage), on_host};
    made.bytes = made.storage.data() + (256 - reinterpret_cast<std::uint64_t>(made.storage.data()) % 256) % 256;
    if (on_host) made.address = reinterpret_cast<std::uint64_t>(made.bytes);
    next_ += (size / 4096 + 256) * 4096;
    used_ += size;
    const std::uint64_t address = made.address;
    all_.emplace(address, std::move(made));
    return address;
  }

  bool release(std::uint64_t address, bool on_host) {
    const auto found = all_.find(address);
    if (found == all_.end() || found->second.on_host != on_host) return false;
    used_ -= found->second.size;
    all_.erase(found);
    return true;
  }

  /// The allocation that holds all of these bytes.
  allocation* find(std::uint64_t address, std::size_t size) {
    auto found = all_.upper_bound(address);
    if (found == all_.begin()) return nullptr;
    allocation& each = (--found)->second;
    return size <= each.size && address - each.address <= each.size - size ? &each : nullptr;
  }

  static bool is_device_address(const void* pointer) {
    return reinterpret_cast<std::uint64_t>(pointer) >= first_address;
  }

  /// Notes a use of the allocation, and gives the bytes that had to come from memory and not from L2.
  std::size_t touch(allocation& used) {
    const bool cached = used.touched_at != 0 && traffic_ - used.touched_at + used.size < l2_bytes;
    if (!cached) traffic_ += used.size;
    used.touched_at = traffic_;
    return cached ? 0 : used.size;
  }

  std::size_t free_bytes() const { return capacity - used_; }

 private:
  static constexpr std::uint64_t first_address = std::uint64_t{1} << 57U;

  std::map<std::uint64_t, allocation> all_;
  std::uint64_t next_ = first_address;
  std::size_t used_ = 0;
  std::uint64_t traffic_ = 1;
};

}  // namespace stand_in
