// The pool without CUDA. It includes nothing else of warptune, and runs under each sanitizer.
#include <cstring>
#include <fstream>

#include <warptune/memory/buffer.hpp>
#include <warptune/memory/host.hpp>

#include "contract.hpp"
#include "strict_source.hpp"

using namespace pool_contract;

namespace {

struct strict_pool {
  strict_pool(const std::string& chosen, bool paged)
      : source(new strict_source(paged)), pool(chosen, memory::upstream(source)) {}

  ~strict_pool() { source->forget_live_blocks(); }

  struct held {
    void* block;
    std::size_t bytes;
  };

  held take(std::size_t bytes, std::size_t stream, std::size_t alignment = 256) {
    void* block = pool.allocate(bytes, strict_source::stream(stream), alignment);
    if (address_of(block) % alignment != 0) FAIL("a block is not aligned");
    bytes = memory::detail::round_up(bytes, 256);
    source->allocated(block, bytes, stream);
    return {block, bytes};
  }

  void give(held gone, std::size_t stream) {
    source->about_to_free(gone.block, gone.bytes, stream);
    pool.deallocate(gone.block, strict_source::stream(stream));
  }

  strict_source* source;
  memory::pool pool;
};

}  // namespace

TEST_CASE("pools of host memory keep the contract") {
  check(
      memory::host_memory, [](void* block, std::size_t bytes, int value) { std::memset(block, value, bytes); },
      [](void* block, std::size_t bytes, int value) {
        return std::string_view(static_cast<char*>(block), bytes) == std::string(bytes, static_cast<char>(value));
      });
}

TEST_CASE("a buffer is freed on the stream that set_stream names, so that stream reuses it without waiting") {
  const bool handed_over = GENERATE(true, false);
  strict_pool tested("best-fit, 2MB", true);
  tested.source->failing = false;
  {
    memory::buffer<char> items(tested.pool, strict_source::page, strict_source::stream(1));
    if (handed_over) items.set_stream(strict_source::stream(2));
    CHECK(items.stream() == strict_source::stream(handed_over ? 2 : 1));
    tested.source->about_to_free(items.data(), items.size(), handed_over ? 2 : 1);
  }
  const memory::buffer<char> next(tested.pool, strict_source::page, strict_source::stream(2));
  CHECK(tested.pool.stats().stream_waits == (handed_over ? 0 : 1));
}

// The loops make 10 runs of 110,000 operations. ThreadSanitizer has nothing to find in one thread.
#ifndef __SANITIZE_THREAD__
TEST_CASE("a pool with thousands of blocks, which bounds its searches, stays safe at the edge of its budget") {
  const std::string strategy = GENERATE("buddy", "best-fit");
  const bool paged = GENERATE(true, false);
  CAPTURE(strategy, paged);
  strict_pool tested(strategy + ", 512MB", paged);
  std::mt19937 random(9);
  std::vector<strict_pool::held> live;
  for (unsigned step = 0; step < 12'000; ++step) {
    const std::size_t stream = random() % strict_source::streams;
    bool frees = live.size() > 3000;
    try {
      live.push_back(tested.take(1 + random() % (std::size_t{256} << (step % 25 == 0 ? 15 : random() % 8)), stream));
    } catch (const memory::out_of_memory&) {
      frees = !live.empty();
    }
    if (step % 50 == 0) tested.source->finish(stream);
    if (!frees) continue;
    std::swap(live[random() % live.size()], live.back());
    tested.give(live.back(), stream);
    live.pop_back();
  }
  CHECK(live.size() > 2500);
  CHECK(tested.source->peak_bytes <= std::size_t{512} << 20U);
  CHECK(tested.pool.stats().host_waits > 0);
  const std::size_t held = tested.source->held_bytes;
  for (; live.size() > 2100; live.pop_back()) tested.give(live.back(), 0);
  tested.pool.trim();
  if (paged) CHECK(tested.source->held_bytes < held);
}

TEST_CASE("over a million random operations no block overlaps or comes early, the budget holds, and all coalesces") {
  const std::string strategy = GENERATE(from_range(strategies));
  const bool paged = GENERATE(true, false);
  CAPTURE(strategy, paged);
  strict_pool tested(strategy + ", 192MB", paged);
  std::mt19937 random(7);
  std::vector<strict_pool::held> live;
  for (unsigned step = 0; step < 110'000; ++step) {
    const std::size_t stream = step < 10'000 ? 0 : random() % (strict_source::streams + 1);
    if (live.empty() || random() % 100 < (step / 1000 % 2 == 0 && live.size() < 150 ? 60U : 40U)) {
      try {
        live.push_back(tested.take(1 + random() % (std::size_t{64} << (random() % 20)), stream,
                                   random() % 16 == 0 ? std::size_t{1} << (random() % 22) : 256));
      } catch (const memory::out_of_memory& failure) {
        if (failure.state().largest_free_bytes >= failure.requested_bytes() + 2 * mebibyte + 256) FAIL(failure.what());
      }
    } else {
      std::swap(live[random() % live.size()], live.back());
      tested.give(live.back(), stream);
      live.pop_back();
    }
    if (random() % 16 == 0) tested.source->finish(random() % strict_source::streams);
    if (random() % 2000 == 0) tested.pool.trim(random() % (128 * mebibyte));
    if (step > 90'000 && random() % 100 == 0) ++tested.source->epoch;
  }
  for (const auto& each : live) tested.give(each, 0);
  const memory::statistics end = tested.pool.stats();
  CHECK(tested.source->peak_bytes <= 192 * mebibyte);
  CHECK(end.peak_reserved_bytes == tested.source->peak_bytes);
  CHECK(end.free_bytes == tested.source->held_bytes);
  CHECK((end.live_bytes == 0 && end.failed_allocations > 0 && end.stream_waits > 0 && end.host_waits > 0));
  tested.source->failing = false;
  tested.give(tested.take(192 * mebibyte, 1), 1);
  tested.pool.trim();
  CHECK(tested.source->held_bytes == 0);
}
#endif

TEST_CASE("free memory that is split among streams is merged in stream order, with no wait on the host") {
  strict_pool tested(GENERATE(from_range(strategies)) + ", 16MB, reserve 16MB", true);
  std::array<strict_pool::held, 4> quarters{};
  for (std::size_t stream = 0; stream < 4; ++stream) quarters[stream] = tested.take(4 * mebibyte, stream);
  for (std::size_t stream = 0; stream < 4; ++stream) tested.give(quarters[stream], stream);
  tested.give(tested.take(16 * mebibyte, 0), 0);
  CHECK(tested.pool.stats().stream_waits == 3);
  CHECK(tested.pool.stats().host_waits == 0);
}

TEST_CASE("a consumer that is always behind does not make the pool grow, or anyone wait") {
  strict_pool tested(GENERATE(from_range(strategies)), GENERATE(true, false));
  tested.source->failing = false;
  for (int step = 0; step < 2000; ++step) {
    const auto block = tested.take(mebibyte, 0);
    if (step % 4 == 0) tested.source->finish(1);
    tested.give(block, 1);
  }
  CHECK(tested.source->peak_bytes <= 16 * mebibyte);
  CHECK(tested.pool.stats().stream_waits + tested.pool.stats().host_waits == 0);
}

TEST_CASE("thousands of streams that never finish are served") {
  strict_pool tested("", true);
  tested.source->failing = false;
  for (; tested.source->epoch < 1100; ++tested.source->epoch) tested.give(tested.take(256, 1), 1);
  CHECK(tested.pool.stats().host_waits > 0);
}

TEST_CASE("under pressure the pages of a hole move to where they are needed") {
  strict_pool tested("12MB", true);
  tested.source->failing = false;
  const auto hole = tested.take(4 * mebibyte, 0);
  const auto kept = tested.take(4 * mebibyte, 0);
  tested.give(hole, 0);
  tested.give(tested.take(8 * mebibyte, 0), 0);
  tested.give(kept, 0);
  CHECK(tested.source->peak_bytes == 12 * mebibyte);
}

TEST_CASE("a small block does not hold on to a huge idle segment") {
  strict_pool tested(GENERATE(from_range(strategies)) + ", 4GB", true);
  tested.source->failing = false;
  tested.give(tested.take(3072 * mebibyte, 0), 0);
  tested.take(2 * mebibyte, 0);
  CHECK_NOTHROW(tested.take(3072 * mebibyte, 0));
}

TEST_CASE("a trace that cannot be written costs no block") {
  memory::pool pool("", memory::host_memory());
  std::ofstream log("/dev/full");
  pool.record(&log);
  log.exceptions(std::ios::badbit);
  for (int i = 0; i < 1000; ++i) pool.deallocate_sync(pool.allocate_sync(100));
  CHECK(log.bad());
  CHECK(pool.stats().live_blocks == 0);
}

TEST_CASE("settings read as people write them") {
  using enum memory::strategy;
  STATIC_REQUIRE(memory::settings::parse("caching, buddy system, 4GB") ==
                 memory::settings{caching_buddy, 4096 * mebibyte});
  CHECK(memory::settings::parse("") == memory::settings{});
  CHECK(memory::settings::parse(" Best_Fit; budget=1.5 GiB; RESERVE 64m ") ==
        memory::settings{best_fit, 1536 * mebibyte, 64 * mebibyte});
  CHECK(memory::settings::parse("caching over best fit").strategy == caching_best_fit);
  CHECK(memory::settings::parse("4096 buddy") == memory::settings{buddy, 4096});
  for (const std::string& each : strategies) CHECK(name_of(memory::settings::parse(each).strategy) == each);
  const std::string wrong = GENERATE("lots", "-1GB", "4XB", "1,5GB", "1.5", "buddy, best-fit", "99999999TB", "reserve",
                                     "buddying", "1e9", "budget");
  CHECK_THROWS_WITH(memory::settings::parse(wrong), mentions("'" + wrong + "'"));
}

TEST_CASE("std::pmr containers take their memory from a pool") {
  memory::pool pool("1MB", memory::host_memory());
  memory::pmr_resource resource(pool);
  std::pmr::vector<int> values(1000, 3, &resource);
  CHECK(pool.stats().live_bytes == 4000);
  CHECK_THROWS_AS(values.resize(mebibyte), std::bad_alloc);
  CHECK(values.back() == 3);
  strict_pool unreachable("", true);
  CHECK_THROWS_AS(memory::pmr_resource(unreachable.pool), std::invalid_argument);
}

TEST_CASE("statistics tell fragmentation, and export with their names as text") {
  memory::pool pool("", memory::host_memory());
  void* first = pool.allocate_sync(16384);
  CHECK(pool.allocate_sync(16384) != nullptr);
  pool.deallocate_sync(first);
  CHECK(pool.stats().largest_free_bytes == 32768);
  const std::string text = memory::prometheus_text({{"a\"\n\\", pool.stats()}});
  CHECK_THAT(text, mentions(R"(warptune_pool_fragmentation_ratio{pool="a\"\n\\"} 333333e-6)"));
  CHECK_THAT(text, mentions("} +Inf\n"));
}
