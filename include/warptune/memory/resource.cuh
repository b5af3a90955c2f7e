// A pool as a `cuda::mr` resource.
#pragma once

#ifndef LIBCUDACXX_ENABLE_EXPERIMENTAL_MEMORY_RESOURCE
#define LIBCUDACXX_ENABLE_EXPERIMENTAL_MEMORY_RESOURCE  // CCCL 3.0 hides the header without it
#endif
#include <cuda/memory_resource>
#include <cuda/stream_ref>

#include "cuda.cuh"

namespace warptune::memory {

/// A reference to a pool, which says in its type who can reach the memory. CCCL 3.1 renamed the members, so it has
/// both sets.
template <bool HostAccessible>
class basic_resource {
 public:
  explicit basic_resource(pool& from) : pool_(&from) {
    if (!from.device_accessible() || (HostAccessible && !from.host_accessible())) {
      throw std::invalid_argument(HostAccessible ? "this resource needs a pool of pinned memory"
                                                 : "this resource needs a pool of device memory");
    }
  }

  void* allocate(cuda::stream_ref stream, std::size_t bytes, std::size_t alignment = pool::least_alignment) {
    return pool_->allocate(bytes, stream.get(), alignment);
  }
  void deallocate(cuda::stream_ref stream, void* block, std::size_t /*bytes*/, std::size_t /*alignment*/ = 0) noexcept {
    detail::free_or_warn([&] { pool_->deallocate(block, stream.get()); });
  }
  void* allocate_sync(std::size_t bytes, std::size_t alignment = pool::least_alignment) {
    return pool_->allocate_sync(bytes, alignment);
  }
  void deallocate_sync(void* block, std::size_t /*bytes*/, std::size_t /*alignment*/ = 0) noexcept {
    detail::free_or_warn([&] { pool_->deallocate_sync(block); });
  }

  void* allocate_async(std::size_t bytes, std::size_t alignment, cuda::stream_ref stream) {
    return allocate(stream, bytes, alignment);
  }
  void deallocate_async(void* block, std::size_t bytes, std::size_t /*alignment*/, cuda::stream_ref stream) noexcept {
    deallocate(stream, block, bytes);
  }
  void* allocate(std::size_t bytes, std::size_t alignment) { return allocate_sync(bytes, alignment); }
  void deallocate(void* block, std::size_t bytes, std::size_t /*alignment*/) noexcept { deallocate_sync(block, bytes); }

  bool operator==(const basic_resource&) const = default;

  friend constexpr void get_property(const basic_resource& /*resource*/,
                                     cuda::mr::device_accessible /*property*/) noexcept {}
  friend constexpr void get_property(
      const basic_resource& /*resource*/,
      std::conditional_t<HostAccessible, cuda::mr::host_accessible, basic_resource*> /*property*/) noexcept {}

 private:
  pool* pool_;
};

using device_resource = basic_resource<false>;
using pinned_resource = basic_resource<true>;

static_assert(cuda::mr::resource_with<device_resource, cuda::mr::device_accessible>);
static_assert(cuda::mr::resource_with<pinned_resource, cuda::mr::device_accessible, cuda::mr::host_accessible>);

}  // namespace warptune::memory
