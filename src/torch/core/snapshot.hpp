// A device's memory as segments that are filled with blocks, which is how PyTorch's tools read it.
#pragma once

#include "device_allocator.hpp"

namespace warptune::pytorch {

struct snapshot_block {
  extent memory;
  const active_block* active = nullptr;  // null if it is free
};

struct snapshot_segment {
  extent memory;
  bool is_shared = false;  // a run of the shared pool's addresses, which serves all streams and sizes
  stream_handle stream = nullptr;
  size_class kind = size_class::large;
  pool_id pool = {};
  std::optional<std::uint64_t> custom_serial = {};  // of a custom allocator's segment
  call_stack stack = nullptr;
  std::vector<snapshot_block> blocks = {};  // by address, with no gap
};

namespace detail {

/// Each run of neighbours is a segment. A stitched block shows at its own address, and its parts leave gaps.
inline std::vector<snapshot_segment> shared_segments(device_allocator& device) {
  std::vector<snapshot_block> blocks;
  for (const extent each : device.memory.shared.free_ranges()) {
    if (each.bytes() > 0) blocks.push_back({.memory = each});
  }
  for (const auto& [start, each] : device.blocks.all()) {
    if (each.place.heap == nullptr)
      blocks.push_back({{address_of(start), address_of(start) + each.place.bytes}, &each});
  }
  std::ranges::sort(blocks, {}, &snapshot_block::memory);

  std::vector<snapshot_segment> segments;
  for (const snapshot_block& each : blocks) {
    if (segments.empty() || segments.back().memory.end != each.memory.start)
      segments.push_back({.memory = each.memory, .is_shared = true});
    segments.back().memory.end = each.memory.end;
    segments.back().blocks.push_back(each);
  }
  return segments;
}

/// The blocks of a private pool's segment: the free ones, and the active ones between them.
inline std::vector<snapshot_block> blocks_in(const device_allocator& device, extent segment,
                                             const std::vector<extent>& free) {
  std::vector<snapshot_block> blocks;
  auto next_free = free.begin();
  for (std::uintptr_t at = segment.start; at < segment.end; at = blocks.back().memory.end) {
    if (next_free != free.end() && next_free->start == at) {
      blocks.push_back({.memory = *next_free++});
    } else {
      const active_block& active = device.blocks.all().at(pointer_to(at));
      blocks.push_back({.memory = {at, at + active.place.bytes}, .active = &active});
    }
  }
  return blocks;
}

}  // namespace detail

/// The segments of one private pool, or by default all, by address. They are valid until the device's next change.
inline std::vector<snapshot_segment> take_snapshot(device_allocator& device, pool_id only = {}) {
  std::vector<snapshot_segment> segments;
  if (only == pool_id{}) segments = detail::shared_segments(device);
  for (const auto& [id, pool] : device.memory.pools) {
    if (only != pool_id{} && only != id) continue;
    for (const auto& [key, heap] : pool.heaps) {
      for (const auto& [start, each] : heap.segments()) {
        segments.push_back({.memory = each.memory,
                            .stream = key.first,
                            .kind = key.second,
                            .pool = id,
                            .custom_serial = pool.has_custom_memory() ? std::optional(each.serial) : std::nullopt,
                            .stack = each.stack,
                            .blocks = detail::blocks_in(device, each.memory, heap.free_blocks(each))});
      }
    }
  }
  std::ranges::sort(segments, {}, &snapshot_segment::memory);
  return segments;
}

}  // namespace warptune::pytorch
