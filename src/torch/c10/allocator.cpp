// Installs the allocator, and serves tensors.

#include "allocator.hpp"

#include <c10/core/impl/GPUTrace.h>
#include <c10/cuda/CUDAFunctions.h>
#include <torch/csrc/cuda/CUDAPluggableAllocator.h>

namespace warptune::pytorch {
namespace {

std::atomic<allocator*> the_allocator = nullptr;

/// PyTorch keeps a tensor that it has sent to another process until a callback finds it unused.
void collect_garbage() {
  auto* callbacks = c10::FreeCudaMemoryCallbacksRegistry();
  for (const std::string& name : callbacks->Keys()) callbacks->Create(name)->Execute();
}

void free_uncached(void* start) { C10_CUDA_CHECK_WARN(cudaFree(start)); }

void report_to_profiler(const device_counters& counters, void* start, std::int64_t change_bytes, int device) {
  c10::reportMemoryUsageToProfiler(start, change_bytes, counters.allocated_bytes.all.current,
                                   counters.reserved_bytes.all.current,
                                   {c10::kCUDA, static_cast<c10::DeviceIndex>(device)});
}

}  // namespace

allocator::allocator(const memory::settings& chosen) : devices_(chosen, collect_garbage) {}

allocator* allocator::installed() { return the_allocator; }

void allocator::install(const memory::settings& chosen) {
  if (the_allocator != nullptr) return;
  if (caching::get()->initialized()) throw std::logic_error("install() has to come before the first use of CUDA");
  the_allocator = new allocator(chosen);
  const std::shared_ptr<CUDAAllocator> unowned(std::shared_ptr<void>(), the_allocator.load());
  ::torch::cuda::CUDAPluggableAllocator::changeCurrentAllocator(unowned);
  c10::SetAllocator(c10::kCUDA, the_allocator);  // for torch.accelerator
}

void allocator::free_block(void* start) {
  memory::detail::free_or_warn([&] { installed()->raw_delete(start); });
}

c10::DataPtr allocator::owner_of(void* start, c10::DeviceIndex device) {
  return {start, start, free_block, {c10::kCUDA, device}};
}

void allocator::require_known(bool is_known, const void* start) {
  TORCH_CHECK(is_known, start, " is no block of warptune's allocator: it was freed already, or it came from elsewhere");
}

c10::DataPtr allocator::allocate(std::size_t bytes) {
  const c10::DeviceIndex device = c10::cuda::current_device();
  if (is_enabled_ || bytes == 0)
    return owner_of(allocate_on(device, {.bytes = bytes, .stream = c10::cuda::getCurrentCUDAStream(device)}), device);
  void* start = nullptr;
  C10_CUDA_CHECK(cudaMalloc(&start, bytes));
  return {start, start, free_uncached, {c10::kCUDA, device}};
}

c10::DeleterFnPtr allocator::raw_deleter() const { return is_enabled_ ? free_block : free_uncached; }

void* allocator::raw_alloc(std::size_t bytes) {
  return raw_alloc_with_stream(bytes, c10::cuda::getCurrentCUDAStream());
}

void* allocator::raw_alloc_with_stream(std::size_t bytes, cudaStream_t stream) {
  return allocate_on(c10::cuda::current_device(), {.bytes = bytes, .stream = stream});
}

void* allocator::allocate_on(c10::DeviceIndex device, allocation_request wanted) {
  if (wanted.bytes == 0) return nullptr;
  wanted.stack = history_.stack_at(history::stack_level::STATE);
  cuda_device& home = devices_[device];
  void* start = home.locked([&](device_allocator& own) -> void* {
    const active_block* block = own.allocate(wanted);
    if (block == nullptr) return nullptr;
    report_to_profiler(own.counters, block->place.start, static_cast<std::int64_t>(block->place.bytes), device);
    return block->place.start;
  });
  if (start == nullptr) refuse(home, wanted);
  if (const auto* sanitizer = c10::impl::GPUTrace::get_trace())
    (*sanitizer)->trace_gpu_memory_allocation(c10::kCUDA, address_of(start));
  return start;
}

void allocator::refuse(cuda_device& device, const allocation_request& wanted) {
  const auto [free_bytes, total_bytes] = device.ask_capacity();
  const memory::statistics state = device.locked([](device_allocator& own) { return own.pool_stats(); });
  history_.add(history_.entry_for(
      history::action::OOM, device.ordinal(),
      {.address = free_bytes, .bytes = wanted.bytes, .stream = wanted.stream, .stack = wanted.stack}));
  c10::reportOutOfMemoryToProfiler(static_cast<std::int64_t>(wanted.bytes), state.live_bytes, state.reserved_bytes,
                                   {c10::kCUDA, static_cast<c10::DeviceIndex>(device.ordinal())});
  // An observer may take a snapshot, or run any other Python, so no lock is held.
  const auto observers = [&] {
    const std::scoped_lock lock(observers_mutex_);
    return observers_;
  }();
  for (const auto& each : observers)
    each(device.ordinal(), wanted.bytes, std::min(state.budget_bytes, total_bytes), free_bytes);
  // Libraries know a lack of memory by the first words.
  using memory::detail::size_text;
  TORCH_CHECK_WITH(OutOfMemoryError, false, "CUDA out of memory. Tried to allocate ", size_text(wanted.bytes), ". GPU ",
                   device.ordinal(), " has ", size_text(total_bytes), ", of which ", size_text(free_bytes),
                   " are free. In warptune's pool, ", memory::detail::summary_of(state), ".");
}

void allocator::raw_delete(void* start) {
  if (start == nullptr) return;
  if (const auto* sanitizer = c10::impl::GPUTrace::get_trace())
    (*sanitizer)->trace_gpu_memory_deallocation(c10::kCUDA, address_of(start));
  const call_stack stack = history_.stack_at(history::stack_level::ALL);
  const auto free = [&](cuda_device& device, device_allocator& own, active_block& block) {
    const auto bytes = static_cast<std::int64_t>(block.place.bytes);
    own.blocks.free(block, stack);
    report_to_profiler(own.counters, start, -bytes, device.ordinal());
  };
  require_known(devices_.with_block(start, free), start);
}

void allocator::recordStream(const c10::DataPtr& data, c10::cuda::CUDAStream stream) {
  // PyTorch also asks this for empty tensors, and for memory that others own.
  if (data.get() == nullptr || data.get_deleter() != free_block) return;
  const stream_use use = devices_[stream.device_index()].use_of(stream.stream());
  const auto note = [&](cuda_device&, device_allocator& own, active_block& block) { own.blocks.note_use(block, use); };
  require_known(devices_.with_block(data.get(), note), data.get());
}

void allocator::copy_data(void* target, const void* source, std::size_t bytes) const {
  C10_CUDA_CHECK(cudaMemcpy(target, source, bytes, cudaMemcpyDeviceToDevice));
}

void allocator::attachOutOfMemoryObserver(caching::OutOfMemoryObserver observer) {
  const std::scoped_lock lock(observers_mutex_);
  observers_.push_back(std::move(observer));
}

void allocator::emptyCache(c10::MempoolId_t only) {
  devices_.for_each([&](cuda_device& each) { each.locked([&](device_allocator& own) { own.empty_cache(only); }); });
}

double allocator::getMemoryFraction(c10::DeviceIndex device) {
  const cuda_device* known = devices_.find(device);
  return known != nullptr ? known->memory_fraction() : 1;
}

void allocator::setMemoryFraction(double fraction, c10::DeviceIndex device) {
  TORCH_CHECK_VALUE(fraction >= 0 && fraction <= 1, "a memory fraction is from 0 to 1, and not ", fraction);
  devices_[device].set_memory_fraction(fraction);
}

}  // namespace warptune::pytorch
