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

TEST_CASE("a trace's bytes may have an exponent, if all their digits show") {
  CHECK(steps_in("op,id,bytes\nalloc,1,4.096E+03\n") == steps_in("op,id,bytes\nalloc,1,4096\n"));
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
  recorded.deallocate_sync(recorded.allocate_sync(300, 1024));
  recorded.deallocate_sync(older);
  CHECK(steps_in(log.str()) == "+0:300@-1 -0:300@-1 ");
  CHECK(trace_in(log.str()).steps[0].alignment == 1024);
}

TEST_CASE("a trace's alignment counts, unless another is asked for") {
  const allocation_trace trace = trace_in("op,id,bytes,Alignment\nalloc,1,1,\nalloc,2,1,2097152\n");
  CHECK(replay_trace(trace, {}, {}).end.peak_reserved_bytes == 4 << 20);
  CHECK(replay_trace(trace, {}, {.alignment = 512}).end.peak_reserved_bytes == 2 << 20);
  const std::string wrong = GENERATE("0", "48", "4194304", "wide");
  CHECK_THROWS_WITH(trace_in("op,id,bytes,alignment\nalloc,1,1," + wrong),
                    mentions("t.csv:2: ") && mentions("'" + wrong + "'"));
}

TEST_CASE("what a graph has freed serves only that graph, in each pass of a replay") {
  const auto [stream, mebibytes] =
      GENERATE(table<std::string, std::size_t>({{"graph1.0", 2}, {"graph1.1", 4}, {"graph2.0", 4}, {"0", 4}}));
  const pool_outcome result = replay_trace(
      trace_in("op,id,bytes,stream\nalloc,1,2097152,graph1.0\nfree,1,,graph1.0\nalloc,2,2097152," + stream), {}, {});
  CHECK(result.end.peak_reserved_bytes == mebibytes << 20U);
  CHECK(result.warm_upstream_calls == 0);
}

TEST_CASE("the modelled time in the driver is that of each piece") {
  const allocation_trace trace = trace_in("op,id,bytes\nalloc,1,1073741824\n");
  const auto ms = [&](bool paged) { return replay_trace(trace, {}, {paged}).driver_ms; };
  CHECK(std::abs(ms(true)[0] - 64 * 0.048225) < 0.001);  // 16 MiB lies 14/30 of the way from 2 to 32
  CHECK(std::abs(ms(false)[0] - 0.475) < 0.001);
  CHECK(ms(true)[1] + ms(true)[2] == 0);
}

TEST_CASE("a trace of PyTorch's profiler reads in the order of time, with what was live before it") {
  const auto event = [](int time, int type, int device, int address, int bytes, int total) {
    return fmt::format(
        R"({{"ph": "i", "name": "[memory]", "ts": {}, "args": {{"Device Type": {}, "Device Id": {}, "Addr": {}, "Bytes": {}, "Total Allocated": {}}}}})",
        time, type, device, address, bytes, total);
  };
  const std::string list =
      fmt::format(R"([{}, {{"name": "aten::add", "args": {{"dims": [[{{}}]]}}}}, {}, {}, {}, {}])",
                  event(3, 1, 0, 64, -512, 1000), event(1, 1, 0, 64, 512, 3560), event(2, 1, 0, 8, -2048, 1512),
                  event(2, 0, -1, 9, 77, 77), event(2, 1, 1, 9, 512, 512));
  const std::string text =
      GENERATE(true, false)
          ? list
          : "\xef\xbb\xbf{\"deviceProperties\": [{\"name\": \"x\"}],\r\n\"traceEvents\": " + list + "}";
  CHECK(steps_in(text) == "+2:1000@0 +1:2048@0 +0:512@0 -1:2048@0 -0:512@0 ");
  CHECK(trace_in(text).steps[0].alignment == 512);
}

TEST_CASE("a snapshot of PyTorch reads with its streams, and with the blocks that are older than its history") {
  CHECK(steps_in(R"({"segments": [{"device": 1, "address": 4096, "stream": 0, "blocks": [
      {"size": 512, "requested_size": 40, "state": "active_allocated", "frames": [{"name": "f"}]},
      {"size": 512, "requested_size": 9, "state": "inactive"},
      {"size": 1024, "requested_size": 700, "state": "active_allocated"}]}],
    "device_traces": [[], [
      {"action": "segment_alloc", "addr": 4096, "size": 2048, "stream": 0},
      {"action": "alloc", "addr": 5120, "size": 700, "stream": 0, "frames": [{"line": 3}]},
      {"action": "alloc", "addr": 4608, "size": 9, "stream": 55},
      {"action": "free_requested", "addr": 4608, "size": 9, "stream": 55},
      {"action": "free_completed", "addr": 4608, "size": 9, "stream": 55}]]})") == "+2:40@0 +0:700@0 +1:9@1 -1:9@1 ");
}

TEST_CASE("a file of PyTorch that cannot be used is refused with what to do") {
  const auto [text, cause] = GENERATE(table<std::string, std::string>(
      {{"\x80\x04}.", "is a pickle; make JSON"},
       {R"({"traceEvents": [{"name": "aten::add"}]})", "profile_memory=True"},
       {R"({"traceEvents": [{}, {"name": "[memory]", "args": {}}]})",
        "element 2 of traceEvents: \"Device Type\" is missing"},
       {R"({"device_traces": [[{"action": "alloc", "addr": 1, "size": -4}]]})", "must not be negative"},
       {R"({"traceEvents": [{"name")", "not valid JSON"},
       {"{\"a\": " + std::string(100, '['), "nested more than"}}));
  CHECK_THROWS_WITH(steps_in(text), mentions("t.csv") && mentions(cause));
}

TEST_CASE("every budget above the smallest serves a trace") {
  std::mt19937 random(GENERATE(1U, 2U, 3U));
  allocation_trace trace{{}, 400, 4};
  std::vector<trace_step> live;
  for (std::uint32_t block = 0; block < trace.blocks; ++block) {
    trace.steps.push_back(live.emplace_back(trace_step{1 + random() % (12U << 20U), block, block % 4}));
    if (live.size() <= 12) continue;
    std::swap(live[random() % live.size()], live.back());
    trace.steps.emplace_back(live.back()).frees = true;
    live.pop_back();
  }
  const pool_model model{GENERATE(true, false)};
  const std::size_t least = smallest_budget(trace, {}, model).value();
  for (std::size_t pages = 0; pages < 40; ++pages)
    CHECK(serves(trace, {{}, least + pages * simulated_source::page_bytes}, model));
  CHECK_FALSE(serves(trace, {{}, least - simulated_source::page_bytes}, model));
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
