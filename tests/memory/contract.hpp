// What every strategy has to do on every upstream.
#pragma once

#include <random>
#include <thread>
#include <warptune/memory/buffer.hpp>
#include "../support/catch.hpp"

namespace pool_contract {

namespace memory = warptune::memory;
using memory::detail::address_of;

inline constexpr std::size_t mebibyte = std::size_t{1} << 20U;
inline const std::vector<std::string> strategies = {"best-fit", "buddy", "caching", "caching+best-fit",
                                                    "caching+buddy"};

/// `fill(block, bytes, value)` writes a block, and `holds(block, bytes, value)` says whether that is still there.
template <class Fill, class Holds>
void check(memory::upstream (*make)(), Fill fill, Holds holds) {
  const std::string strategy = GENERATE(from_range(strategies));
  CAPTURE(strategy);
  memory::pool pool(strategy + ", 32MB", make());

  SECTION("blocks are aligned, and keep what is written to them") {
    const std::vector<std::size_t> sizes = {1, 255, 256, 257, 70'000, mebibyte + 1, 3 * mebibyte, 9};
    std::vector<void*> blocks;
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      const std::size_t alignment = std::size_t{1} << (3 * i % 22);
      blocks.push_back(pool.allocate(sizes[i], nullptr, alignment));
      CHECK(address_of(blocks[i]) % std::max<std::size_t>(alignment, 256) == 0);
      fill(blocks[i], sizes[i], static_cast<int>(i));
    }
    pool.trim();
    for (std::size_t i = 0; i < sizes.size(); ++i) CHECK(holds(blocks[i], sizes[i], static_cast<int>(i)));
    CHECK(pool.stats().live_bytes == 70'779 + 4 * mebibyte);
  }

  SECTION("a freed block is used again at once on its stream, with no call to the upstream") {
    void* first = pool.allocate(5000, nullptr);
    pool.deallocate(first, nullptr);
    const std::uint64_t calls = pool.stats().upstream_calls;
    CHECK(pool.allocate(5000, nullptr) == first);
    CHECK(pool.stats().upstream_calls == calls);
    CHECK(pool.stats().host_waits + pool.stats().stream_waits == 0);
  }

  SECTION("past its budget the pool says why, and stays usable up to the last byte") {
    void* held = pool.allocate(20 * mebibyte, nullptr);
    CHECK_THROWS_WITH(pool.allocate(13 * mebibyte, nullptr), mentions("13.0 MiB (13631488 bytes): 20.0 MiB are live") &&
                                                                 mentions("largest free block") &&
                                                                 mentions("budget is 32.0 MiB"));
    CHECK_THROWS_AS(pool.allocate(SIZE_MAX, nullptr), std::bad_alloc);
    CHECK_THROWS_AS(memory::buffer<double>(pool, SIZE_MAX / 8 + 2, nullptr), std::bad_alloc);
    pool.deallocate(held, nullptr);
    held = pool.allocate_sync(32 * mebibyte);
    fill(held, 32 * mebibyte, 7);
    CHECK(holds(held, 32 * mebibyte, 7));
    CHECK(pool.stats().peak_reserved_bytes == 32 * mebibyte);
    CHECK(pool.stats().failed_allocations == 3);
  }

  SECTION("mistakes are caught, and change nothing") {
    CHECK(pool.allocate(0, nullptr) == nullptr);
    pool.deallocate(nullptr, nullptr);
    auto* block = static_cast<char*>(pool.allocate(1000, nullptr));
    CHECK_THROWS_AS(pool.deallocate(block + 256, nullptr), std::invalid_argument);
    CHECK_THROWS_AS(memory::pool("", make()).deallocate(block, nullptr), std::invalid_argument);
    CHECK_THROWS_AS(pool.allocate(8, nullptr, 48), std::invalid_argument);
    pool.deallocate(block, nullptr);
    CHECK_THROWS_WITH(pool.deallocate(block, nullptr), mentions("freed already"));
    CHECK(pool.stats().live_blocks == 0);
  }

  SECTION("reserved memory serves without the upstream, and trim gives it back") {
    pool.reserve(32 * mebibyte);
    const std::uint64_t calls = pool.stats().upstream_calls;
    {
      memory::buffer<float> small(pool, 100, nullptr);
      memory::buffer<float> large(pool, mebibyte, nullptr);
      small = std::move(large);
      CHECK(pool.stats().live_bytes == small.size_bytes());
    }
    CHECK(pool.stats().upstream_calls == calls);
    CHECK_THROWS_AS(pool.reserve(33 * mebibyte), memory::out_of_memory);
    pool.trim(8 * mebibyte);
    CHECK(pool.stats().reserved_bytes <= 8 * mebibyte);
    pool.trim();
    CHECK(pool.stats().reserved_bytes == 0);
  }

  SECTION("threads never get the same memory") {
    std::array<int, 3> spoiled{};
    const auto work = [&](unsigned thread) {
      std::mt19937 random(thread);
      for (int round = 0; round < 100; ++round) {
        memory::buffer<char> block(pool, 1 + random() % 20'000, nullptr);
        fill(block.data(), block.size(), static_cast<int>(thread));
        if (round % 32 == 0) pool.trim(pool.stats().live_bytes);
        spoiled[thread] += holds(block.data(), block.size(), static_cast<int>(thread)) ? 0 : 1;
      }
    };
    std::array threads = {std::thread(work, 0U), std::thread(work, 1U), std::thread(work, 2U)};
    for (std::thread& each : threads) each.join();
    CHECK(spoiled == std::array{0, 0, 0});
    CHECK(pool.stats().live_bytes == 0);
  }
}

}  // namespace pool_contract
