// Pools of plain host memory, and a pool as a `std::pmr` resource. It needs no CUDA.
#pragma once

#include <sys/mman.h>
#include <unistd.h>
#include <memory_resource>
#include "buffer.hpp"

namespace warptune::memory {

namespace detail {

class host_source : public source {
 public:
  traits describe() const override {
    const auto page = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
    return {.host_accessible = true,
            .page_bytes = std::max<std::size_t>(page, 65536),
            .capacity_bytes = page * static_cast<std::size_t>(::sysconf(_SC_PHYS_PAGES))};
  }

  void* allocate(std::size_t bytes) override {
    void* start = ::mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return start == MAP_FAILED ? nullptr : start;
  }
  void deallocate(void* start, std::size_t bytes) noexcept override { ::munmap(start, bytes); }
  bool map(extent pages, std::size_t /*piece_bytes*/) override {
    return ::mprotect(pointer_to(pages.start), pages.bytes(), PROT_READ | PROT_WRITE) == 0;
  }
  void unmap(extent pages) noexcept override {
    ::madvise(pointer_to(pages.start), pages.bytes(), MADV_DONTNEED);
    ::mprotect(pointer_to(pages.start), pages.bytes(), PROT_NONE);
  }
};

}  // namespace detail

/// One range of ordinary memory that grows and shrinks by pages of 64 KiB. Streams are ignored.
inline upstream host_memory() { return std::make_unique<detail::host_source>(); }

/// Serves `std::pmr` containers from a pool of host or pinned memory.
class pmr_resource : public std::pmr::memory_resource {
 public:
  explicit pmr_resource(pool& from) : pool_(&from) {
    if (!from.host_accessible())
      throw std::invalid_argument("a std::pmr resource needs a pool of host or pinned memory");
  }

 private:
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    return pool_->allocate_sync(std::max<std::size_t>(bytes, 1), alignment);
  }
  void do_deallocate(void* block, std::size_t /*bytes*/, std::size_t /*alignment*/) override {
    detail::free_or_warn([&] { pool_->deallocate_sync(block); });
  }
  bool do_is_equal(const std::pmr::memory_resource& other) const noexcept override {
    const auto* same = dynamic_cast<const pmr_resource*>(&other);
    return same != nullptr && same->pool_ == pool_;
  }

  pool* pool_;
};

}  // namespace warptune::memory
