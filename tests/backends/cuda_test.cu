#include <warptune/detail/backends/cuda/kernels.hpp>
#include <warptune/launch.cuh>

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
  CHECK(work.waits_for_device);
}

// These two read the stand-in's modelled clock, on which an API call takes 5 us.
TEST_CASE("the time of a short kernel leaves out the host's cost of launching it", "[model]") {
  const auto opened = open_cuda_backend(0);
  backend& device = *opened;
  const auto memory = device.allocate(512);
  timed_work work;
  work.launches = GENERATE(1, 16);
  work.run = [&] {
    touch<<<1, 32, 128, static_cast<cudaStream_t>(device.stream())>>>(reinterpret_cast<float*>(memory.get()));
  };
  const double gated = least_time(device, work);
  CHECK_FALSE(work.waits_for_device);
  work.waits_for_device = true;
  CHECK(gated < 0.002);
  CHECK(least_time(device, work) > 0.005);
}

TEST_CASE("a cold run finds nothing in L2, and its flush and restore are not timed", "[model]") {
  const auto opened = open_cuda_backend(0);
  backend& device = *opened;
  const auto memory = device.allocate(1 << 16);
  timed_work work;
  work.launches = 4;
  work.run = [&] {
    touch<<<1, 32, 128, static_cast<cudaStream_t>(device.stream())>>>(reinterpret_cast<float*>(memory.get()));
  };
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
  CHECK(device.find_untimed_work(work).value().time_ms == Approx(0.169).epsilon(0.02));
  work.whole_device = true;
  CHECK(least_time(device, work) > 0.169);
}
