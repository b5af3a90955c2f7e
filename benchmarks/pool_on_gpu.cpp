// Times the pool beside RMM's, cudaMalloc and cudaMallocAsync on the runtime that it finds, in microseconds for each
// operation. Then it times the calls about streams that a warm pool makes.

#include <dlfcn.h>
#include <chrono>
#include <functional>
#include <random>
#include <warptune/memory/cuda.cuh>

#ifdef WITH_RMM
#include <rmm/mr/device/cuda_memory_resource.hpp>
#include <rmm/mr/device/pool_memory_resource.hpp>
#endif

namespace {

namespace memory = warptune::memory;
using memory::detail::require;

struct allocator {
  const char* name;
  std::function<void*(std::size_t)> allocate;
  std::function<void(void*, std::size_t)> free;
};

/// Replaces random ones of 64 blocks of up to 8 MiB.
double pass(const allocator& tested, cudaStream_t stream, int replacements) {
  std::mt19937 random(1);
  std::array<std::pair<void*, std::size_t>, 64> blocks{};
  const auto allocate = [&] {
    const std::size_t most_bytes = std::size_t{256} << (random() % 16);
    const std::size_t bytes = 1 + random() % most_bytes;
    return std::pair(tested.allocate(bytes), bytes);
  };
  const auto start = std::chrono::steady_clock::now();
  for (auto& each : blocks) each = allocate();
  for (int i = 0; i < replacements; ++i) {
    auto& each = blocks[random() % blocks.size()];
    tested.free(each.first, each.second);
    each = allocate();
  }
  for (const auto& [block, bytes] : blocks) tested.free(block, bytes);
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

template <class Call>
void time_call(const char* name, int count, Call call) {
  std::array<double, 9> times{};
  for (double& each : times) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < count; ++i) call();
    each = std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count() / count;
  }
  std::ranges::sort(times);
  std::printf("%-28s %9.0f ns\n", name, times[times.size() / 2]);
}

/// Each call through the runtime, and straight to the driver.
void time_stream_calls(cudaStream_t stream) {
  using memory::detail::driver_function;
  constexpr int count = 20'000;
  cudaEvent_t event = nullptr;
  require(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "cudaEventCreate");
  int device = 0;
  unsigned long long id = 0;
  cudaStreamCaptureStatus status{};
  CUstreamCaptureStatus driver_status{};
  auto* const is_capturing = driver_function<decltype(cuStreamIsCapturing)>("cuStreamIsCapturing");
  auto* const get_id = driver_function<decltype(cuStreamGetId)>("cuStreamGetId");
  auto* const record = driver_function<decltype(cuEventRecord)>("cuEventRecord");
  time_call("cudaGetDevice", count, [&] { cudaGetDevice(&device); });
  time_call("cudaStreamIsCapturing", count, [&] { cudaStreamIsCapturing(stream, &status); });
  time_call("cuStreamIsCapturing", count, [&] { is_capturing(stream, &driver_status); });
  time_call("cudaStreamGetId", count, [&] { cudaStreamGetId(stream, &id); });
  time_call("cuStreamGetId", count, [&] { get_id(stream, &id); });
  time_call("cudaEventRecord", count, [&] { cudaEventRecord(event, stream); });
  time_call("cuEventRecord", count, [&] { record(event, stream); });
  cudaEventDestroy(event);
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
#ifdef WITH_RMM
  rmm::mr::cuda_memory_resource rmm_upstream;
  rmm::mr::pool_memory_resource<rmm::mr::cuda_memory_resource> rmm_pool(&rmm_upstream, 0);
#endif
  const allocator all[] = {
      {"warptune", [&](std::size_t bytes) { return pool.allocate(bytes, stream); },
       [&](void* block, std::size_t) { pool.deallocate(block, stream); }},
      {"registered", [&](std::size_t bytes) { return fast.allocate(bytes); },
       [&](void* block, std::size_t) { fast.deallocate(block); }},
#ifdef WITH_RMM
      {"RMM", [&](std::size_t bytes) { return rmm_pool.allocate(bytes, rmm::cuda_stream_view(stream)); },
       [&](void* block, std::size_t bytes) { rmm_pool.deallocate(block, bytes, rmm::cuda_stream_view(stream)); }},
#endif
      {"cudaMallocAsync",
       [&](std::size_t bytes) {
         require(cudaMallocAsync(&made, bytes, stream), "cudaMallocAsync");
         return made;
       },
       [&](void* block, std::size_t) { cudaFreeAsync(block, stream); }},
      {"cudaMalloc",
       [&](std::size_t bytes) {
         require(cudaMalloc(&made, bytes), "cudaMalloc");
         return made;
       },
       [](void* block, std::size_t) { cudaFree(block); }}};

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
  if (!simulated) time_stream_calls(stream);
} catch (const std::exception& failure) {
  std::fprintf(stderr, "pool_on_gpu: %s\n", failure.what());
  return 3;
}
