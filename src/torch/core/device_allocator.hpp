// One device's allocator on PyTorch's terms. It knows neither PyTorch's types nor CUDA's.
#pragma once

#include "active_blocks.hpp"

namespace warptune::pytorch {

struct allocation_request {
  std::size_t bytes = 0;
  stream_handle stream = nullptr;
  bool is_external_stream = false;  // PyTorch did not make the stream, so it may end before the block
  call_stack stack = nullptr;
};

/// One thread at a time may use it.
///
/// A block comes from the private pool that a route names, or else from the shared pool. The shared pool touches a
/// block's stream at the free. So the blocks of external streams come from a private pool with the default id, which
/// has no user.
class device_allocator {
 public:
  device_allocator(const memory::settings& chosen, memory::upstream from)
      : memory(chosen, std::move(from), counters, trace) {}
  device_allocator(const device_allocator&) = delete;
  device_allocator& operator=(const device_allocator&) = delete;

  /// Null if there is no memory, even after all that is idle went back.
  const active_block* allocate(const allocation_request& wanted) {
    assert(wanted.bytes > 0);
    if (blocks.has_pending_frees()) blocks.complete_pending_frees(pending_frees::patience::poll);
    block_place place = find_place(wanted);
    if (place.start == nullptr) place = find_place_when_short(wanted);
    if (place.start == nullptr) {
      ++counters.events.out_of_memory;
      return nullptr;
    }
    return &blocks.add(place, wanted.bytes, wanted.stream, wanted.stack);
  }

  /// Gives back idle memory: that of one private pool, or by default all. It does nothing while a capture may be under
  /// way, since it waits for the device.
  void empty_cache(pool_id only = {}) {
    if (memory.pools.has_route()) return;
    wait_for_pending_frees();
    const std::size_t returned_bytes = memory.release_unused_pools(only);
    const std::size_t kept_bytes = only == pool_id{} ? 0 : memory.shared.stats().reserved_bytes - returned_bytes;
    memory.shared.trim(kept_bytes);
  }

  void begin_route(pool_id id, private_pools::stream_filter filter) {
    memory.shared.expect_capture(true);
    memory.pools.add_route(id, std::move(filter));
  }

  void end_route(pool_id id) {
    memory.pools.remove_route(id);
    memory.shared.expect_capture(memory.pools.has_route());
  }

  void wait_for_pending_frees() {
    ++counters.events.waits_for_all_streams;
    blocks.complete_pending_frees(pending_frees::patience::wait);
  }

  void reset_peaks() {
    counters.for_each([](classed_counter& each) { each.reset_peaks(); });
    for (auto& [id, pool] : memory.pools) pool.reserved_bytes.reset_peaks();
  }

  void reset_totals() {
    counters.events = {};
    counters.for_each([](classed_counter& each) { each.reset_totals(); });
    for (auto& [id, pool] : memory.pools) pool.reserved_bytes.reset_totals();
  }

  /// The pool's own statistics, in which the live blocks are tensors and never segments.
  memory::statistics pool_stats() {
    memory::statistics now = memory.shared.stats();
    now.live_bytes = blocks.lifetime().live_bytes;
    now.peak_live_bytes = blocks.lifetime().peak_live_bytes;
    now.allocations = blocks.lifetime().allocations;
    now.live_blocks = counters.allocated_blocks.all.current;
    now.failed_allocations = counters.events.out_of_memory;
    now.reserved_bytes = counters.reserved_bytes.all.current;
    now.peak_reserved_bytes = std::max(now.peak_reserved_bytes, counters.reserved_bytes.all.peak);
    now.budget_bytes = memory.budget_bytes();
    for (auto& [id, pool] : memory.pools) {
      for (const auto& [key, heap] : pool.heaps) now.graph_bytes += heap.free_bytes();
    }
    return now;
  }

  /// The largest block that could be had, if the device has `free_bytes` outside the pool.
  std::size_t largest_possible_block(std::size_t free_bytes) const {
    const std::size_t reserved = counters.reserved_bytes.all.current;
    const std::size_t room = memory.budget_bytes() - std::min(memory.budget_bytes(), reserved);
    return std::max(std::min(room, free_bytes), memory.shared.stats().largest_free_bytes);
  }

  trace_sink trace;                       // empty while nobody listens
  std::function<void()> collect_garbage;  // frees the tensors that only wait for a collection, if it is set
  device_counters counters;
  device_memory memory;
  active_blocks blocks{memory, counters, trace};

 private:
  block_place find_place(const allocation_request& wanted) {
    if (wanted.bytes > memory::detail::most_bytes) return {};
    private_pool* pool = memory.pools.routed_from(wanted.stream);
    if (pool == nullptr && wanted.is_external_stream) pool = &memory.pools[{}];
    if (pool == nullptr) return memory.from_shared_pool(wanted.bytes, wanted.stream);
    return memory.from_private_pool(*pool, wanted.bytes, wanted.stream, wanted.stack);
  }

  block_place find_place_when_short(const allocation_request& wanted) {
    if (wanted.bytes > memory::detail::most_bytes) return {};
    ++counters.events.retries;
    if (collect_garbage) collect_garbage();
    wait_for_pending_frees();
    if (!memory.pools.has_route()) memory.release_unused_pools();
    const private_pool* routed = memory.pools.routed_from(wanted.stream);
    // The shared pool gives back idle memory for its own needs, but not for those of a custom allocator.
    if (routed != nullptr && routed->has_custom_memory()) memory.shared.trim(0);
    if (const block_place place = find_place(wanted); place.start != nullptr || routed != nullptr) return place;
    for (auto& [id, pool] : memory.pools) {
      if (!pool.serves_others_when_short) continue;
      const block_place place = memory.from_held_segments(pool, wanted.bytes, wanted.stream);
      if (place.start != nullptr) return place;
    }
    return {};
  }
};

}  // namespace warptune::pytorch
