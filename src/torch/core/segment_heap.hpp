// The segments that a private pool has for one stream and one size class, and the blocks in them.
#pragma once

#include <map>

#include "counters.hpp"
#include "trace_event.hpp"

namespace warptune::pytorch {

/// A freed block may be taken again at once, since all of them serve one stream.
class segment_heap {
 public:
  using block_id = memory::detail::block_id;
  using placement = memory::detail::placement;

  struct segment {
    extent memory;
    std::uint64_t serial = 0;  // in the order in which the device's segments were made
    call_stack stack = nullptr;
    block_id first = 0;
  };

  segment_heap(size_class kind, device_counters& counters) : kind_(kind), counters_(counters) {}

  const std::map<std::uintptr_t, segment>& segments() const { return segments_; }
  const segment& segment_around(std::uintptr_t address) const {
    return std::prev(segments_.upper_bound(address))->second;
  }

  placement add_segment(segment added) {
    added.first = heap_.add_segment(added.memory.start, added.memory.bytes(), memory::detail::settled);
    segments_[added.memory.start] = added;
    counters_.segments.add(kind_, 1);
    return {added.first, added.memory.start};
  }

  std::size_t free_bytes() const { return heap_.free_bytes(0); }

  /// The free blocks of a segment.
  std::vector<extent> free_blocks(const segment& whole) const {
    std::vector<extent> found;
    for (block_id id = whole.first; id != 0; id = heap_[id].after) {
      if (heap_[id].is_free()) found.push_back({heap_[id].address, heap_[id].end()});
    }
    return found;
  }

  /// Forgets the segments that have no block, and gives their memory.
  std::vector<extent> remove_idle_segments() {
    std::vector<extent> idle;
    heap_.drop_idle_segments([&](const auto& each, memory::detail::owner_id /*owner*/) {
      idle.push_back({each.start, each.start + each.bytes});
      return true;
    });
    for (const extent each : idle) segments_.erase(each.start);
    counters_.segments.remove(kind_, idle.size());
    return idle;
  }

  /// The free block that fits best, if there is one.
  placement find(std::size_t bytes) const { return heap_.find(0, {.bytes = bytes}); }
  std::size_t bytes_at(placement place) const { return heap_[place.first].bytes; }

  /// The free block around these addresses, if they are free.
  placement find_exactly(extent wanted) const {
    if (segments_.empty() || wanted.start < segments_.begin()->first) return {};
    block_id id = segment_around(wanted.start).first;
    while (id != 0 && heap_[id].end() <= wanted.start) id = heap_[id].after;
    if (!heap_[id].is_free() || heap_[id].end() < wanted.end) return {};
    return {id, wanted.start};
  }

  block_id take(placement place, std::size_t bytes) {
    heap_.prepare();
    uncount_hole(place.first);
    const bool leaves_head = heap_[place.first].address < place.address;
    const bool leaves_tail = heap_[place.first].end() > place.address + bytes;
    const block_id id = heap_.take(place, bytes, memory::detail::settled);
    if (leaves_head) count_hole(heap_[id].before);
    if (leaves_tail) count_hole(heap_[id].after);
    return id;
  }

  void free(block_id id) {
    heap_.prepare();
    const block_id before = heap_[id].before;
    const block_id merged = heap_[before].is_free() ? before : id;
    uncount_hole(before);
    uncount_hole(heap_[id].after);
    heap_.free_block(id, memory::detail::settled);
    count_hole(merged);
  }

 private:
  bool is_split(block_id id) const { return heap_[id].before != 0 || heap_[id].after != 0; }
  bool is_hole(block_id id) const { return heap_[id].is_free() && is_split(id); }

  void count_hole(block_id id) {
    if (!is_hole(id)) return;
    counters_.inactive_split_blocks.add(kind_, 1);
    counters_.inactive_split_bytes.add(kind_, heap_[id].bytes);
  }

  void uncount_hole(block_id id) {
    if (!is_hole(id)) return;
    counters_.inactive_split_blocks.remove(kind_, 1);
    counters_.inactive_split_bytes.remove(kind_, heap_[id].bytes);
  }

  size_class kind_;
  device_counters& counters_;
  memory::detail::heap heap_;
  std::map<std::uintptr_t, segment> segments_;
};

}  // namespace warptune::pytorch
