// The allocator's statistics, snapshots and events in c10's types.
#pragma once

#include <c10/cuda/CUDACachingAllocator.h>
#include <torch/headeronly/version.h>

#include "../core/snapshot.hpp"

namespace warptune::pytorch {

namespace caching = c10::cuda::CUDACachingAllocator;

inline std::shared_ptr<c10::GatheredContext> context_of(const call_stack& stack) {
  return std::static_pointer_cast<c10::GatheredContext>(stack);
}

inline c10::CachingAllocator::Stat stat_of(const counter& own) {
  return {.current = static_cast<std::int64_t>(own.current),
          .peak = static_cast<std::int64_t>(own.peak),
          .allocated = static_cast<std::int64_t>(own.added),
          .freed = static_cast<std::int64_t>(own.removed)};
}

inline c10::CachingAllocator::StatArray stats_of(const classed_counter& own) {
  return {stat_of(own.all), stat_of(own.small), stat_of(own.large)};
}

inline caching::DeviceStats stats_of(device_allocator& device) {
  const device_counters& own = device.counters;
  caching::DeviceStats stats;
  stats.allocation = stats_of(own.allocated_blocks);
  stats.segment = stats_of(own.segments);
  stats.active = stats_of(own.active_blocks);
  stats.inactive_split = stats_of(own.inactive_split_blocks);
  stats.allocated_bytes = stats_of(own.allocated_bytes);
  stats.reserved_bytes = stats_of(own.reserved_bytes);
  stats.active_bytes = stats_of(own.active_bytes);
  stats.inactive_split_bytes = stats_of(own.inactive_split_bytes);
  stats.requested_bytes = stats_of(own.requested_bytes);
  stats.num_alloc_retries = static_cast<std::int64_t>(own.events.retries);
  stats.num_ooms = static_cast<std::int64_t>(own.events.out_of_memory);
  stats.num_sync_all_streams = static_cast<std::int64_t>(own.events.waits_for_all_streams);
  stats.num_device_alloc = static_cast<std::int64_t>(own.events.upstream_allocations);
  stats.num_device_free = static_cast<std::int64_t>(own.events.upstream_frees);
  stats.max_split_size = -1;  // no limit
#if TORCH_VERSION_MINOR >= 13
  for (const auto& [id, pool] : device.memory.pools) {
    stats.reserved_bytes_by_private_pools[id] = stats_of(pool.reserved_bytes);
  }
#endif
  return stats;
}

inline caching::SegmentInfo info_of(const snapshot_segment& own, int device) {
  caching::SegmentInfo info;
  info.device = static_cast<c10::DeviceIndex>(device);
  // NCCL registers a pool's segments in this order, and refuses those that have no place in it.
  if (own.custom_serial) info.registration_counter = static_cast<std::int32_t>(*own.custom_serial);
  info.address = own.memory.start;
  info.total_size = own.memory.bytes();
  info.stream = own.stream;
  info.is_large = own.kind == size_class::large;
  info.is_expandable = own.is_shared;
  info.owner_private_pool_id = own.pool;
  info.context_when_allocated = context_of(own.stack);
  for (const auto& [memory, active] : own.blocks) {
    caching::BlockInfo& block = info.blocks.emplace_back();
    block.size = memory.bytes();
    if (active == nullptr) continue;
    block.requested_size = active->requested_bytes;
    block.allocated = active->is_allocated();
    block.active = true;
    block.context_when_allocated = context_of(active->stack);
    info.requested_size += block.requested_size;
    info.active_size += block.size;
    if (block.allocated) info.allocated_size += block.size;
  }
  return info;
}

inline caching::TraceEntry::Action action_of(trace_event::action own) {
  using enum trace_event::action;
  using enum caching::TraceEntry::Action;
  switch (own) {
    case allocated: return ALLOC;
    case free_requested: return FREE_REQUESTED;
    case free_completed: return FREE_COMPLETED;
    case segment_allocated: return SEGMENT_ALLOC;
    case segment_freed: return SEGMENT_FREE;
    case mapped: return SEGMENT_MAP;
    case unmapped: break;
  }
  return SEGMENT_UNMAP;
}

}  // namespace warptune::pytorch
