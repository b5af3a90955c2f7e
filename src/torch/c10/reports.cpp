// The allocator's statistics, snapshots and history.

#include <c10/cuda/CUDAFunctions.h>

#include "allocator.hpp"

namespace warptune::pytorch {

caching::DeviceStats allocator::getDeviceStats(c10::DeviceIndex device) {
  TORCH_CHECK(device >= 0 && device < device_count_, "Invalid device argument ", static_cast<int>(device));
  caching::DeviceStats stats;
  if_open(device, [&](device_allocator& own) { stats = stats_of(own); });
  return stats;
}

void allocator::resetAccumulatedStats(c10::DeviceIndex device) {
  if_open(device, [](device_allocator& own) { own.reset_totals(); });
}

void allocator::resetPeakStats(c10::DeviceIndex device) {
  if_open(device, [](device_allocator& own) { own.reset_peaks(); });
}

/// cuDNN's search takes this as the most workspace to try. A caller that knows the device's free bytes passes them.
void allocator::cacheInfo(c10::DeviceIndex device, std::size_t* largest_bytes) {
  cuda_device& home = devices_[device];
  const std::size_t free_bytes = *largest_bytes != 0 ? *largest_bytes : home.ask_capacity().free_bytes;
  *largest_bytes = home.locked([&](device_allocator& own) { return own.largest_possible_block(free_bytes); });
}

std::vector<caching::StreamSegmentSize> allocator::getExpandableSegmentSizes(c10::DeviceIndex device) {
  std::vector<caching::StreamSegmentSize> sizes;
  if_open(device,
          [&](device_allocator& own) { sizes.emplace_back(nullptr, false, own.memory.shared.stats().reserved_bytes); });
  return sizes;
}

caching::SnapshotInfo allocator::snapshot(c10::MempoolId_t only, bool has_traces) {
  caching::SnapshotInfo snapshot{};
  snapshot.config_metadata.max_split_size = SIZE_MAX;
  snapshot.config_metadata.expandable_segments = true;
  devices_.for_each([&](cuda_device& device) {
    device.locked([&](device_allocator& own) {
      for (const snapshot_segment& each : take_snapshot(own, only))
        snapshot.segments.push_back(info_of(each, device.ordinal()));
      // If all events are on stream 0, PyTorch's viewer drops their streams, and then fails to join mapped neighbours.
      // So this one has that stream's other name.
      history_.add(history_.entry_for(
          history::action::SNAPSHOT, device.ordinal(),
          {.bytes = own.counters.active_bytes.all.current, .stream = cudaStreamLegacy, .pool = only}));
    });
  });
  if (!has_traces) return snapshot;
  snapshot.device_traces.resize(static_cast<std::size_t>(device_count_));
  history_.copy_into(snapshot);
  return snapshot;
}

void allocator::recordHistory(bool is_enabled, caching::CreateContextFn gather_stack, std::size_t most_entries,
                              caching::RecordContext stacks, bool clears, const std::vector<std::string>& skipped) {
  history::options chosen{
      .is_enabled = is_enabled, .gather_stack = gather_stack, .stacks = stacks, .most_entries = most_entries};
  for (const std::string& each : skipped)
    chosen.skipped.insert(c10::CachingDeviceAllocator::parseTraceEntryAction(each));
  history_.configure(std::move(chosen), clears);
  connect_history();
}

void allocator::attachAllocatorTraceTracker(caching::AllocatorTraceTracker tracker) {
  history_.add_tracker(std::move(tracker));
  connect_history();
}

void allocator::connect_history() {
  if (!history_.has_listener()) return devices_.set_trace_sink(nullptr);
  devices_.set_trace_sink([this](int device, const trace_event& event) {
    history_.add(history_.entry_for(action_of(event.what), device, event));
  });
}

void allocator::recordAnnotation(const std::vector<std::pair<std::string, std::string>>& fields) {
  if (history_.is_enabled()) history_.annotate(c10::cuda::current_device(), fields);
}

void allocator::pushCompileContext(std::string& context) {
  history::labels_of_thread().compile_contexts.push_back(context);
}

void allocator::popCompileContext() {
  std::vector<std::string>& contexts = history::labels_of_thread().compile_contexts;
  if (!contexts.empty()) contexts.pop_back();
}

#if TORCH_VERSION_MINOR >= 12
std::shared_ptr<c10::GatheredContext> allocator::getContextForPointer(const void* address) {
  call_stack stack;
  devices_.for_each([&](cuda_device& device) {
    device.locked([&](device_allocator& own) {
      for (const auto& [start, block] : own.blocks.all()) {
        if (address_of(address) - address_of(start) < block.place.bytes) stack = block.stack;
      }
    });
  });
  return context_of(stack);
}
#endif

#if TORCH_VERSION_MINOR >= 14
void allocator::annotateMemory(const void* start, const std::string& metadata) {
  const call_stack stack = history_.stack_at(history::stack_level::ALLOC);
  const auto annotate = [&](cuda_device& device, device_allocator&, active_block& block) {
    caching::TraceEntry entry = history_.entry_for(history::action::ANNOTATE, device.ordinal(),
                                                   {.address = address_of(start),
                                                    .bytes = block.requested_bytes,
                                                    .stream = block.stream,
                                                    .pool = block.place.pool,
                                                    .stack = stack});
    entry.user_metadata_ = metadata;
    history_.add(std::move(entry));
  };
  require_known(devices_.with_block(start, annotate), start);
}
#endif

}  // namespace warptune::pytorch
