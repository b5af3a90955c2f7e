// The pool on CUDA's upstreams and streams, and under CCCL.
#include <thrust/device_vector.h>

#include <warptune/memory/resource.cuh>
#include <warptune/memory/thrust.cuh>

#include "contract.hpp"
#include "cuda_streams.cuh"

namespace {

namespace memory = warptune::memory;
using pool_contract::mebibyte;

/// One stream still has to read a block when it frees it, and another then writes what it is given. The budget leaves
/// no other memory.
bool reader_keeps_its_data(memory::upstream from, bool reuse_handle) {
  memory::pool pool("2MB", std::move(from));
  const cudaStream_t reader = independent_stream();
  int* seen = nullptr;
  REQUIRE(cudaMallocHost(&seen, sizeof(int)) == cudaSuccess);
  void* block = pool.allocate(2 * mebibyte, reader);
  cudaMemsetAsync(block, 1, sizeof(int), reader);
  cudaStreamSynchronize(reader);
  dawdle<<<1, 1, 0, reader>>>();
  cudaMemcpyAsync(seen, block, sizeof(int), cudaMemcpyDefault, reader);
  pool.deallocate(block, reader);
  if (reuse_handle) cudaStreamDestroy(reader);

  const cudaStream_t writer = independent_stream();
  REQUIRE(pool.allocate(2 * mebibyte, writer) == block);
  cudaMemsetAsync(block, 2, sizeof(int), writer);
  REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
  return *seen == 0x01010101;
}

struct never_waits : memory::detail::malloc_source {
  void make_wait(cudaStream_t /*stream*/, cudaEvent_t /*event*/) override {}
};

struct trusts_handles : memory::detail::malloc_source {
  memory::detail::stream_identity identify(cudaStream_t stream) override {
    return {memory::detail::address_of(stream)};
  }
};

}  // namespace

TEST_CASE("pools on each upstream of CUDA keep the contract") {
  using maker = memory::upstream (*)();
  const maker make = GENERATE(
      as<maker>{}, memory::virtual_memory, memory::malloc_memory, memory::pinned_memory,
      +[] { return memory::stream_ordered_memory(4 * mebibyte); });
  pool_contract::check(
      make, [](void* block, std::size_t bytes, int value) { cudaMemsetAsync(block, value, bytes, nullptr); },
      [](void* block, std::size_t bytes, int value) {
        std::string seen(bytes, 'x');
        return cudaMemcpy(seen.data(), block, bytes, cudaMemcpyDefault) == cudaSuccess &&
               seen == std::string(bytes, static_cast<char>(value));
      });
}

TEST_CASE("another stream gets a block only behind an event, even under a destroyed stream's handle") {
  CHECK(reader_keeps_its_data(memory::virtual_memory(), GENERATE(false, true)));
}

TEST_CASE("the stand-in catches a pool that was broken to hand a block out early", "[model]") {
  CHECK_FALSE(reader_keeps_its_data(std::make_unique<never_waits>(), false));
  CHECK_FALSE(reader_keeps_its_data(std::make_unique<trusts_handles>(), true));
}

TEST_CASE("streams that share a tight budget never wait for the whole device", "[model]") {
  const auto synchronizations = stand_in_function<int()>("warptune_device_synchronizations");
  const int before = synchronizations();
  memory::device_pool pool("8MB");
  const std::array streams = {independent_stream(), independent_stream(), cudaStreamPerThread};
  for (std::size_t step = 0; step < 300; ++step) {
    memory::buffer<char> block(pool, (1 + step % 7) * mebibyte, streams[step % 3]);
    cudaMemsetAsync(block.data(), 0, 64, block.stream());
  }
  CHECK(pool.stats().stream_waits > 0);
  CHECK(pool.stats().host_waits == 0);
  pool.trim();  // unmapping under queued work would be a fault
  CHECK(synchronizations() == before);
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
}

TEST_CASE("a full device is out of memory, and leaves no error behind", "[model]") {
  memory::pool pool("", GENERATE(true, false) ? memory::virtual_memory() : memory::malloc_memory());
  CHECK_THROWS_AS(pool.allocate(5000 * mebibyte, nullptr), memory::out_of_memory);
  CHECK(cudaGetLastError() == cudaSuccess);
  CHECK(pool.allocate(mebibyte, nullptr) != nullptr);
}

TEST_CASE("a warm registered stream calls CUDA for nothing, unless it is the per-thread stream", "[model]") {
  const auto calls = stand_in_function<std::uint64_t()>("warptune_cuda_calls");
  const cudaStream_t stream = GENERATE(independent_stream(), cudaStreamLegacy, cudaStreamPerThread);
  memory::device_pool pool;
  memory::registered_stream fast(pool, stream);
  fast.deallocate(fast.allocate(mebibyte));
  const std::uint64_t before = calls();
  fast.deallocate(fast.allocate(1000));
  CHECK(calls() - before == (stream == cudaStreamPerThread ? 5 : 0));
}

TEST_CASE("the range's memory is capable of RDMA where the device allows that") {
  using memory::detail::driver_function;
  memory::device_pool pool;
  int allowed = 0;
  int capable = 0;
  driver_function<decltype(cuDeviceGetAttribute)>("cuDeviceGetAttribute")(
      &allowed, CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED, 0);
  REQUIRE(driver_function<decltype(cuPointerGetAttribute)>("cuPointerGetAttribute")(
              &capable, CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE,
              memory::detail::address_of(pool.allocate(1, nullptr))) == CUDA_SUCCESS);
  CHECK(capable == allowed);
}

TEST_CASE("a pool serves Thrust's vectors, and passes for a cuda::mr resource") {
  memory::device_pool pool("64MB");
  {
    const std::vector<int> values = {1, 2, 3};
    const thrust::device_vector<int, memory::thrust_allocator<int>> copied(values.begin(), values.end(),
                                                                           memory::thrust_allocator<int>(pool));
    CHECK(pool.stats().live_bytes == 12);
    CHECK(copied[2] == 3);
  }
  memory::device_resource resource(pool);
#if CCCL_VERSION < 3001000
  cuda::mr::async_resource_ref<cuda::mr::device_accessible> erased = resource;
  const cuda::stream_ref stream{cudaStreamPerThread};
  void* block = erased.allocate_async(100, stream);
  CHECK(pool.stats().live_bytes == 100);
  erased.deallocate_async(block, 100, stream);
#endif
  CHECK(pool.stats().live_bytes == 0);
  CHECK_THROWS_AS(memory::pinned_resource(pool), std::invalid_argument);
}
