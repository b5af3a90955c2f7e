// Pools on the first of three modelled devices, of which only the second is its peer.
#include <dlfcn.h>

#include <warptune/memory/cuda.cuh>

int main() {
  namespace memory = warptune::memory;
  constexpr std::size_t page = std::size_t{2} << 20U;
  const auto reaches = reinterpret_cast<int (*)(int, int, const void*)>(::dlsym(RTLD_DEFAULT, "warptune_reaches"));
  for (const auto make : {memory::virtual_memory, memory::malloc_memory}) {
    memory::pool pool("", make());
    void* hole = pool.allocate(8 * page, nullptr);
    void* earlier = pool.allocate(page, nullptr);
    if (reaches(1, 0, earlier) != 0) return 1;
    pool.allow_peer(1);
    pool.allow_peer(1);
    pool.deallocate(hole, nullptr);
    void* later = pool.allocate(10 * page, nullptr);
    if (reaches(1, 0, earlier) == 0 || reaches(1, 0, later) == 0 || memory::detail::current_device() != 0) return 2;
    if (make == memory::virtual_memory && pool.stats().stitched_allocations != 1) return 3;
    for (const int stranger : {2, 3, -1}) {
      try {
        pool.allow_peer(stranger);
        return 4;
      } catch (const std::invalid_argument& refusal) {
        std::puts(refusal.what());
      }
    }
  }
}
