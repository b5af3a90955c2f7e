// PyTorch's allocators of several devices, on the stand-in. Of its three devices, only the first two are peers.
#include <cstdlib>

#include "../../src/torch/cuda/imported_block.hpp"
#include "strict_device.hpp"

namespace torch_tests {

struct three_devices {
  three_devices() {
    ::setenv("WARPTUNE_STAND_IN", "86;86;90", 1);
    REQUIRE(cudaSetDevice(0) == cudaSuccess);
  }

  const pytorch::active_block* try_allocate(int device, std::size_t bytes) {
    return all[device].locked([&](pytorch::device_allocator& own) { return own.allocate({.bytes = bytes}); });
  }
  void* allocate(int device, std::size_t bytes) { return try_allocate(device, bytes)->place.start; }

  bool free(void* start) const {
    return all.with_block(start, [](auto&, pytorch::device_allocator& own, pytorch::active_block& block) {
      own.blocks.free(block, nullptr);
    });
  }

  static void fill(void* start, int value, cudaStream_t stream = nullptr) {
    REQUIRE(cudaMemsetAsync(start, value, 1, stream) == cudaSuccess);
  }

  static int read(const void* start) {
    unsigned char seen = 0;
    REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
    REQUIRE(cudaMemcpy(&seen, start, 1, cudaMemcpyDeviceToHost) == cudaSuccess);
    return seen;
  }

  pytorch::cuda_devices all{{}};
};

TEST_CASE_METHOD(three_devices, "a tensor is copied to a device that is no peer, where CUDA refuses a plain copy") {
  const int other = GENERATE(1, 2);
  pytorch::device_copy copy{.target = allocate(other, 1), .target_device = other, .source = allocate(0, 1), .bytes = 1};
  fill(const_cast<void*>(copy.source), 7);
  CHECK(cudaMemcpyAsync(copy.target, copy.source, 1, cudaMemcpyDeviceToDevice) == cudaErrorInvalidValue);
  cudaGetLastError();
  if (other == 1) {
    all.enable_peer_access(0, 1);
    all.enable_peer_access(0, 1);
    copy.has_peer_access = true;
  } else {
    CHECK_THROWS_WITH(all.enable_peer_access(0, 2), "CUDA device 0 cannot reach the memory of device 2");
  }
  CHECK(pytorch::copy_async(copy, nullptr) == cudaSuccess);
  CHECK(read(copy.target) == 7);
}

TEST_CASE_METHOD(three_devices,
                 "record_stream keeps a block from its next owner while another device's stream reads it") {
  const bool is_recorded = GENERATE(true, false);
  void* result = allocate(1, 1);
  void* block = allocate(0, 1);
  fill(block, 1);
  REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
  REQUIRE(cudaSetDevice(1) == cudaSuccess);
  cudaStream_t reader = nullptr;
  REQUIRE(cudaStreamCreateWithFlags(&reader, cudaStreamNonBlocking) == cudaSuccess);
  REQUIRE(pytorch::copy_async({.target = result, .target_device = 1, .source = block, .bytes = 1}, reader) ==
          cudaSuccess);
  const pytorch::stream_use use = all[1].use_of(reader);
  if (is_recorded)
    all.with_block(block, [&](auto&, pytorch::device_allocator& own, pytorch::active_block& found) {
      own.blocks.note_use(found, use);
    });
  CHECK(free(block));
  CHECK_FALSE(free(block));
  REQUIRE(cudaSetDevice(0) == cudaSuccess);
  fill(allocate(0, 1), 2);
  REQUIRE(cudaStreamSynchronize(nullptr) == cudaSuccess);
  CHECK(read(result) == (is_recorded ? 1 : 2));
}

TEST_CASE_METHOD(three_devices, "a memory fraction applies to one device, and may change at any time") {
  void* kept = allocate(1, 100 * mib);
  all[1].set_memory_fraction(1.0 / 32);
  CHECK(try_allocate(1, 100 * mib) == nullptr);
  CHECK(try_allocate(0, 200 * mib) != nullptr);
  all[1].set_memory_fraction(1);
  CHECK(try_allocate(1, 100 * mib) != nullptr);
  CHECK(free(kept));
  CHECK(all.find(2) == nullptr);
  CHECK_THROWS_WITH(all[3], "there is no CUDA device 3");
}

TEST_CASE_METHOD(three_devices, "a handle maps a block's own memory until the block is freed, stitched or not") {
  std::array<void*, 4> holes{};
  for (void*& each : holes) each = allocate(0, 32 * mib + 512);
  free(holes[0]);
  free(holes[2]);
  const std::size_t bytes = GENERATE(as<std::size_t>{}, 1000, 48 * mib);
  const pytorch::active_block& block = *try_allocate(0, bytes);
  void* const start = block.place.start;
  CHECK(all[0].locked([](auto& own) { return own.pool_stats().stitched_allocations; }) == (bytes > mib ? 1 : 0));

  const pytorch::block_exporter exporter(all);
  const auto handle = pytorch::block_handle::from_text(exporter.handle_of(block).text());
  REQUIRE(handle);
  const pytorch::block_handle valid = handle.value_or(pytorch::block_handle{});
  {
    const pytorch::imported_block received(valid);
    for (const std::size_t offset : {std::size_t{0}, bytes - 1}) {
      fill(static_cast<char*>(received.start()) + offset, 5);
      CHECK(read(static_cast<char*>(start) + offset) == 5);
    }
    fill(received.start(), 6);
  }
  CHECK(read(start) == 6);

  pytorch::block_handle guessed = valid;
  guessed.secret = {};
  const char* const refusal =
      "a CUDA tensor cannot be received: the process that sent it has freed it, or is another user's";
  CHECK_THROWS_WITH(pytorch::imported_block(guessed), refusal);
  free(start);
  CHECK(allocate(0, bytes) == start);
  CHECK_THROWS_WITH(pytorch::imported_block(valid), refusal);
  guessed.socket = {};
  CHECK_THROWS_WITH(
      pytorch::imported_block(guessed),
      "a CUDA tensor cannot be received: the process that sent it has ended, or is in another network namespace");
  CHECK_FALSE(pytorch::block_handle::from_text(std::string(64, '\1')));
}

TEST_CASE_METHOD(three_devices, "threads allocate and free on all devices while the trace comes and goes") {
  std::atomic<std::size_t> events = 0;
  std::atomic<int> lost = 0;
  all.set_trace_sink([&](int, const pytorch::trace_event&) { ++events; });
  {
    std::vector<std::jthread> threads;
    threads.reserve(3);
    for (unsigned seed = 0; seed < 3; ++seed) {
      threads.emplace_back([&, seed] {
        std::mt19937 random(seed);
        for (int step = 0; step < 300; ++step) {
          const auto device = static_cast<int>(random() % 3);
          if (!free(allocate(device, 1 + random() % (4 * mib)))) ++lost;
          if (step == 200) all.set_trace_sink(nullptr);
        }
      });
    }
  }
  CHECK(lost == 0);
  CHECK(events >= 600);
  all.for_each([](pytorch::cuda_device& each) {
    CHECK(each.locked([](auto& own) { return own.counters.active_blocks.all.current; }) == 0);
  });
}

TEST_CASE_METHOD(three_devices, "a recording that cannot be written says why") {
  CHECK_THROWS_WITH(all[0].record("/no/such/folder/trace.csv"),
                    "cannot write /no/such/folder/trace.csv: No such file or directory");
  all[0].record("/dev/full");
  allocate(0, 1);
  CHECK_THROWS_WITH(all[0].record(nullptr), "/dev/full is incomplete: writing it failed");
}

}  // namespace torch_tests
