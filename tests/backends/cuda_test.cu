#include <thread>

#include <warptune/detail/backends/cuda/kernels.hpp>
#include <warptune/launch.cuh>

#include "../memory/cuda_streams.cuh"
#include "contract.hpp"

using namespace warptune::detail;

namespace {

__global__ void __launch_bounds__(128) touch(float* data) {
  extern __shared__ float staged[];
  __shared__ float fixed[1024];
  staged[threadIdx.x] = fixed[threadIdx.x] = data[threadIdx.x + blockIdx.x * blockDim.x];
  __syncthreads();
  data[threadIdx.x + blockIdx.x * blockDim.x] = staged[threadIdx.x ^ 1U] + fixed[threadIdx.x ^ 2U];
}

const auto touch_entry = reinterpret_cast<entry_point>(&touch);

double least_time(backend& device, timed_work& work) {
  work.run();
  double least = device.time_ms(work);
  for (int i = 0; i < 4; ++i) least = std::min(least, device.time_ms(work));
  return least;
}

/// One warp's launch on the timed stream, which uses the one line of L2 at `memory`.
timed_work touching(backend& device, std::byte* memory) {
  timed_work work;
  work.run = [stream = static_cast<cudaStream_t>(device.stream()), memory] {
    touch<<<1, 32, 128, stream>>>(reinterpret_cast<float*>(memory));
  };
  return work;
}

/// The stand-in's clocks are low for as long as this lives, or until its kernels have run for `ns`.
struct idle_clocks {
  explicit idle_clocks(std::uint64_t ns) { go_idle(ns); }
  idle_clocks(const idle_clocks&) = delete;
  idle_clocks& operator=(const idle_clocks&) = delete;
  ~idle_clocks() { go_idle(0); }

  void (*go_idle)(std::uint64_t) = stand_in_function<void(std::uint64_t)>("warptune_go_idle");
};

}  // namespace

TEST_CASE("the CUDA backend meets the backend contract") {
  const auto opened = open_cuda_backend(0);
  backend& device = *opened;
  contract::check(device);
}

TEST_CASE("a kernel with over 48 KiB of shared memory is opted in before its occupancy is read") {
  const auto opened = open_cuda_backend(0);
  backend& device = *opened;
  footprint uses;
  // 46 KiB passes the limit only together with the kernel's 4 KiB of static memory.
  const std::int64_t bytes = GENERATE(46, 56) * 1024;
  CHECK(device.prepare(touch_entry, {1, 128, bytes}, uses).empty());
  CHECK(uses.occupancy_percent > 0);
  CHECK(uses.static_shared_bytes == 4096);
  CHECK(uses.registers > 0);
  const auto memory = device.allocate(512);
  CHECK(warptune::launch(touch, warptune::shape{1, 128, bytes}, nullptr, reinterpret_cast<float*>(memory.get())) ==
        cudaSuccess);
  CHECK_NOTHROW(device.finish());
}

TEST_CASE("a config that cannot launch is pruned with each need beside its limit") {
  const auto opened = open_cuda_backend(0);
  backend& device = *opened;
  footprint uses;
  CHECK_THAT(device.prepare(touch_entry, {{1, 70'000}, {64, 32}, 1 << 20}, uses),
             mentions("needs 2048 threads per block, and the limit is 1024") &&
                 mentions("needs 70000 blocks along y") && mentions("needs 1052672 bytes of shared memory"));
  CHECK_THAT(device.prepare(touch_entry, {1, 256, 0}, uses), mentions("the limit is 128 for this kernel"));
  CHECK_THAT(device.prepare(touch_entry, {0, 32, 0}, uses), mentions("its grid is empty"));
}

TEST_CASE("a candidate that waits for the device is timed without the gate, and does not hang") {
  const auto opened = open_cuda_backend(0);
  backend& device = *opened;
  timed_work work;
  work.run = [&] { cudaStreamSynchronize(static_cast<cudaStream_t>(device.stream())); };
  CHECK(device.time_ms(work) < 15);
  CHECK(work.ungated);
}

// The tests below read the stand-in's modelled clock, on which a launch takes the host 4.3 us.
TEST_CASE("the time of a short kernel leaves out the host's cost of launching it", "[model]") {
  const auto opened = open_cuda_backend(0);
  backend& device = *opened;
  const auto memory = device.allocate(512);
  timed_work work = touching(device, memory.get());
  work.launches = GENERATE(1, 16);
  const double gated = least_time(device, work);
  CHECK_FALSE(work.ungated);
  work.ungated = true;
  CHECK(gated < 0.002);
  CHECK(least_time(device, work) > 0.0043);
}

TEST_CASE("a cold run finds nothing in L2, and its flush and restore are not timed", "[model]") {
  const auto opened = open_cuda_backend(0);
  backend& device = *opened;
  const auto memory = device.allocate(1 << 16);
  timed_work work = touching(device, memory.get());
  work.launches = 4;
  const double warm = least_time(device, work);
  work.restore = [&] { device.set(memory.get(), 0, 1 << 16); };
  CHECK(least_time(device, work) == Approx(warm));
  work.cache = cache_mode::cold;
  CHECK(least_time(device, work) - warm == Approx(5e-6).epsilon(0.01));  // the one line that it touches

  // After a flush by writing, it would also have to write a dirty line back.
  const auto larger_than_l2 = device.allocate(1 << 20);
  work.restore = [&] { device.set(larger_than_l2.get(), 0, 1 << 20); };
  work.cache = cache_mode::warm;
  CHECK(least_time(device, work) - warm == Approx(1e-5).epsilon(0.01));
}

TEST_CASE("events alone miss a kernel on another stream, as on an H100, and the overrun shows it", "[model]") {
  const auto opened = open_cuda_backend(0);
  backend& device = *opened;
  cudaStream_t other = nullptr;
  REQUIRE(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking) == cudaSuccess);
  const auto memory = device.allocate(1 << 24);
  timed_work work;
  work.run = [&] { cudaMemsetAsync(memory.get(), 0, 1 << 24, other); };
  CHECK(least_time(device, work) == Approx(0.0013));
  device.finish();
  CHECK(device.suspects_untimed_work(work));
  work.whole_device = true;
  CHECK(least_time(device, work) > 0.169);
}

TEST_CASE("the host's reading of many events is not taken for untimed work", "[model]") {
  const auto opened = open_cuda_backend(0);
  backend& device = *opened;
  const auto memory = device.allocate(512);
  timed_work work = touching(device, memory.get());
  work.launches = 32;
  work.restore = [&] { device.set(memory.get(), 0, 512); };
  work.run();
  CHECK_FALSE(device.suspects_untimed_work(work));
}

TEST_CASE("a launch on the timed stream is timed from any thread", "[model]") {
  const auto opened = GENERATE(false, true) ? open_cuda_backend<default_stream::per_thread>(0) : open_cuda_backend(0);
  backend& device = *opened;
  const auto memory = device.allocate(512);
  timed_work here = touching(device, memory.get());
  here.launches = 8;
  timed_work there = here;
  there.run = [&] { std::thread(here.run).join(); };
  CHECK(least_time(device, there) == Approx(least_time(device, here)));
}

TEST_CASE("a sample at idle clocks is taken again", "[model]") {
  const auto opened = open_cuda_backend(0);
  backend& device = *opened;
  const auto memory = device.allocate(512);
  timed_work work = touching(device, memory.get());
  const double working = least_time(device, work);
  const idle_clocks idle(50'000);
  CHECK(device.time_ms(work) == Approx(working));
}

TEST_CASE("clocks that are locked low are waited for only once", "[model]") {
  const auto opened = open_cuda_backend(0);
  backend& device = *opened;
  const auto memory = device.allocate(512);
  timed_work touch_once = touching(device, memory.get());
  const double working = least_time(device, touch_once);
  int runs = 0;
  timed_work work;
  work.run = [&] {
    ++runs;
    touch_once.run();
  };
  const idle_clocks locked(UINT64_MAX);
  CHECK(device.time_ms(work) > 1.05 * working);
  CHECK(runs >= 3);
  runs = 0;
  device.time_ms(work);
  CHECK(runs == 1);
}

TEST_CASE("persisting lines of L2 outlive neither a cold run's flush nor their candidate", "[model]") {
  const auto opened = open_cuda_backend(0);
  backend& device = *opened;
  const auto memory = device.allocate(512);
  timed_work work = touching(device, memory.get());
  work.launches = 4;
  work.cache = cache_mode::cold;
  const double cold = least_time(device, work);
  const auto larger_than_l2 = device.allocate(1 << 20);
  timed_work evicted = touching(device, memory.get());
  evicted.restore = [&] { device.set(larger_than_l2.get(), 0, 1 << 20); };
  const double missing = least_time(device, evicted);

  cudaStreamAttrValue window{};
  window.accessPolicyWindow = {memory.get(), 512, 1, cudaAccessPropertyPersisting, cudaAccessPropertyStreaming};
  REQUIRE(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, 4096) == cudaSuccess);
  REQUIRE(cudaStreamSetAttribute(static_cast<cudaStream_t>(device.stream()), cudaStreamAttributeAccessPolicyWindow,
                                 &window) == cudaSuccess);
  CHECK(least_time(device, evicted) < missing);
  CHECK(least_time(device, work) == Approx(cold));
  program next;
  next.function = touch_entry;
  device.load(next, {});
  CHECK(least_time(device, evicted) == Approx(missing));
  CHECK(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, 0) == cudaSuccess);
}

TEST_CASE("the default pool keeps its memory between samples", "[model]") {
  const auto opened = open_cuda_backend(0);
  backend& device = *opened;
  auto* const stream = static_cast<cudaStream_t>(device.stream());
  timed_work work;
  work.ungated = true;
  work.run = [&] {
    void* scratch = nullptr;
    cudaMallocAsync(&scratch, 512, stream);
    cudaFreeAsync(scratch, stream);
  };
  constexpr double mapping_ms = 0.041;
  CHECK(least_time(device, work) < mapping_ms);
  CHECK_FALSE(device.suspects_untimed_work(work));

  cudaMemPool_t pool = nullptr;
  std::uint64_t nothing = 0;
  REQUIRE(cudaDeviceGetDefaultMemPool(&pool, 0) == cudaSuccess);
  REQUIRE(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &nothing) == cudaSuccess);
  CHECK(least_time(device, work) > mapping_ms);
}
