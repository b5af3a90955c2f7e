// A pool as a memory resource of RMM, for RAPIDS. It needs RMM 25.10 or later.
#pragma once

#include "resource.cuh"

#include <rmm/error.hpp>
#if __has_include(<rmm/mr/device_memory_resource.hpp>)
#include <rmm/mr/device_memory_resource.hpp>
#define WARPTUNE_RMM_HAS_BASE_CLASS
#elif __has_include(<rmm/mr/device/device_memory_resource.hpp>)
#include <rmm/mr/device/device_memory_resource.hpp>
#define WARPTUNE_RMM_HAS_BASE_CLASS
#endif

namespace warptune::memory {

namespace detail {

/// RAPIDS spills and retries only on RMM's own exception.
template <class Allocate>
void* with_rmm_errors(Allocate allocate) {
  try {
    return allocate();
  } catch (const out_of_memory& failure) {
    throw rmm::out_of_memory(failure.what());
  }
}

}  // namespace detail

#ifdef WARPTUNE_RMM_HAS_BASE_CLASS

/// A reference to a pool of device memory, which has to outlive it.
class rmm_resource final : public rmm::mr::device_memory_resource {
 public:
  explicit rmm_resource(pool& from) : inner_(from) {}

 private:
  void* do_allocate(std::size_t bytes, rmm::cuda_stream_view stream) override {
    return detail::with_rmm_errors([&] { return inner_.allocate(cuda::stream_ref(stream.value()), bytes); });
  }
  void do_deallocate(void* block, std::size_t bytes, rmm::cuda_stream_view stream) noexcept override {
    inner_.deallocate(cuda::stream_ref(stream.value()), block, bytes);
  }
  bool do_is_equal(const rmm::mr::device_memory_resource& other) const noexcept override {
    const auto* same = dynamic_cast<const rmm_resource*>(&other);
    return same != nullptr && same->inner_ == inner_;
  }

  device_resource inner_;
};

#else

/// From 26.06 on, RMM takes any `cuda::mr` resource.
class rmm_resource final : public device_resource {
 public:
  explicit rmm_resource(pool& from) : device_resource(from) {}

  void* allocate(cuda::stream_ref stream, std::size_t bytes, std::size_t alignment = pool::least_alignment) {
    return detail::with_rmm_errors([&] { return device_resource::allocate(stream, bytes, alignment); });
  }
  void* allocate_sync(std::size_t bytes, std::size_t alignment = pool::least_alignment) {
    return detail::with_rmm_errors([&] { return device_resource::allocate_sync(bytes, alignment); });
  }
};

#endif
#undef WARPTUNE_RMM_HAS_BASE_CLASS

}  // namespace warptune::memory
