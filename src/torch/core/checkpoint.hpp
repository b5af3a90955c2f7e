// Saves which blocks of a private pool are allocated, and brings that state back.
//
// The launch of a graph makes tensors that the allocator never sees. Before `torch.compile` captures a further graph
// behind it, it restores the state from the end of that graph's capture, so that the new one keeps clear of them.
#pragma once

#include "device_allocator.hpp"

namespace warptune::pytorch {

struct checkpoint {
  struct block {
    extent memory;
    std::size_t requested_bytes = 0;
    stream_handle stream = nullptr;
  };

  pool_id pool;
  std::vector<block> blocks;  // by address
};

inline checkpoint save_checkpoint(device_allocator& device, pool_id id) {
  checkpoint saved{.pool = device.memory.pools.at(id).id, .blocks = {}};
  for (const auto& [start, each] : device.blocks.all()) {
    if (each.place.pool != id || !each.is_allocated()) continue;
    const extent memory{address_of(start), address_of(start) + each.place.bytes};
    saved.blocks.push_back({.memory = memory, .requested_bytes = each.requested_bytes, .stream = each.stream});
  }
  std::ranges::sort(saved.blocks, {}, &checkpoint::block::memory);
  return saved;
}

/// Frees all of the pool's blocks, and allocates those of the checkpoint. It gives the blocks that it freed.
inline std::vector<void*> restore_checkpoint(device_allocator& device, const checkpoint& saved,
                                             const call_stack& stack) {
  private_pool& pool = device.memory.pools.at(saved.pool);
  // Only a pool with a user is sure to have kept the checkpoint's segments.
  if (pool.users == 0) throw std::logic_error("the checkpoint's private pool has been released");

  std::vector<void*> freed;
  for (const checkpoint::block& each : save_checkpoint(device, saved.pool).blocks)
    freed.push_back(pointer_to(each.memory.start));
  for (void* each : freed) device.blocks.free(*device.blocks.find(each), stack);
  device.wait_for_pending_frees();

  for (const auto& [memory, requested_bytes, stream] : saved.blocks) {
    segment_heap& heap = pool.heaps.at({stream, class_of(requested_bytes)});
    const segment_heap::placement place = heap.find_exactly(memory);
    if (!place) throw std::logic_error("a checkpoint cannot be restored while a capture uses one of its blocks");
    const block_place taken{.start = pointer_to(memory.start),
                            .bytes = memory.bytes(),
                            .pool = saved.pool,
                            .heap = &heap,
                            .id = heap.take(place, memory.bytes())};
    device.blocks.add(taken, requested_bytes, stream, stack);
  }
  return freed;
}

}  // namespace warptune::pytorch
