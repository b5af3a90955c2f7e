// A pool behind the reference through which RAPIDS allocates.
#include <warptune/memory/rmm.cuh>

#include <rmm/resource_ref.hpp>

int main() {
  warptune::memory::device_pool pool("budget 8MB");
  warptune::memory::rmm_resource resource(pool);

  rmm::device_async_resource_ref erased = resource;
  const cuda::stream_ref stream{cudaStreamLegacy};
#if CCCL_VERSION < 3001000
  const auto allocate = [&](std::size_t bytes) { return erased.allocate_async(bytes, 256, stream); };
  const auto free = [&](void* block, std::size_t bytes) { erased.deallocate_async(block, bytes, 256, stream); };
#else
  const auto allocate = [&](std::size_t bytes) { return erased.allocate(stream, bytes, 256); };
  const auto free = [&](void* block, std::size_t bytes) { erased.deallocate(stream, block, bytes, 256); };
#endif
  void* block = allocate(1024);
  if (!pool.owns(block) || pool.stats().live_bytes != 1024) return 1;
  free(block, 1024);
  if (pool.stats().live_bytes != 0) return 2;

  warptune::memory::device_pool other;
  const warptune::memory::rmm_resource same(pool);
  const warptune::memory::rmm_resource different(other);
  if (!(resource == same) || resource == different) return 3;
  try {
    allocate(std::size_t{1} << 30U);
    return 4;
  } catch (const rmm::out_of_memory& failure) {
    return std::string_view(failure.what()).find("the budget is 8.00 MiB") != std::string_view::npos ? 0 : 5;
  }
}
