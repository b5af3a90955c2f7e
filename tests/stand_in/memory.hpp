// The modelled device's memory. Device addresses are not host addresses, so a host that follows one crashes.
#pragma once

#include <cuda_runtime_api.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <set>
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

/// Zeroed host memory that costs nothing until it is touched.
template <class T>
std::shared_ptr<T[]> lazy_array(std::size_t count) {
  const std::size_t bytes = (count + 1) * sizeof(T);
  void* start = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) unsupported("an array of " + std::to_string(bytes) + " bytes");
  return {static_cast<T*>(start), [bytes](T* each) { ::munmap(each, bytes); }};
}

struct allocation {
  static constexpr std::size_t page_bytes = std::size_t{2} << 20U;
  static constexpr std::size_t line_bytes = 256;
  enum class page : std::uint8_t { absent, mapped, accessible };

  std::uint64_t address = 0;
  std::size_t size = 0;
  bool on_host = false;
  std::vector<page> pages;  // empty unless it is a range of addresses
  std::shared_ptr<unsigned char[]> storage = lazy_array<unsigned char>(size);
  std::shared_ptr<std::uint64_t[]> touched_at = lazy_array<std::uint64_t>(size / line_bytes);  // the traffic by then
  unsigned char* bytes = storage.get();

  bool holds(std::uint64_t start, std::size_t count) const {
    const std::uint64_t offset = start - address;
    if (count > size || offset > size - count) return false;
    for (std::size_t at = offset / page_bytes; !pages.empty() && at * page_bytes < offset + count; ++at) {
      if (pages[at] != page::accessible) return false;
    }
    return true;
  }
};

class device_memory {
 public:
  /// 4 GiB, unless WARPTUNE_STAND_IN_GIB says otherwise.
  static std::size_t capacity() {
    static const char* const gibibytes = std::getenv("WARPTUNE_STAND_IN_GIB");
    return (gibibytes != nullptr ? std::stoul(gibibytes) : 4) << 30U;
  }

  static constexpr std::size_t l2_bytes = std::size_t{128} << 10U;
  static constexpr unsigned char garbage = 0xcd;
  static constexpr std::size_t most_garbage = std::size_t{64}
                                              << 20U;  // so that the rest costs nothing until it is used

  /// 0 when the device is full. Addresses are never used twice, so a use after free is always caught.
  std::uint64_t allocate(std::size_t size, bool on_host = false) {
    if (!charge(size)) return 0;
    allocation& made = add({.size = size, .on_host = on_host, .pages = {}});
    std::memset(made.bytes, garbage, std::min(size, most_garbage));
    return made.address;
  }

  std::uint64_t reserve_range(std::size_t size) {
    return add({.size = size, .pages = std::vector<allocation::page>(size / allocation::page_bytes)}).address;
  }

  bool release(std::uint64_t address, bool on_host, bool range = false) {
    const auto found = all_.find(address);
    if (found == all_.end() || found->second.on_host != on_host || found->second.pages.empty() == range) return false;
    refund(range ? 0 : found->second.size);
    all_.erase(found);
    return true;
  }

  bool charge(std::size_t size) {
    if (size > capacity() - used_) return false;
    used_ += size;
    return true;
  }
  void refund(std::size_t size) { used_ -= size; }

  allocation* around(std::uint64_t address) {
    auto found = all_.upper_bound(address);
    return found == all_.begin() ? nullptr : &(--found)->second;
  }

  /// The allocation that holds all of these bytes.
  allocation* find(std::uint64_t address, std::size_t size) {
    allocation* found = around(address);
    return found != nullptr && found->holds(address, size) ? found : nullptr;
  }

  static bool is_device_address(const void* pointer) {
    return reinterpret_cast<std::uint64_t>(pointer) >= first_address;
  }

  /// Notes a use of an address, and gives the bytes that crossed between L2 and memory for it.
  std::size_t touch(allocation& used, std::uint64_t address) {
    if (used.on_host || persists(address)) return 0;
    std::uint64_t& at = used.touched_at.get()[(address - used.address) / allocation::line_bytes];
    const std::size_t fetched = at != 0 && traffic_ - at < l2_bytes ? 0 : allocation::line_bytes;
    at = traffic_ += fetched;
    const std::size_t written_back = std::min(fetched, dirty_bytes_);
    dirty_bytes_ -= written_back;
    return fetched + written_back;
  }

  /// A memset or a copy leaves dirty lines in L2. Whoever needs their room next pays to write them back.
  void soil(std::size_t bytes) { dirty_bytes_ = std::min(dirty_bytes_ + bytes, l2_bytes); }

  std::size_t set_aside_bytes = 0;           // of L2, for persisting lines
  cudaAccessPolicyWindow window = {};        // of the kernel that runs
  std::set<std::uint64_t> persisting_lines;  // no other traffic evicts them

  std::size_t free_bytes() const { return capacity() - used_; }

 private:
  static constexpr std::uint64_t first_address = std::uint64_t{1} << 57U;

  /// Whether its line is a persisting one already. Within the window it becomes one, while there is room.
  bool persists(std::uint64_t address) {
    if (set_aside_bytes == 0) return false;
    const std::uint64_t line = address / allocation::line_bytes;
    if (persisting_lines.contains(line)) return true;
    const bool in_window = address - reinterpret_cast<std::uint64_t>(window.base_ptr) < window.num_bytes;
    if (in_window && window.hitProp == cudaAccessPropertyPersisting &&
        persisting_lines.size() < set_aside_bytes / allocation::line_bytes)
      persisting_lines.insert(line);
    return false;
  }

  allocation& add(allocation made) {
    made.address = made.on_host ? reinterpret_cast<std::uint64_t>(made.bytes) : next_;
    next_ += (made.size / allocation::page_bytes + 2) * allocation::page_bytes;
    const std::uint64_t address = made.address;
    return all_.emplace(address, std::move(made)).first->second;
  }

  std::map<std::uint64_t, allocation> all_;
  std::uint64_t next_ = first_address;
  std::size_t used_ = 0;
  std::uint64_t traffic_ = 1;
  std::size_t dirty_bytes_ = 0;
};

}  // namespace stand_in
