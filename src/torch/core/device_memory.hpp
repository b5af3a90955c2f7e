// Where a device's blocks come from, and how idle memory goes back, within one budget.
#pragma once

#include "private_pools.hpp"
#include "shared_pool.hpp"

namespace warptune::pytorch {

/// A block's memory.
struct block_place {
  void* start = nullptr;  // null if there was no memory
  std::size_t bytes = 0;
  pool_id pool = {};
  segment_heap* heap = nullptr;  // null in the shared pool
  segment_heap::block_id id = 0;
};

class device_memory {
 public:
  device_memory(const memory::settings& chosen, memory::upstream from, device_counters& counters,
                const trace_sink& trace)
      : upstream(std::move(from)),
        shared(chosen, *upstream, counters, trace),
        counters_(counters),
        trace_(trace),
        most_budget_bytes_(chosen.budget_bytes),
        budget_bytes_(chosen.budget_bytes) {}

  std::size_t budget_bytes() const { return budget_bytes_; }

  void limit_budget(std::size_t bytes) {
    budget_bytes_ = std::min(bytes, most_budget_bytes_);
    update_shared_budget();
  }

  std::size_t shared_budget_bytes() const {
    if (budget_bytes_ == memory::unlimited) return memory::unlimited;
    return budget_bytes_ - std::min(budget_bytes_, custom_bytes_);
  }

  block_place from_shared_pool(std::size_t bytes, stream_handle stream) {
    return {.start = shared.allocate(bytes, stream), .bytes = rounded(bytes)};
  }

  /// From the segments that a private pool has.
  block_place from_held_segments(private_pool& pool, std::size_t bytes, stream_handle stream) {
    const auto found = pool.heaps.find({stream, class_of(bytes)});
    if (found == pool.heaps.end()) return {};
    return take(pool, found->second, found->second.find(rounded(bytes)), rounded(bytes));
  }

  block_place from_private_pool(private_pool& pool, std::size_t bytes, stream_handle stream, const call_stack& stack) {
    if (const block_place held = from_held_segments(pool, bytes, stream); held.start != nullptr) return held;
    const size_class kind = class_of(bytes);
    std::size_t segment_bytes = pool.segment_bytes(rounded(bytes));
    void* start = pool.has_custom_memory() ? allocate_custom(pool, kind, segment_bytes) : shared.lend(segment_bytes);
    if (start == nullptr && !pool.has_custom_memory() && segment_bytes > rounded(bytes)) {
      segment_bytes = rounded(bytes);
      start = shared.lend(segment_bytes);
    }
    if (start == nullptr) return {};
    pool.reserved_bytes.add(kind, segment_bytes);
    const extent memory{address_of(start), address_of(start) + segment_bytes};
    // PyTorch's viewer joins mapped neighbours, and can take only a mapping out of those again.
    const action what = pool.has_custom_memory() ? action::segment_allocated : action::mapped;
    if (trace_)
      trace_({.what = what,
              .address = memory.start,
              .bytes = segment_bytes,
              .stream = stream,
              .pool = pool.id,
              .stack = stack});
    segment_heap& heap = pool.heaps.try_emplace({stream, kind}, kind, counters_).first->second;
    return take(pool, heap, heap.add_segment({.memory = memory, .serial = ++segments_made_, .stack = stack}),
                rounded(bytes));
  }

  /// Gives back the idle segments of private pools that have no user: those of one pool, or by default of all. No
  /// queued work may touch them. The result is how many bytes returned to the shared pool.
  std::size_t release_unused_pools(pool_id only = {}) {
    std::size_t returned_bytes = 0;
    for (auto& [id, pool] : pools) {
      if (pool.users > 0 || (only != pool_id{} && only != id)) continue;
      for (auto& [key, heap] : pool.heaps) {
        for (const extent each : heap.remove_idle_segments()) {
          release_segment(pool, key, each);
          if (!pool.has_custom_memory()) returned_bytes += each.bytes();
        }
      }
    }
    pools.erase_empty();
    return returned_bytes;
  }

  memory::upstream upstream;
  shared_pool shared;
  private_pools pools;

 private:
  using action = trace_event::action;

  static block_place take(private_pool& pool, segment_heap& heap, segment_heap::placement place, std::size_t bytes) {
    if (!place) return {};
    if (!pool.splits_segments) bytes = heap.bytes_at(place);
    return {.start = pointer_to(place.address),
            .bytes = bytes,
            .pool = pool.id,
            .heap = &heap,
            .id = heap.take(place, bytes)};
  }

  void update_shared_budget() { shared.limit_budget(shared_budget_bytes()); }

  void* allocate_custom(private_pool& pool, size_class kind, std::size_t bytes) {
    if (counters_.reserved_bytes.all.current + bytes > budget_bytes_) return nullptr;
    void* start = pool.custom.allocate(bytes);
    if (start == nullptr) return nullptr;
    counters_.reserved_bytes.add(kind, bytes);
    ++counters_.events.upstream_allocations;
    custom_bytes_ += bytes;
    update_shared_budget();
    return start;
  }

  void release_segment(private_pool& pool, private_pool::heap_key key, extent memory) {
    const auto [stream, kind] = key;
    pool.reserved_bytes.remove(kind, memory.bytes());
    const action what = pool.has_custom_memory() ? action::segment_freed : action::unmapped;
    if (trace_)
      trace_({.what = what, .address = memory.start, .bytes = memory.bytes(), .stream = stream, .pool = pool.id});
    if (!pool.has_custom_memory()) return shared.take_back(pointer_to(memory.start));
    pool.custom.deallocate(pointer_to(memory.start));
    counters_.reserved_bytes.remove(kind, memory.bytes());
    ++counters_.events.upstream_frees;
    custom_bytes_ -= memory.bytes();
    update_shared_budget();
  }

  device_counters& counters_;
  const trace_sink& trace_;
  std::size_t most_budget_bytes_;
  std::size_t budget_bytes_;
  std::uint64_t segments_made_ = 0;
  std::size_t custom_bytes_ = 0;  // held from custom allocators
};

}  // namespace warptune::pytorch
