#include <random>
#include <sstream>

#include <warptune/detail/traces/replay.hpp>
#include <warptune/memory/host.hpp>

#include "../support/scratch.hpp"

namespace {

allocation_trace trace_in(const std::string& text) {
  const scratch folder;
  return read_trace(folder.write("t.csv", text));
}

std::string steps_in(const std::string& text) {
  std::string all;
  for (const trace_step& each : trace_in(text).steps)
    all += fmt::format("{}{}:{}@{} ", each.frees ? '-' : '+', each.block, each.bytes, static_cast<int>(each.stream));
  return all;
}

}  // namespace

TEST_CASE("a trace reads the same however it was saved, and from RMM's log") {
  const std::string text = GENERATE(
      "op,id,bytes,stream\nalloc,7,4096,0\nalloc,8,12000,5\nfree,7,4096,5\n",
      "\xef\xbb\xbfMy trace\r\n\r\nStream;Bytes;ID;Op\r\n0;4.096;7;ALLOC\r\n;;;\r\n5;12.000;8;Alloc\r\n5;;7;free\r\n",
      "op,id,bytes,stream\nalloc,7.0,4096.0,0.0\nalloc,8.0,\"12,000.00\",5.0\nfree,7,4096.000,5\n",
      "Thread,Time,Action,Pointer,Size,Stream\n1,10:00:00.1,allocate,0x7f00,4096,0x0\n1,10:00:00.2,allocate "
      "failure,(nil),99,0x0\n"
      "1,10:00:00.3,allocate,(nil),0,0x0\n1,10:00:00.4,allocate,0x8f00,12000,0x55\n1,10:00:00.5,free,0x7f00,4096,"
      "0x55\n");
  CHECK(steps_in(text) == "+0:4096@0 +1:12000@1 -0:4096@1 ");
}

TEST_CASE("a wrong trace is refused with its line and cause") {
  const auto [rows, cause] =
      GENERATE(table<std::string, std::string>({{"free,2,8,0", "frees the id '2', which is not live"},
                                                {"alloc,1,8,0", "still live from line 2"},
                                                {"free,1,9,0", "line 2 allocated 8"},
                                                {"alloc,2,-8,0", "not '-8'"},
                                                {"alloc,2,1.5E+07,0", "not '1.5E+07'"},
                                                {"alloc,2,256.000,0", "could be"},
                                                {"alloc,2,4,096,0", "more cells"},
                                                {"alloc,2,4", "stream is missing"},
                                                {"grow,2,8,0", "not 'grow'"}}));
  CHECK_THROWS_WITH(steps_in("op,id,bytes,stream\nalloc,1,8,0\n" + rows), mentions("t.csv:3: ") && mentions(cause));
}

TEST_CASE("a pool's recording replays") {
  std::ostringstream log;
  warptune::memory::pool recorded("", warptune::memory::host_memory());
  void* older = recorded.allocate_sync(1);
  recorded.record(&log);
  recorded.deallocate_sync(recorded.allocate_sync(300));
  recorded.deallocate_sync(older);
  CHECK(steps_in(log.str()) == "+0:300@-1 -0:300@-1 ");
}

TEST_CASE("a replay counts a failed allocation and goes on") {
  const allocation_trace trace =
      trace_in("op,id,bytes\nalloc,1,18446744073709551615\nalloc,2,0\nalloc,3,5\nfree,1,\nfree,2,0\n");
  const pool_outcome result = replay_trace(trace, {}, {});
  CHECK(result.end.failed_allocations == 1);
  CHECK(result.end.peak_live_bytes == 5);
  CHECK_FALSE(smallest_budget(trace, {}, {}));
}

TEST_CASE("work that repeats calls the upstream only the first time, and the smallest budget is the smallest") {
  std::string text = "op,id,bytes\n";
  for (std::size_t i = 0; i < 300; ++i)
    text += fmt::format("alloc,{},{}\n", i, (i * 7919 % 1000 + 1) << (i % 16)) +
            (i % 3 == 2 ? fmt::format("free,{},\n", i / 3 * 2) : "");
  const allocation_trace trace = trace_in(text);
  const auto chosen = static_cast<warptune::memory::strategy>(GENERATE(0, 1, 2, 3, 4));
  CHECK(replay_trace(trace, {chosen}, {}).warm_upstream_calls == 0);
  const std::size_t least = smallest_budget(trace, chosen, {}).value();
  CHECK(serves(trace, {chosen, least}, {}));
  CHECK_FALSE(serves(trace, {chosen, least - simulated_source::page_bytes}, {}));
}

TEST_CASE("the per-thread stream is another stream in each thread") {
  const scratch folder;
  const auto streams = [&](const char* handle) {
    return read_trace(folder.write(
                          "t.csv",
                          fmt::format("Thread,Action,Pointer,Size,Stream\n5,allocate,0xa,8,{0}\n6,allocate,0xb,8,{0}\n",
                                      handle)))
        .streams;
  };
  CHECK(streams("0x2") == 2);
  CHECK(streams("0x20") == 1);
}

TEST_CASE("a pool with very many blocks still serves a trace within its smallest budget") {
  std::mt19937 random(1);
  allocation_trace trace{{}, 6000, 4};
  std::vector<trace_step> live;
  for (std::uint32_t block = 0; block < trace.blocks; ++block) {
    trace.steps.push_back(live.emplace_back(trace_step{std::size_t{300} << (random() % 14), block, block % 4}));
    if (live.size() <= 2500) continue;
    std::swap(live[random() % live.size()], live.back());
    trace.steps.emplace_back(live.back()).frees = true;
    live.pop_back();
  }
  for (const auto strategy : {warptune::memory::strategy::buddy, warptune::memory::strategy::best_fit}) {
    const std::size_t budget = smallest_budget(trace, strategy, {}).value_or(0);
    const pool_outcome within = replay_trace(trace, {strategy, budget}, {});
    CHECK(within.end.failed_allocations == 0);
    CHECK(within.end.peak_reserved_bytes <= budget);
    CHECK(budget < replay_trace(trace, {strategy}, {}).end.peak_reserved_bytes);
  }
}
