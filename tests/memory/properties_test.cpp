// Random work on the strict upstream. ThreadSanitizer has nothing to find in one thread.
#include "strict_pool.hpp"

using namespace pool_contract;

#ifndef __SANITIZE_THREAD__
namespace {

/// Allocates and frees on all streams, with blocks of up to `64 << size_bits` bytes.
class random_work {
 public:
  random_work(strict_pool& tested, unsigned size_bits) : tested_(tested), size_bits_(size_bits) {}

  bool happens(unsigned once_in) { return random() % once_in == 0; }

  void step(std::size_t stream, unsigned number) {
    if (live.empty() || random() % 100 < (number / 1000 % 2 == 0 && live.size() < 150 ? 60U : 40U)) {
      try {
        const std::size_t bytes = 1 + random() % (std::size_t{64} << (random() % size_bits_));
        live.push_back(tested_.take(bytes, stream, happens(16) ? std::size_t{1} << (random() % 22) : 256));
      } catch (const memory::out_of_memory& failure) {
        // A graph cannot use the caches' segments.
        if (tested_.group_on(stream) == 0 &&
            failure.state().largest_free_bytes >= failure.requested_bytes() + 2 * mebibyte + 4096)
          FAIL(failure.what());
      }
    } else {
      std::swap(live[random() % live.size()], live.back());
      tested_.give(live.back(), stream);
      live.pop_back();
    }
    if (happens(16)) tested_.source->finish(random() % strict_source::streams);
    if (happens(2000)) tested_.pool.trim(random() % (128 * mebibyte));
  }

  /// Frees all, and checks that the memory is whole again.
  void finish(std::size_t budget_bytes) {
    for (const auto& each : live) tested_.give(each, 0);
    CHECK(tested_.source->peak_bytes <= budget_bytes);
    CHECK(tested_.pool.stats().peak_reserved_bytes == tested_.source->peak_bytes);
    CHECK(tested_.pool.stats().live_bytes == 0);
    tested_.source->failing = false;
    tested_.give(tested_.take(budget_bytes, 1), 1);
    CHECK(tested_.pool.stats().free_bytes == tested_.source->held_bytes);
    tested_.pool.trim();
    CHECK(tested_.source->maps_nothing());
  }

  std::mt19937 random{7};
  std::vector<strict_pool::held> live;

 private:
  strict_pool& tested_;
  unsigned size_bits_;
};

}  // namespace

TEST_CASE("a pool with thousands of blocks, which bounds its searches, stays safe at the edge of its budget") {
  const std::string strategy = GENERATE("buddy", "best-fit");
  const auto [paged, has_pieces] = GENERATE(table<bool, bool>({{true, true}, {true, false}, {false, false}}));
  CAPTURE(strategy, paged, has_pieces);
  strict_pool tested(strategy + ", 512MB", paged, has_pieces);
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
  const auto [paged, has_pieces] = GENERATE(table<bool, bool>({{true, true}, {true, false}, {false, false}}));
  CAPTURE(strategy, paged, has_pieces);
  strict_pool tested(strategy + ", 192MB", paged, has_pieces);
  random_work work(tested, 20);
  for (unsigned step = 0; step < 70'000; ++step) {
    work.step(step < 10'000 ? 0 : work.random() % (strict_source::streams + 1), step);
    if (step > 55'000 && work.happens(100)) ++tested.source->epoch;
  }
  const memory::statistics end = tested.pool.stats();
  CHECK((end.failed_allocations > 0 && end.stream_waits > 0 && end.host_waits > 0));
  CHECK((end.stitched_allocations > 0) == has_pieces);
  work.finish(192 * mebibyte);
}

TEST_CASE("blocks that are stitched from large pieces are as safe") {
  const auto budget_bytes = GENERATE(as<std::size_t>{}, 1024, 4096) * mebibyte;
  strict_pool tested(std::to_string(budget_bytes), true);
  random_work work(tested, static_cast<unsigned>(std::countr_zero(budget_bytes)) - 7);
  for (unsigned step = 0; step < 30'000; ++step)
    work.step(step < 10'000 ? 0 : work.random() % (strict_source::streams + 1), step);
  CHECK(tested.pool.stats().stitched_allocations > 200);
  work.finish(budget_bytes);
}

TEST_CASE("graphs, registered streams and blocks on two streams keep every block safe under random work") {
  const std::string strategy = GENERATE("best-fit", "buddy", "caching");
  const bool paged = GENERATE(true, false);
  CAPTURE(strategy, paged);
  strict_pool tested(strategy + ", 384MB", paged);
  random_work work(tested, 20);
  tested.register_stream(0);
  const memory::graph_memory shared(tested.pool);
  std::deque<strict_source::graph> graphs;
  std::optional<memory::capture_scope> scope;
  std::uint64_t captures = 0;
  std::size_t most_kept = 0;
  auto& capturing = tested.source->captures;
  for (unsigned step = 0; step < 30'000; ++step) {
    const std::size_t stream = work.random() % (strict_source::streams + 1);
    work.step(stream, step);
    if (strict_pool::held* last = work.live.empty() ? nullptr : &work.live.back();
        last != nullptr && last->also_on == strict_source::streams && work.happens(8))
      tested.use_on(*last, work.random() % 2);

    if (capturing[2] != nullptr && work.happens(40)) {
      capturing = {};
      scope.reset();
      most_kept = std::max(most_kept, tested.pool.stats().graph_bytes);
    } else if (capturing[2] == nullptr && work.happens(200)) {
      const bool shares = work.happens(2);
      if (shares && work.happens(2)) tested.register_stream(2);
      if (!shares) tested.registered[2].reset();
      if (shares) scope.emplace(shared, strict_source::stream(2));
      ++captures;
      capturing[2] = capturing[3] =
          &graphs.emplace_back(strict_source::graph{captures, shares ? UINT64_MAX : captures});
    } else if (capturing[2] == nullptr && !graphs.empty() && work.happens(150)) {
      graphs.pop_front();
    }
  }
  capturing = {};
  scope.reset();
  graphs.clear();
  CHECK((captures > 50 && most_kept > 0));
  work.finish(384 * mebibyte);
}
#endif
