// The allocator's part in passing tensors to other devices and processes.

#include "../cuda/imported_block.hpp"
#include "allocator.hpp"

namespace warptune::pytorch {
namespace {

/// For memory from `cudaMalloc`. PyTorch's own allocator takes a bare handle of CUDA's too.
caching::ShareableHandle share_unmapped(void* start) {
  // Python pickles a tensor in a thread of its own, which may have no context yet.
  const memory::detail::device_context context;
  const memory::detail::context_scope here(context, true);
  const auto address_range = memory::detail::driver_function<decltype(cuMemGetAddressRange)>("cuMemGetAddressRange");
  CUdeviceptr base = 0;
  require(address_range(&base, nullptr, address_of(start)), "cuMemGetAddressRange");
  cudaIpcMemHandle_t handle{};
  const cudaError_t code = cudaIpcGetMemHandle(&handle, pointer_to(base));
  if (code != cudaSuccess) cudaGetLastError();
  TORCH_CHECK(code == cudaSuccess,
              "CUDA cannot pass this tensor's memory to another process: ", cudaGetErrorString(code));
  return {.offset = static_cast<std::ptrdiff_t>(address_of(start) - base),
          .handle = {handle.reserved, sizeof handle.reserved}};
}

}  // namespace

void allocator::enablePeerAccess(c10::DeviceIndex reader, c10::DeviceIndex owner) {
  devices_.enable_peer_access(reader, owner);
}

cudaError_t allocator::memcpyAsync(void* target, int target_device, const void* source, int source_device,
                                   std::size_t bytes, cudaStream_t stream, bool has_peer_access) {
  return copy_async({.target = target,
                     .target_device = target_device,
                     .source = source,
                     .source_device = source_device,
                     .bytes = bytes,
                     .has_peer_access = has_peer_access},
                    stream);
}

/// A block of the shared pool is in no lasting segment, so it is its own base.
void* allocator::getBaseAllocation(void* start, std::size_t* bytes) {
  extent base;
  const auto find = [&](cuda_device&, device_allocator&, active_block& block) {
    base = {address_of(start), address_of(start) + block.place.bytes};
    if (block.place.heap != nullptr) base = block.place.heap->segment_around(base.start).memory;
  };
  require_known(devices_.with_block(start, find), start);
  if (bytes != nullptr) *bytes = base.bytes();
  return pointer_to(base.start);
}

caching::ShareableHandle allocator::shareIpcHandle(void* start) {
  std::optional<caching::ShareableHandle> shared;
  const auto share = [&](cuda_device& device, device_allocator& own, active_block& block) {
    const bool is_custom = block.place.heap != nullptr && own.memory.pools.at(block.place.pool).has_custom_memory();
    if (is_custom || device.range() == nullptr) return;
    TORCH_CHECK(device.range()->is_shareable(), "this device's driver cannot pass mapped memory to another process");
    std::call_once(exporter_start_, [&] { exporter_.emplace(devices_); });
    shared = {.offset = 0, .handle = exporter_->handle_of(block).text()};
  };
  require_known(devices_.with_block(start, share), start);
  return shared ? *shared : share_unmapped(start);
}

std::shared_ptr<void> allocator::getIpcDevPtr(std::string handle) {
  if (const std::optional<block_handle> ours = block_handle::from_text(handle)) {
    const auto block = std::make_shared<imported_block>(*ours);
    return {block, block->start()};
  }
  std::call_once(native_init_, [&] { native_->init(device_count_); });
  return native_->getIpcDevPtr(std::move(handle));
}

}  // namespace warptune::pytorch
