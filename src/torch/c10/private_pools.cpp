// The allocator's part in graphs, `MemPool` and the checkpoints of `torch.compile`.

#include "../core/checkpoint.hpp"
#include "allocator.hpp"

namespace warptune::pytorch {
namespace {

/// Before 2.13, a route is all that PyTorch tells of a capture.
constexpr bool routes_are_captures = TORCH_VERSION_MINOR < 13;

struct checkpoint_state : caching::AllocatorState {
  explicit checkpoint_state(checkpoint taken) : saved(std::move(taken)) {}

  checkpoint saved;
};

custom_allocator custom_allocator_of(const std::shared_ptr<caching::CUDAAllocator>& theirs) {
  const auto allocate = [theirs](std::size_t bytes) {
    const memory::detail::relaxed_capture relaxed;
    void* start = theirs->raw_alloc(bytes);
    if (start == nullptr) cudaGetLastError();  // or the next launch would report it
    return start;
  };
  return {.allocate = allocate, .deallocate = [theirs](void* start) { theirs->raw_delete(start); }};
}

}  // namespace

void allocator::beginAllocateToPool(c10::DeviceIndex device, c10::MempoolId_t id,
                                    std::function<bool(cudaStream_t)> filter) {
  devices_[device].locked([&](device_allocator& own) {
    own.memory.pools.add_route(id, std::move(filter));
    if constexpr (routes_are_captures) own.begin_capture();
  });
}

void allocator::endAllocateToPool(c10::DeviceIndex device, c10::MempoolId_t id) {
  devices_[device].locked([&](device_allocator& own) {
    own.memory.pools.remove_route(id);
    if constexpr (routes_are_captures) own.end_capture();
  });
}

#if TORCH_VERSION_MINOR >= 13
void allocator::markCaptureBegin(c10::DeviceIndex device) {
  devices_[device].locked([](device_allocator& own) { own.begin_capture(); });
}

void allocator::markCaptureEnd(c10::DeviceIndex device) {
  devices_[device].locked([](device_allocator& own) { own.end_capture(); });
}
#endif

void allocator::releasePool(c10::DeviceIndex device, c10::MempoolId_t id) {
  devices_[device].locked([&](device_allocator& own) { own.memory.pools.remove_user(id); });
}

int allocator::getPoolUseCount(c10::DeviceIndex device, c10::MempoolId_t id) {
  return devices_[device].locked([&](device_allocator& own) { return own.memory.pools.at(id).users; });
}

void allocator::createOrIncrefPool(c10::DeviceIndex device, c10::MempoolId_t id,
                                   std::shared_ptr<CUDAAllocator> custom) {
  devices_[device].locked([&](device_allocator& own) {
    private_pool& pool = own.memory.pools[id];
    const bool is_custom = custom != nullptr && custom.get() != this;
    TORCH_CHECK(!is_custom || pool.heaps.empty(), "a MemPool cannot change its allocator once it has memory");
    if (is_custom) pool.custom = custom_allocator_of(custom);
    ++pool.users;
  });
}

void allocator::setUseOnOOM(c10::DeviceIndex device, c10::MempoolId_t id, bool serves_others) {
  devices_[device].locked([&](device_allocator& own) {
    if (private_pool* pool = own.memory.pools.find(id)) pool->serves_others_when_short = serves_others;
  });
}

void allocator::setNoSplit(c10::DeviceIndex device, c10::MempoolId_t id) {
  devices_[device].locked([&](device_allocator& own) { own.memory.pools.at(id).splits_segments = false; });
}

bool allocator::checkPoolLiveAllocations(c10::DeviceIndex device, c10::MempoolId_t id,
                                         const std::unordered_set<void*>& expected) {
  const checkpoint now = devices_[device].locked([&](device_allocator& own) { return save_checkpoint(own, id); });
  const auto is_expected = [&](const checkpoint::block& each) {
    return expected.contains(pointer_to(each.memory.start));
  };
  return now.blocks.size() == expected.size() && std::ranges::all_of(now.blocks, is_expected);
}

std::shared_ptr<caching::AllocatorState> allocator::getCheckpointState(c10::DeviceIndex device, c10::MempoolId_t id) {
  return std::make_shared<checkpoint_state>(
      devices_[device].locked([&](device_allocator& own) { return save_checkpoint(own, id); }));
}

caching::CheckpointDelta allocator::setCheckpointPoolState(c10::DeviceIndex device,
                                                           std::shared_ptr<caching::AllocatorState> state) {
  const auto* ours = dynamic_cast<const checkpoint_state*>(state.get());
  TORCH_CHECK(ours != nullptr, "this checkpoint is not from warptune's allocator");
  const call_stack stack = history_.stack_at(history::stack_level::STATE);
  caching::CheckpointDelta delta;
  delta.ptrs_freed =
      devices_[device].locked([&](device_allocator& own) { return restore_checkpoint(own, ours->saved, stack); });
  for (const checkpoint::block& each : ours->saved.blocks)
    delta.dataptrs_allocd.push_back(owner_of(pointer_to(each.memory.start), device));
  return delta;
}

}  // namespace warptune::pytorch
