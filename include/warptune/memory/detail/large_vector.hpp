// A vector that asks for huge pages once it is large, since misses of the TLB would slow a pool with many blocks.
#pragma once

#include <sys/mman.h>
#include <new>
#include <vector>

namespace warptune::memory::detail {

template <class T>
struct huge_page_allocator {
  using value_type = T;

  huge_page_allocator() = default;
  template <class Other>
  explicit huge_page_allocator(const huge_page_allocator<Other>& /*other*/) {}

  T* allocate(std::size_t count) {
    void* start = ::operator new(count * sizeof(T), alignment_for(count));
    if (count * sizeof(T) >= huge_page_bytes) ::madvise(start, count * sizeof(T), MADV_HUGEPAGE);
    return static_cast<T*>(start);
  }

  void deallocate(T* start, std::size_t count) { ::operator delete(start, alignment_for(count)); }
  bool operator==(const huge_page_allocator&) const = default;

 private:
  static constexpr std::size_t huge_page_bytes = std::size_t{2} << 20U;

  static std::align_val_t alignment_for(std::size_t count) {
    return std::align_val_t{count * sizeof(T) >= huge_page_bytes ? huge_page_bytes : 64};
  }
};

template <class T>
using large_vector = std::vector<T, huge_page_allocator<T>>;

}  // namespace warptune::memory::detail
