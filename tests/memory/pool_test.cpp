// The pool without CUDA. It includes nothing else of warptune, and runs under each sanitizer.
#include <cstring>
#include <fstream>

#include <warptune/memory/buffer.hpp>
#include <warptune/memory/host.hpp>

#include "strict_pool.hpp"

using namespace pool_contract;

TEST_CASE("pools of host memory keep the contract") {
  check(
      memory::host_memory, [](void* block, std::size_t bytes, int value) { std::memset(block, value, bytes); },
      [](void* block, std::size_t bytes, int value) {
        return std::string_view(static_cast<char*>(block), bytes) == std::string(bytes, static_cast<char>(value));
      });
}

TEST_CASE("a buffer is freed on the stream that set_stream names, so that stream reuses it without waiting") {
  const bool handed_over = GENERATE(true, false);
  sound_pool tested("best-fit, 2MB");
  {
    memory::buffer<char> items(tested.pool, strict_source::page, strict_source::stream(1));
    if (handed_over) items.set_stream(strict_source::stream(2));
    CHECK(items.stream() == strict_source::stream(handed_over ? 2 : 1));
    tested.source->about_to_free(items.data(), items.size(), handed_over ? 2 : 1);
  }
  const memory::buffer<char> next(tested.pool, strict_source::page, strict_source::stream(2));
  CHECK(tested.pool.stats().stream_waits == (handed_over ? 0 : 1));
}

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
  sound_pool tested(GENERATE(from_range(strategies)), GENERATE(true, false));
  for (int step = 0; step < 2000; ++step) {
    const auto block = tested.take(mebibyte, 0);
    if (step % 4 == 0) tested.source->finish(1);
    tested.give(block, 1);
  }
  CHECK(tested.source->peak_bytes <= 16 * mebibyte);
  CHECK(tested.pool.stats().stream_waits + tested.pool.stats().host_waits == 0);
}

TEST_CASE("thousands of streams that never finish are served") {
  sound_pool tested("");
  for (; tested.source->epoch < 1100; ++tested.source->epoch) tested.give(tested.take(256, 1), 1);
  CHECK(tested.pool.stats().stream_waits > 0);
  CHECK(tested.pool.stats().host_waits == 0);
}

TEST_CASE("a small block does not hold on to a huge idle segment") {
  sound_pool tested(GENERATE(from_range(strategies)) + ", 4GB");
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
