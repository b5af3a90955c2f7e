// How close the pool stays to its live bytes, and what that costs.
#include "strict_pool.hpp"

using namespace pool_contract;

TEST_CASE("blocks with the same alignment leave no gaps, and reuse each other's holes") {
  sound_pool tested(GENERATE(from_range(strategies)), GENERATE(true, false));
  const std::size_t alignment = GENERATE(512U, 4096U);
  const auto first = tested.take(32 * mebibyte, 0, alignment);
  tested.take(32 * mebibyte, 0, alignment);
  const std::size_t held = tested.source->held_bytes;
  tested.give(first, 0);
  CHECK(tested.take(32 * mebibyte, 0, alignment).block == first.block);
  CHECK(tested.source->held_bytes == held);
  if (alignment == 512) CHECK(held == 64 * mebibyte);
}

TEST_CASE("scattered idle memory becomes one block, and the same work again calls no upstream") {
  sound_pool tested("");
  const auto round = [&] {
    std::array<strict_pool::held, 8> blocks;
    for (strict_pool::held& each : blocks) each = tested.take(64 * mebibyte, 0);
    for (std::size_t i = 0; i < 8; i += 2) tested.give(blocks[i], 0);
    tested.give(tested.take(256 * mebibyte, 0), 0);
    for (std::size_t i = 1; i < 8; i += 2) tested.give(blocks[i], 0);
  };
  round();
  CHECK(tested.source->peak_bytes == 512 * mebibyte);
  const std::uint64_t calls = tested.pool.stats().upstream_calls;
  round();
  CHECK(tested.pool.stats().upstream_calls == calls);
  CHECK(tested.pool.stats().stitched_allocations == 2);
  CHECK(tested.pool.stats().host_waits == 0);
  tested.pool.trim();
  CHECK(tested.source->maps_nothing());
}

TEST_CASE("a block that begins and ends in one piece is never made of the same bytes twice") {
  sound_pool tested("");
  std::vector<strict_pool::held> blocks;
  for (const std::size_t size : {7U, 2U, 7U}) blocks.push_back(tested.take(size * mebibyte, 0));
  tested.pool.trim();
  for (const auto& each : blocks) tested.give(each, 0);
  tested.pool.trim();
  tested.pool.reserve(32 * mebibyte);
  for (std::size_t i = 0; i < 3; ++i) blocks[i] = tested.take((i == 1 ? 2 : 7) * mebibyte, 0);
  tested.take(16 * mebibyte, 0);
  tested.give(blocks[0], 0);
  tested.give(blocks[2], 0);
  tested.give(tested.take(14 * mebibyte, 0), 0);
  REQUIRE(tested.pool.stats().stitched_allocations == 1);
  tested.give(blocks[1], 0);
  CHECK_NOTHROW(tested.take(30 * mebibyte, 0));
}

TEST_CASE("under pressure the pages of a hole move to where they are needed") {
  const bool has_pieces = GENERATE(true, false);
  strict_pool tested("12MB", true, has_pieces);
  tested.source->failing = false;
  const auto hole = tested.take(4 * mebibyte, 0);
  const auto kept = tested.take(4 * mebibyte, 0);
  tested.give(hole, 0);
  tested.give(tested.take(8 * mebibyte, 0), 0);
  tested.give(kept, 0);
  CHECK(tested.source->peak_bytes == 12 * mebibyte);
  CHECK(tested.pool.stats().host_waits == (has_pieces ? 0 : 1));
}

TEST_CASE("work that never repeats keeps a bounded number of second addresses") {
  sound_pool tested("256MB");
  std::mt19937 random(3);
  std::vector<strict_pool::held> live;
  std::size_t most_viewed = 0;
  for (int step = 0; step < 6000; ++step) {
    while (tested.pool.stats().live_bytes > 190 * mebibyte) {
      std::swap(live[random() % live.size()], live.back());
      tested.give(live.back(), 0);
      live.pop_back();
    }
    live.push_back(tested.take(random() % (40 * mebibyte) + 1, 0));
    if (step % 8 == 0) tested.source->finish(0);
    most_viewed = std::max(most_viewed, tested.source->viewed_pieces);
  }
  CHECK(most_viewed > 8192);
  CHECK(most_viewed < 8192 + 64);
}

TEST_CASE("busy streams that take turns share their idle memory, with no budget and no wait on the host") {
  sound_pool tested("");
  tested.take(512 * mebibyte, 0);
  for (std::size_t step = 0; step < 40; ++step) tested.give(tested.take(256 * mebibyte, step % 4), step % 4);
  CHECK(tested.source->peak_bytes == 768 * mebibyte);
  CHECK(tested.pool.stats().stream_waits > 0);
  CHECK(tested.pool.stats().host_waits == 0);
}
