// One device's allocator for PyTorch, a behaviour at a time.
#include "strict_device.hpp"

namespace torch_tests {

TEST_CASE("PyTorch's counters round to 512 bytes, keep small and large apart, and reset as its own do") {
  strict_device device("");
  const pytorch::device_counters& counters = device.own.counters;
  const tensor small = device.take(700);
  device.give(device.take(3 * mib));
  CHECK(counters.allocated_bytes.small.current == 1024);
  CHECK(counters.requested_bytes.all.current == 700);
  CHECK(counters.allocated_bytes.large.peak == 3 * mib);
  CHECK(counters.allocated_blocks.all.added == 2);
  CHECK(counters.reserved_bytes.all.current == 4 * mib);

  device.own.reset_peaks();
  CHECK(counters.allocated_bytes.all.peak == 1024);
  CHECK(counters.allocated_bytes.all.removed == 3 * mib);
  CHECK(device.own.pool_stats().peak_live_bytes == 700 + 3 * mib);
  device.own.reset_totals();
  device.give(small);
  device.own.empty_cache();
  CHECK(counters.allocated_bytes.all.removed == 1024);
  CHECK(counters.reserved_bytes.all.removed == 4 * mib);
  CHECK(counters.reserved_bytes.all.peak == 4 * mib);
}

TEST_CASE("a tensor never touches its stream, which may be captured or may have ended") {
  strict_device device("reserve 8MB");
  CHECK(device.reserved_bytes() == 8 * mib);
  for (const unsigned stream : {0U, 1U, 0U}) device.give(device.take(3 * mib, stream));
  CHECK(device.source->stream_calls == 0);
}

TEST_CASE("a tensor's memory passes to another stream only after a wait for the device, as programs count on") {
  strict_device device("8MB");
  tensor output = device.take(4 * mib, 1);
  output.also_on = 0;  // the allocator is not told of this reader
  device.give(output);
  device.source->finish(1);
  CHECK(device.take(4 * mib, 2).start != output.start);
  CHECK(device.own.counters.events.waits_for_all_streams == 0);

  device.own.begin_capture();
  CHECK_FALSE(device.take(4 * mib, 2));
  device.own.end_capture();
  CHECK(device.take(4 * mib, 2).start == output.start);
  CHECK(device.own.counters.events.waits_for_all_streams == 1);
}

TEST_CASE("a stream of record_stream that fails costs its own blocks, and no later request") {
  struct ended_stream : strict_source {
    ended_stream() : strict_source(true) {}
    void record(event_handle /*event*/, stream_handle /*stream*/) override { throw std::runtime_error("it has ended"); }
  } other;
  strict_device device("");
  const tensor used = device.take(4 * mib);
  device.own.blocks.note_use(*device.own.blocks.find(used.start), {.device = &other});
  device.give(used);
  CHECK(device.take(4 * mib).start != used.start);
  CHECK(device.own.counters.active_bytes.all.current == 8 * mib);
}

TEST_CASE("a block that another stream uses stays active until that stream is done") {
  strict_device device("");
  tensor used = device.take(4 * mib);
  device.record_stream(used, 1);
  device.give(used);
  CHECK(device.take(4 * mib).start != used.start);
  CHECK(device.own.counters.allocated_bytes.all.current == 4 * mib);
  CHECK(device.own.counters.active_bytes.all.current == 8 * mib);
  device.source->finish(1);
  CHECK(device.take(4 * mib).start == used.start);
}

TEST_CASE("a request that finds no memory waits for other streams and collects garbage before it fails") {
  strict_device device("8MB");
  tensor used = device.take(4 * mib);
  tensor garbage = device.take(4 * mib);
  device.record_stream(used, 1);
  device.give(used);
  device.own.collect_garbage = [&] {
    if (garbage) device.give(std::exchange(garbage, {}));
  };
  CHECK(device.take(8 * mib));
  CHECK_FALSE(device.take(1));
  CHECK_FALSE(device.take(SIZE_MAX));
  CHECK(device.own.counters.events.retries == 2);
  CHECK(device.own.counters.events.out_of_memory == 2);
}

TEST_CASE("the budget may fall below what is live and rise again, but not above that of the settings") {
  strict_device device("64MB");
  const tensor kept = device.take(15 * mib);
  device.give(device.take(32 * mib));
  device.own.limit_budget(8 * mib);
  CHECK(device.reserved_bytes() == 16 * mib);
  CHECK_FALSE(device.take(2 * mib));
  CHECK(device.take(mib, 1));
  CHECK(device.own.largest_possible_block(1024 * mib) == 0);
  device.own.limit_budget(1024 * mib);
  CHECK(device.own.largest_possible_block(1024 * mib) == 48 * mib);
  CHECK(device.own.largest_possible_block(10 * mib) == 10 * mib);
  CHECK_FALSE(device.take(49 * mib));
  CHECK(device.take(48 * mib));
  device.give(kept);
}

TEST_CASE("a private pool keeps its memory while it has a user, and then gives it back behind all streams") {
  strict_device device("");
  constexpr pool_id id{0, 1};
  device.route(id, 1);
  const tensor scratch = device.take(20 * mib, 1);
  tensor output = device.take(1000, 1);
  device.give(scratch);
  CHECK_THROWS_WITH(device.route(id, 1), "the private pool (0, 1) already takes allocations");
  device.own.memory.pools.remove_route(id);
  device.own.empty_cache();
  CHECK(device.own.pool_stats().graph_bytes == 22 * mib - 1024);
  CHECK(device.own.counters.inactive_split_bytes.all.current == 2 * mib - 1024);
  CHECK(device.own.counters.segments.all.current == 2);

  device.own.memory.pools.remove_user(id);
  device.own.empty_cache(id);
  CHECK(device.own.counters.segments.all.current == 1);
  // The allocator is not told of this use.
  output.also_on = 2;
  device.give(output);
  device.own.empty_cache();
  CHECK(device.source->maps_nothing());
  CHECK(device.own.memory.pools.find(id) == nullptr);
}

TEST_CASE("the newest route that accepts a stream takes its allocations") {
  strict_device device("");
  device.route({0, 1}, 1);
  device.route({0, 2}, 2);
  for (const unsigned stream : {0U, 1U, 2U})
    CHECK(device.own.blocks.find(device.take(1, stream).start)->place.pool == pool_id{0, stream});
}

TEST_CASE("a pool may serve others when memory is short, and may leave its segments whole") {
  strict_device device("24MB");
  constexpr pool_id id{0, 1};
  device.route(id, 0);
  const tensor first = device.take(20 * mib);
  device.give(first);
  device.own.memory.pools.remove_route(id);
  CHECK_FALSE(device.take(8 * mib));
  device.own.memory.pools.at(id).serves_others_when_short = true;
  device.own.memory.pools.at(id).splits_segments = false;
  const tensor borrowed = device.take(8 * mib);
  CHECK(borrowed.start == first.start);
  CHECK(borrowed.bytes == 20 * mib);
}

TEST_CASE("a custom allocator's segments count towards the budget, and go back to it") {
  strict_device device("32MB");
  constexpr pool_id id{0, 1};
  std::size_t held = 0;
  device.own.memory.pools[id].custom = {.allocate = [&](std::size_t) { return pytorch::pointer_to(++held << 32U); },
                                        .deallocate = [&](void*) { --held; }};
  device.give(device.take(32 * mib));
  device.route(id, 1);
  const pytorch::allocation_request wanted{.bytes = 3 * mib, .stream = strict_source::stream(1)};
  void* first = device.own.allocate(wanted)->place.start;
  CHECK(address_of(first) == std::size_t{1} << 32U);
  CHECK(device.reserved_bytes() == 20 * mib);
  CHECK(device.own.allocate({.bytes = 18 * mib, .stream = wanted.stream}) == nullptr);
  CHECK_FALSE(device.take(13 * mib));
  device.own.memory.pools.remove_route(id);
  device.own.memory.pools.remove_user(id);
  device.own.blocks.free(*device.own.blocks.find(first), nullptr);
  CHECK(device.take(32 * mib));
  CHECK(held == 0);
}

TEST_CASE("growing temporaries share one segment of a private pool, and a tight budget gets a tight one") {
  strict_device device("26MB");
  device.route({0, 1}, 0);
  for (std::size_t bytes = 2 * mib; bytes < 10 * mib; bytes += mib / 4) device.give(device.take(bytes));
  CHECK(device.reserved_bytes() == 20 * mib);
  CHECK(device.take(5 * mib, 1));
}

TEST_CASE("a checkpoint brings back the blocks that a capture left, and later blocks keep clear of them") {
  strict_device device("");
  pytorch::device_allocator& own = device.own;
  constexpr pool_id id{1, 0};
  const auto allocate = [&](std::size_t bytes) { return own.allocate({.bytes = bytes})->place.start; };
  device.route(id, 0);
  void* scratch = allocate(1000);
  void* small = allocate(2000);
  void* large = allocate(5 * mib);
  own.blocks.free(*own.blocks.find(scratch), nullptr);
  const pytorch::checkpoint saved = save_checkpoint(own, id);

  for (void* each : {small, large}) own.blocks.free(*own.blocks.find(each), nullptr);
  void* overlapping = allocate(4000);
  own.blocks.note_use(*own.blocks.find(overlapping), {device.source, strict_source::stream(1)});
  CHECK(restore_checkpoint(own, saved, nullptr) == std::vector{overlapping});
  CHECK(own.blocks.find(small)->requested_bytes == 2000);
  CHECK(own.counters.allocated_bytes.all.current == 2048 + 5 * mib);
  CHECK(own.counters.inactive_split_blocks.all.current == 3);
  CHECK(allocate(1000) == scratch);
  CHECK(address_of(allocate(4000)) == address_of(small) + 2048);

  own.memory.pools.remove_route(id);
  own.memory.pools.remove_user(id);
  CHECK_THROWS_WITH(restore_checkpoint(own, saved, nullptr), "the checkpoint's private pool has been released");
}

}  // namespace torch_tests
