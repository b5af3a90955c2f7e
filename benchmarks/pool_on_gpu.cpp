// Times the pool beside cudaMalloc and cudaMallocAsync on the runtime that it finds, in microseconds for each
// operation.

#include <dlfcn.h>
#include <chrono>
#include <functional>
#include <random>
#include <warptune/memory/cuda.cuh>

namespace {

namespace memory = warptune::memory;
using memory::detail::require;

struct allocator {
  const char* name;
  std::function<void*(std::size_t)> allocate;
  std::function<void(void*)> free;
};

/// Replaces random ones of 64 blocks of up to 8 MiB.
double pass(const allocator& tested, cudaStream_t stream, int replacements) {
  std::mt19937 random(1);
  std::array<void*, 64> blocks{};
  const auto size = [&] { return 1 + random() % (std::size_t{256} << (random() % 16)); };
  const auto start = std::chrono::steady_clock::now();
  for (void*& each : blocks) each = tested.allocate(size());
  for (int i = 0; i < replacements; ++i) {
    void*& each = blocks[random() % blocks.size()];
    tested.free(each);
    each = tested.allocate(size());
  }
  for (void* each : blocks) tested.free(each);
  require(cudaStreamSynchronize(stream), "cudaStreamSynchronize");
  const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
  return time.count() / (2 * (replacements + 64));
}

/// Growing by 1 GiB, and then putting a block together from two holes: the first time, and with the kept addresses.
void time_mapping(cudaStream_t stream) {
  constexpr std::size_t quarter = std::size_t{256} << 20U;
  memory::device_pool pool;
  const auto timed = [&](const char* what, std::size_t bytes) {
    const auto start = std::chrono::steady_clock::now();
    void* block = pool.allocate(bytes, stream);
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    std::printf("%-28s %9.3f ms\n", what, time.count());
    pool.deallocate(block, stream);
  };
  timed("growing by 1 GiB", 4 * quarter);
  std::array<void*, 4> quarters{};
  for (void*& each : quarters) each = pool.allocate(quarter, stream);
  pool.deallocate(quarters[0], stream);
  pool.deallocate(quarters[2], stream);
  timed("stitching 512 MiB", 2 * quarter);
  timed("stitching it again", 2 * quarter);
}

}  // namespace

int main() try {
  cudaStream_t stream = nullptr;
  require(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cudaStreamCreate");
  cudaMemPool_t builtin = nullptr;
  std::uint64_t keep_everything = UINT64_MAX;
  require(cudaDeviceGetDefaultMemPool(&builtin, 0), "cudaDeviceGetDefaultMemPool");
  require(cudaMemPoolSetAttribute(builtin, cudaMemPoolAttrReleaseThreshold, &keep_everything),
          "cudaMemPoolSetAttribute");
  memory::device_pool pool;
  memory::device_pool other_pool;
  memory::registered_stream fast(other_pool, stream);
  void* made = nullptr;
  const allocator all[] = {{"warptune", [&](std::size_t bytes) { return pool.allocate(bytes, stream); },
                            [&](void* block) { pool.deallocate(block, stream); }},
                           {"registered", [&](std::size_t bytes) { return fast.allocate(bytes); },
                            [&](void* block) { fast.deallocate(block); }},
                           {"cudaMallocAsync",
                            [&](std::size_t bytes) {
                              require(cudaMallocAsync(&made, bytes, stream), "cudaMallocAsync");
                              return made;
                            },
                            [&](void* block) { cudaFreeAsync(block, stream); }},
                           {"cudaMalloc",
                            [&](std::size_t bytes) {
                              require(cudaMalloc(&made, bytes), "cudaMalloc");
                              return made;
                            },
                            cudaFree}};

  const bool simulated = ::dlsym(RTLD_DEFAULT, "warptune_simulated_runtime") != nullptr;
  if (simulated) std::puts("This is the CUDA stand-in, so these times say nothing of a GPU.");
  std::array<std::array<double, 6>, std::size(all)> times{};
  for (std::size_t turn = 0; turn < 6 * times.size(); ++turn)
    times[turn % times.size()][turn / times.size()] = pass(all[turn % times.size()], stream, simulated ? 10 : 5000);
  for (std::size_t i = 0; i < times.size(); ++i) {
    std::sort(times[i].begin() + 1, times[i].end());
    std::printf("%-16s %9.3f us in the first pass, %9.3f us once warm: %.2f times warptune's\n", all[i].name,
                times[i][0], times[i][3], times[i][3] / times[0][3]);
  }
  time_mapping(stream);
} catch (const std::exception& failure) {
  std::fprintf(stderr, "pool_on_gpu: %s\n", failure.what());
  return 3;
}
