// A device's blocks, from their allocation until the last stream is done with them.
#pragma once

#include <unordered_map>

#include "device_memory.hpp"
#include "pending_frees.hpp"

namespace warptune::pytorch {

struct active_block {
  block_place place;
  std::size_t requested_bytes = 0;
  stream_handle stream = nullptr;
  std::uint64_t serial = 0;  // tells it from other blocks that had its address
  call_stack stack = nullptr;
  std::vector<stream_use> uses = {};  // by other streams
  std::size_t awaited_uses = 0;       // once it is freed

  bool is_allocated() const { return awaited_uses == 0; }
};

class active_blocks {
 public:
  /// Figures of the blocks as they were requested, which no reset changes.
  struct totals {
    std::size_t live_bytes = 0;
    std::size_t peak_live_bytes = 0;
    std::uint64_t allocations = 0;
  };

  active_blocks(device_memory& memory, device_counters& counters, const trace_sink& trace)
      : memory_(memory), counters_(counters), trace_(trace) {}

  const std::unordered_map<const void*, active_block>& all() const { return all_; }
  const totals& lifetime() const { return totals_; }
  bool has_pending_frees() const { return !pending_.empty(); }

  /// Null unless an allocated block starts there.
  active_block* find(const void* start) {
    const auto found = all_.find(start);
    return found != all_.end() && found->second.is_allocated() ? &found->second : nullptr;
  }

  const active_block& add(const block_place& place, std::size_t requested_bytes, stream_handle stream,
                          const call_stack& stack) {
    const auto [entry, is_new] = all_.try_emplace(place.start, active_block{.place = place,
                                                                            .requested_bytes = requested_bytes,
                                                                            .stream = stream,
                                                                            .serial = ++totals_.allocations,
                                                                            .stack = stack});
    assert(is_new);
    const size_class kind = class_of(requested_bytes);
    counters_.allocated_blocks.add(kind, 1);
    counters_.allocated_bytes.add(kind, place.bytes);
    counters_.active_blocks.add(kind, 1);
    counters_.active_bytes.add(kind, place.bytes);
    counters_.requested_bytes.add(kind, requested_bytes);
    totals_.live_bytes += requested_bytes;
    totals_.peak_live_bytes = std::max(totals_.peak_live_bytes, totals_.live_bytes);
    trace(action::allocated, entry->second, stack);
    return entry->second;
  }

  void note_use(active_block& block, stream_use use) const {
    const bool is_own_stream = use == stream_use{memory_.upstream.get(), block.stream};
    if (!is_own_stream && std::ranges::count(block.uses, use) == 0) block.uses.push_back(use);
  }

  /// The block's memory is reused once the work that its other streams have now is done.
  void free(active_block& block, const call_stack& stack) {
    assert(block.is_allocated());
    const size_class kind = class_of(block.requested_bytes);
    counters_.allocated_blocks.remove(kind, 1);
    counters_.allocated_bytes.remove(kind, block.place.bytes);
    totals_.live_bytes -= block.requested_bytes;
    trace(action::free_requested, block, stack);
    if (block.uses.empty()) return complete_free(block, stack);
    block.awaited_uses = block.uses.size();
    for (const stream_use each : std::exchange(block.uses, {})) pending_.add(each, block.place.start);
  }

  void complete_pending_frees(pending_frees::patience how) {
    for (void* each : pending_.take_finished(how)) {
      active_block& block = all_.at(each);
      assert(block.awaited_uses > 0);
      if (block.awaited_uses > 1) {
        --block.awaited_uses;
      } else {
        complete_free(block, nullptr);
      }
    }
  }

 private:
  using action = trace_event::action;

  void complete_free(active_block& block, const call_stack& stack) {
    const size_class kind = class_of(block.requested_bytes);
    counters_.active_blocks.remove(kind, 1);
    counters_.active_bytes.remove(kind, block.place.bytes);
    counters_.requested_bytes.remove(kind, block.requested_bytes);
    trace(action::free_completed, block, stack);
    const auto gone = all_.extract(block.place.start);
    if (block.place.heap != nullptr) return block.place.heap->free(block.place.id);
    memory_.shared.deallocate(block.place.start, block.requested_bytes, block.stream);
  }

  /// An event with no calls of its own shows those of the allocation.
  void trace(action what, const active_block& block, const call_stack& stack) const {
    if (!trace_) return;
    trace_({.what = what,
            .address = address_of(block.place.start),
            .bytes = block.requested_bytes,
            .stream = block.stream,
            .pool = block.place.pool,
            .stack = stack != nullptr ? stack : block.stack});
  }

  device_memory& memory_;
  device_counters& counters_;
  const trace_sink& trace_;
  std::unordered_map<const void*, active_block> all_;
  pending_frees pending_;
  totals totals_;
};

}  // namespace warptune::pytorch
