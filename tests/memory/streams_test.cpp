// Registered streams, blocks that two streams use, and waiting without the lock.
#include <future>

#include "strict_pool.hpp"

using namespace pool_contract;

namespace {

/// Streams that never finish unless they are waited for, and pieces with nothing behind them. Any thread may call it.
struct slow_source : memory::detail::source {
  using event_handle = memory::detail::event_handle;

  traits describe() const override {
    return {.page_bytes = 2 * mebibyte, .capacity_bytes = 1024 * mebibyte, .has_pieces = true};
  }
  void* allocate(std::size_t bytes) override { return memory::detail::pointer_to(next.fetch_add(bytes)); }
  void deallocate(void* /*start*/, std::size_t /*bytes*/) noexcept override {}
  bool map(memory::detail::extent /*pages*/, std::size_t /*piece_bytes*/) override { return true; }
  void unmap(memory::detail::extent /*pages*/) noexcept override { std::this_thread::yield(); }
  void* map_again(std::span<const memory::detail::extent> /*pieces*/) override { return allocate(1024 * mebibyte); }
  memory::detail::stream_identity identify(memory::stream_handle stream) override { return {address_of(stream)}; }
  event_handle create_event() override { return reinterpret_cast<event_handle>(&events.emplace_back()); }
  void record(event_handle event, memory::stream_handle /*stream*/) override { time_of(event) = ++now; }
  bool finished(event_handle event) override { return time_of(event) <= done; }
  void wait_for(event_handle /*event*/) override { done = now.load(), std::this_thread::yield(); }

  static std::atomic<int>& time_of(event_handle event) { return *reinterpret_cast<std::atomic<int>*>(event); }

  std::atomic<std::uintptr_t> next = std::uintptr_t{1} << 40U;
  std::atomic<int> now = 0;
  std::atomic<int> done = 0;
  std::deque<std::atomic<int>> events;
};

}  // namespace

TEST_CASE("a registered stream makes no call while its blocks stay with it, and others still get them safely") {
  sound_pool tested("4MB");
  tested.register_stream(0);
  tested.give(tested.take(4 * mebibyte, 0), 0);
  const std::size_t calls = tested.source->stream_calls;
  for (std::size_t step = 1; step <= 100; ++step) tested.give(tested.take(step * 4000, 0), 0);
  CHECK(tested.source->stream_calls == calls);
  if (GENERATE(true, false)) tested.registered[0].reset();
  tested.take(4 * mebibyte, 1);
  CHECK(tested.pool.stats().stream_waits == 1);
}

TEST_CASE("two registered streams that keep to themselves end up making no call") {
  sound_pool tested("");
  tested.register_stream(0);
  tested.register_stream(1);
  tested.take(512 * mebibyte, 0);
  std::size_t calls = 0;
  for (std::size_t step = 0; step < 100; ++step) {
    if (step == 10) calls = tested.source->stream_calls;
    tested.give(tested.take(8 * mebibyte, step % 2), step % 2);
    tested.source->finish(step % 2);
  }
  CHECK(tested.source->stream_calls == calls);
}

TEST_CASE("a block that a second stream uses is not reused until that is done, and holds up nobody") {
  sound_pool tested("");
  auto both = tested.take(2 * mebibyte, 0);
  tested.use_on(both, 1);
  tested.give(both, 0);
  tested.source->finish(0);
  CHECK(tested.take(2 * mebibyte, 0).block != both.block);
  tested.source->finish(1);
  CHECK(tested.take(2 * mebibyte, 0).block == both.block);
  CHECK(tested.pool.stats().stream_waits + tested.pool.stats().host_waits == 0);
  CHECK_THROWS_AS(tested.pool.record_stream(&both, strict_source::stream(1)), std::invalid_argument);
}

TEST_CASE("blocks that can only be waited for do not make the pool grow while their stream stays a little behind") {
  const bool on_host = GENERATE(true, false);
  auto made = std::make_unique<slow_source>();
  slow_source& source = *made;
  memory::pool pool("", std::move(made));
  const memory::stream_handle own = strict_source::stream(1);
  std::mt19937 random(1);
  for (int step = 0; step < 20'000; ++step) {
    const std::size_t bytes = (1 + random() % 16) * mebibyte;
    void* block = on_host ? pool.allocate_sync(bytes) : pool.allocate(bytes, own);
    if (!on_host) pool.record_stream(block, strict_source::stream(2));
    pool.deallocate(block, own);
    source.done = source.now - (on_host ? 10 : 30);  // ten blocks, so at most 160 MiB
  }
  CHECK(pool.stats().peak_reserved_bytes < 320 * mebibyte);
  CHECK(pool.stats().host_waits == 0);
}

TEST_CASE("record_stream covers a stream's work outside a capture, whichever of the two comes first") {
  sound_pool tested("2MB");
  strict_source::graph graph{1, 1};
  auto both = tested.take(2 * mebibyte, 0);
  const bool recorded_in_capture = GENERATE(true, false);
  both.also_on = 1;
  tested.source->captures[1] = recorded_in_capture ? &graph : nullptr;
  if (!recorded_in_capture) tested.source->about_to_free(both.block, both.bytes, 0, 1);
  tested.pool.record_stream(both.block, strict_source::stream(1));
  tested.source->captures[1] = recorded_in_capture ? nullptr : &graph;
  recorded_in_capture ? tested.give(both, 0) : tested.pool.deallocate(both.block, strict_source::stream(0));
  tested.source->captures[1] = nullptr;
  graph.token.reset();
  CHECK(tested.take(2 * mebibyte, 0).block == both.block);
}

TEST_CASE("freeing on the host and reading the statistics make no call, and still respect record_stream") {
  sound_pool tested("");
  void* block = tested.take(256, strict_source::streams).block;
  tested.source->about_to_free(block, 256, strict_source::streams, 1);
  tested.pool.record_stream(block, strict_source::stream(1));
  const std::size_t calls = tested.source->stream_calls;
  tested.pool.deallocate_sync(block);
  CHECK(tested.pool.stats().live_blocks == 0);
  CHECK(tested.source->stream_calls == calls);
  CHECK(tested.take(256, strict_source::streams).block != block);
}

TEST_CASE("a wait that fails loses no memory") {
  sound_pool tested("8MB");
  tested.give(tested.take(8 * mebibyte, 0), 0);
  tested.source->on_waiting = [] { throw std::runtime_error("interrupted"); };
  CHECK_THROWS_WITH(tested.take(8 * mebibyte, strict_source::streams), "interrupted");
  tested.source->on_waiting = [] {};
  CHECK_NOTHROW(tested.take(8 * mebibyte, strict_source::streams));
}

TEST_CASE("no thread waits for the device while it holds the pool's lock") {
  sound_pool tested("8MB", GENERATE(true, false));
  int waits = 0;
  int blocked = 0;
  std::vector<std::future<memory::statistics>> others;
  tested.source->on_waiting = [&] {
    others.push_back(std::async(std::launch::async, [&] { return tested.pool.stats(); }));
    ++waits;
    if (others.back().wait_for(std::chrono::seconds(10)) == std::future_status::timeout) ++blocked;
  };
  tested.give(tested.take(8 * mebibyte, 0), 0);
  tested.give(tested.take(8 * mebibyte, strict_source::streams), 1);
  CHECK(waits == 1);
  tested.pool.trim();
  CHECK(waits == 3);
  CHECK(blocked == 0);
  tested.source->on_waiting = [] {};
}

TEST_CASE("threads that allocate, wait and trim at once never fail while the budget has room for all") {
  memory::pool pool(GENERATE("best-fit, 64MB", "buddy, 64MB"), std::make_unique<slow_source>());
  std::atomic<int> failures = 0;
  const auto work = [&](unsigned thread) {
    std::mt19937 random(thread);
    const memory::stream_handle stream = strict_source::stream(thread);
    memory::registered_stream fast(pool, stream);
    for (int step = 0; step < 3000; ++step) {
      const std::size_t bytes = (1 + random() % 8) * 2 * mebibyte;
      try {
        void* block = step % 3 == 0   ? fast.allocate(bytes)
                      : step % 3 == 1 ? pool.allocate(bytes, stream)
                                      : pool.allocate_sync(bytes);
        if (step % 7 == 0) pool.record_stream(block, strict_source::stream(9));
        if (step % 50 == 0) pool.trim();
        step % 2 == 0 ? fast.deallocate(block) : pool.deallocate(block, stream);
      } catch (const memory::out_of_memory&) {
        ++failures;
      }
    }
  };
  {
    const std::array threads = {std::jthread(work, 0U), std::jthread(work, 1U), std::jthread(work, 2U),
                                std::jthread(work, 3U)};
  }
  CHECK(failures == 0);
  CHECK(pool.stats().peak_reserved_bytes <= 64 * mebibyte);
  pool.trim();
  CHECK(pool.stats().reserved_bytes == 0);
}

TEST_CASE("a stream takes a tight hole whose work is done before a loose one of its own, and a graph never") {
  sound_pool tested("");
  strict_source::graph graph{1, 1};
  const bool captured = GENERATE(true, false);
  tested.source->captures[0] = captured ? &graph : nullptr;
  const auto tight = tested.take(4096, strict_source::streams);
  tested.take(256, 0);
  const auto loose = tested.take(mebibyte, 0);
  tested.take(256, 0);
  tested.give(loose, 0);
  tested.give(tight, strict_source::streams);
  CHECK(tested.take(4096, 0).block == (captured ? loose : tight).block);
}
