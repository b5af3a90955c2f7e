// One device's allocator on PyTorch's terms. It knows neither PyTorch's types nor CUDA's.
#pragma once

#include "active_blocks.hpp"

namespace warptune::pytorch {

struct allocation_request {
  std::size_t bytes = 0;
  stream_handle stream = nullptr;
  call_stack stack = nullptr;
};

/// A block comes from the private pool that a route names, or else from the shared pool. One thread at a time may use
/// it.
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
    if (memory.shared.wants_wait() && may_wait_for_device(wanted.stream)) memory.shared.wait_for_device();
    const block_place place = find_place(wanted);
    if (place.start == nullptr) {
      ++counters.events.out_of_memory;
      ++failed_allocations_;
      return nullptr;
    }
    return &blocks.add(place, wanted.bytes, wanted.stream, wanted.stack);
  }

  /// Gives back idle memory: that of one private pool, or by default all. It does nothing during a capture, since it
  /// waits for the device.
  void empty_cache(pool_id only = {}) {
    if (captures_ > 0 || counters.reserved_bytes.all.current == 0) return memory.pools.erase_empty();
    const std::size_t returned_bytes = reclaim(only);
    memory.shared.trim(only == pool_id{} ? 0 : memory.shared.stats().reserved_bytes - returned_bytes);
  }

  /// The budget of the settings stays the upper limit.
  void limit_budget(std::size_t bytes) {
    memory.limit_budget(bytes);
    if (captures_ > 0 || counters.reserved_bytes.all.current <= memory.budget_bytes()) return;
    reclaim();
    memory.shared.trim(memory.shared_budget_bytes());
  }

  /// PyTorch announces its captures, in which a wait for the device would be an error.
  void begin_capture() { ++captures_; }
  void end_capture() { captures_ = std::max(captures_ - 1, 0); }

  void wait_for_pending_frees() { blocks.complete_pending_frees(pending_frees::patience::wait); }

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
    now.free_bytes = 0;
    for (const extent each : memory.shared.free_ranges()) {
      now.free_bytes += each.bytes();
      now.largest_free_bytes = std::max(now.largest_free_bytes, each.bytes());
    }
    now.live_bytes = blocks.lifetime().live_bytes;
    now.peak_live_bytes = blocks.lifetime().peak_live_bytes;
    now.allocations = blocks.lifetime().allocations;
    now.live_blocks = counters.allocated_blocks.all.current;
    now.failed_allocations = failed_allocations_;
    now.reserved_bytes = counters.reserved_bytes.all.current;
    now.peak_reserved_bytes = std::max(now.peak_reserved_bytes, counters.reserved_bytes.all.peak);
    now.budget_bytes = memory.budget_bytes();
    for (auto& [id, pool] : memory.pools) {
      for (const auto& [key, heap] : pool.heaps) now.graph_bytes += heap.free_bytes();
    }
    return now;
  }

  /// The largest block that could be had, if the device has `free_bytes` outside the pool.
  std::size_t largest_possible_block(std::size_t free_bytes) {
    const std::size_t reserved = counters.reserved_bytes.all.current;
    const std::size_t room = memory.budget_bytes() - std::min(memory.budget_bytes(), reserved);
    return std::max(std::min(room, free_bytes), pool_stats().largest_free_bytes);
  }

  trace_sink trace;                       // empty while nobody listens
  std::function<void()> collect_garbage;  // frees the tensors that only wait for a collection, if it is set
  device_counters counters;
  device_memory memory;
  active_blocks blocks{memory, counters, trace};

 private:
  bool may_wait_for_device(stream_handle stream) const {
    return captures_ == 0 && !memory.upstream->is_captured(stream);
  }

  /// Waits for the device, after which all free memory is the shared pool's, and any stream may have it. It gives the
  /// bytes that private pools returned.
  std::size_t reclaim(pool_id only = {}) {
    wait_for_pending_frees();
    memory.shared.wait_for_device();
    return memory.release_unused_pools(only);
  }

  /// Tries ever more costly means.
  block_place find_place(const allocation_request& wanted) {
    if (wanted.bytes > memory::detail::most_bytes) return {};
    if (const block_place place = from_own_pool(wanted); place.start != nullptr) return place;
    if (const block_place place = from_spare_pools(wanted); place.start != nullptr) return place;

    ++counters.events.retries;
    if (collect_garbage) collect_garbage();
    if (may_wait_for_device(wanted.stream)) reclaim();
    // The shared pool gives back idle memory for its own needs, but not for those of a custom allocator.
    const private_pool* routed = memory.pools.routed_from(wanted.stream);
    if (routed != nullptr && routed->has_custom_memory()) memory.shared.trim(0);
    return from_own_pool(wanted);
  }

  block_place from_own_pool(const allocation_request& wanted) {
    private_pool* routed = memory.pools.routed_from(wanted.stream);
    if (routed == nullptr) return memory.from_shared_pool(wanted.bytes, wanted.stream);
    return memory.from_private_pool(*routed, wanted.bytes, wanted.stream, wanted.stack);
  }

  /// Only ordinary tensors may use the pools that serve others when memory is short.
  block_place from_spare_pools(const allocation_request& wanted) {
    if (memory.pools.routed_from(wanted.stream) != nullptr) return {};
    for (auto& [id, pool] : memory.pools) {
      if (!pool.serves_others_when_short) continue;
      const block_place place = memory.from_held_segments(pool, wanted.bytes, wanted.stream);
      if (place.start != nullptr) return place;
    }
    return {};
  }

  int captures_ = 0;
  std::uint64_t failed_allocations_ = 0;  // no reset changes it
};

}  // namespace warptune::pytorch
