// The memory of graphs, on the strict upstream.
#include <sstream>

#include "strict_pool.hpp"

using namespace pool_contract;

TEST_CASE("graphs that replace each other in one graph_memory do not pile up blocks") {
  sound_pool tested("");
  const memory::graph_memory shared(tested.pool);
  std::array<strict_source::graph, 2> graphs;
  for (std::uint64_t number = 1; number <= 30; ++number) {
    const auto input = tested.take(16 * mebibyte, 0);
    const memory::capture_scope scope(shared, strict_source::stream(0));
    tested.source->finish(0);
    tested.source->captures[0] = tested.source->captures[1] = &(graphs[number % 2] = {number, 1});
    const auto both = tested.take(16 * mebibyte, 0);
    tested.pool.record_stream(both.block, strict_source::stream(1));
    tested.give(both, 0);
    tested.give(input, 0);
    tested.source->captures = {};
  }
  CHECK(tested.source->peak_bytes <= 64 * mebibyte);
}

TEST_CASE("a graph takes no more than it uses, and many graphs leave streams independent") {
  sound_pool tested("64MB");
  std::deque<strict_source::graph> graphs;
  const auto capture = [&](std::size_t bytes) {
    tested.source->captures[2] =
        &graphs.emplace_back(strict_source::graph{graphs.size() + bytes, graphs.size() + bytes});
    tested.give(tested.take(bytes, 2), 2);
    tested.source->captures = {};
  };
  capture(64 * mebibyte);
  graphs.clear();
  CHECK(tested.pool.stats().graph_bytes == 0);
  tested.pool.trim(60 * mebibyte);
  for (int count = 0; count < 1030; ++count) capture(256);
  CHECK(tested.pool.stats().graph_bytes == std::size_t{1030} * 256);
  for (std::size_t step = 0; step < 20; ++step) tested.give(tested.take(mebibyte, step % 2), step % 2);
  CHECK(tested.pool.stats().stream_waits == 0);
}

TEST_CASE("a graph reuses its own blocks, keeps them from everyone else, and gives them back when it is gone") {
  sound_pool tested(GENERATE(from_range(strategies)) + ", 8MB", GENERATE(true, false));
  strict_source::graph graph{1, 1};
  tested.source->captures[0] = &graph;
  const auto scratch = tested.take(6 * mebibyte, 0);
  tested.give(scratch, 0);
  const auto output = tested.take(6 * mebibyte, 0);
  CHECK(output.block == scratch.block);
  tested.source->captures[0] = nullptr;

  tested.give(output, 1);
  tested.pool.trim();
  CHECK(tested.pool.stats().graph_bytes == 6 * mebibyte);
  CHECK_THROWS_WITH(tested.take(6 * mebibyte, 0), mentions("6.00 MiB are kept for graphs"));
  graph.token.reset();
  tested.take(8 * mebibyte, 0);
  CHECK(tested.pool.stats().graph_bytes == 0);
}

TEST_CASE("graphs use the same memory only if they are given one graph_memory") {
  sound_pool tested("");
  const bool shares = GENERATE(true, false);
  const memory::graph_memory shared(tested.pool);
  std::ostringstream trace;
  tested.pool.record(&trace);
  std::array<strict_source::graph, 3> graphs;
  for (std::uint64_t number = 1; number <= graphs.size(); ++number) {
    const memory::capture_scope scope(shares ? shared : memory::graph_memory(tested.pool), strict_source::stream(0));
    if (shares)
      CHECK_THROWS_WITH(memory::capture_scope(shared, strict_source::stream(1)), mentions("one capture at a time"));
    tested.source->captures[0] = &(graphs[number - 1] = {number, shares ? 1 : number});
    tested.give(tested.take(64 * mebibyte, 0), 0);
    tested.source->captures[0] = nullptr;
  }
  tested.pool.record(nullptr);
  CHECK_THAT(trace.str(), mentions(shares ? "alloc,2,67108864,graph1.0,256" : "alloc,2,67108864,graph3.0,256"));
  graphs[0] = graphs[1] = {};
  CHECK(tested.source->peak_bytes == (shares ? 64 : 192) * mebibyte);
  tested.pool.trim();
  CHECK(tested.source->held_bytes == 64 * mebibyte);
  graphs[2] = {};
  tested.pool.trim();
  CHECK(tested.source->held_bytes == 0);
}

TEST_CASE("a scope covers the work on an older block that its capture frees, even one from an earlier graph") {
  sound_pool tested("16MB");
  const memory::graph_memory shared(tested.pool);
  std::array<strict_source::graph, 2> graphs = {{{1, 1}, {2, 1}}};
  std::optional<memory::capture_scope> scope(std::in_place, shared, strict_source::stream(0));
  tested.source->captures[0] = GENERATE(true, false) ? graphs.data() : nullptr;
  const auto older = tested.take(16 * mebibyte, 0);
  tested.source->captures = {};
  tested.source->about_to_free(older.block, older.bytes, 0);
  scope.emplace(shared, strict_source::stream(0));
  tested.source->captures[0] = &graphs[1];
  tested.pool.deallocate(older.block, strict_source::stream(0));
  tested.source->captures = {};
  scope.reset();
  graphs = {};
  CHECK(tested.take(16 * mebibyte, 1).block == older.block);
}

TEST_CASE("a capture takes what earlier ones have left before any idle memory") {
  sound_pool tested("reserve 1GB");
  const memory::graph_memory shared(tested.pool);
  const bool freed_within = GENERATE(true, false);
  std::deque<strict_source::graph> graphs;
  for (std::uint64_t number = 1; number <= 20; ++number) {
    const memory::capture_scope scope(shared, strict_source::stream(0));
    tested.source->captures[0] = tested.source->captures[1] = &graphs.emplace_back(strict_source::graph{number, 1});
    const auto output = tested.take(4 * mebibyte, 0);
    if (freed_within) tested.pool.record_stream(output.block, strict_source::stream(1));
    if (!freed_within) tested.source->captures = {};
    tested.give(output, 0);
    tested.source->captures = {};
    tested.source->finish(0);
  }
  CHECK(tested.pool.stats().graph_bytes <= 8 * mebibyte);
}

TEST_CASE("a capture reuses its block at the end of the range before a hole") {
  sound_pool tested("");
  const auto hole = tested.take(60 * mebibyte, strict_source::streams);
  tested.take(mebibyte, strict_source::streams);
  strict_source::graph graph{1, 1};
  tested.source->captures[0] = &graph;
  const auto last = tested.take(64 * mebibyte, 0);
  tested.give(hole, strict_source::streams);
  tested.give(last, 0);
  CHECK(tested.take(60 * mebibyte, 0).block == last.block);
}

TEST_CASE("streams keep their lanes after many graphs have ended") {
  sound_pool tested("");
  std::deque<strict_source::graph> graphs;
  const auto take_turns = [&] {
    const std::size_t before = tested.source->stream_calls;
    for (std::size_t step = 0; step < 20; ++step) {
      tested.give(tested.take(256, step % 2), step % 2);
      tested.source->finish(step % 2);
    }
    return tested.source->stream_calls - before;
  };
  tested.give(tested.take(256, 0), 0);
  for (std::uint64_t number = 1; number <= 40; ++number) {
    tested.source->captures[2] = &graphs.emplace_back(strict_source::graph{number, number});
    tested.give(tested.take(256, 2), 2);
  }
  tested.source->captures = {};
  graphs.clear();
  tested.pool.trim();
  take_turns();
  CHECK(take_turns() == std::size_t{20} * 3);  // two questions and an event for each block
}
