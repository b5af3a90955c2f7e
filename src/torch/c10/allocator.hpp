// c10's interface for CUDA allocators, over the pools of all devices.
#pragma once

#include "../cuda/block_exporter.hpp"
#include "history.hpp"

#if TORCH_VERSION_MAJOR != 2 || TORCH_VERSION_MINOR < 11
#error "warptune_torch needs PyTorch 2.11 or later"
#endif

namespace warptune::pytorch {

/// There is one, and it is never destroyed, since tensors outlive static objects.
class allocator final : public caching::CUDAAllocator {
 public:
  /// Null until `install`.
  static allocator* installed();

  /// Makes it PyTorch's CUDA allocator, unless it is already.
  static void install(const memory::settings& chosen);

  cuda_devices& devices() { return devices_; }

  // Tensors: in allocator.cpp.
  c10::DataPtr allocate(std::size_t bytes) override;
  c10::DeleterFnPtr raw_deleter() const override;
  void* raw_alloc(std::size_t bytes) override;
  void* raw_alloc_with_stream(std::size_t bytes, cudaStream_t stream) override;
  void raw_delete(void* start) override;
  using CUDAAllocator::recordStream;
  void recordStream(const c10::DataPtr& data, c10::cuda::CUDAStream stream) override;
  void copy_data(void* target, const void* source, std::size_t bytes) const override;
  void attachOutOfMemoryObserver(caching::OutOfMemoryObserver observer) override;
#if TORCH_VERSION_MINOR >= 12
  /// Only an option of PyTorch's own allocator rejects requests before it has tried them.
  void attachOomRejectionObserver(caching::OomRejectionObserver /*observer*/) override {}
#endif

  // The allocator as a whole: in allocator.cpp.
  std::string name() override { return "warptune"; }
  void init(int device_count) override { device_count_ = device_count; }
  bool initialized() override { return device_count_ > 0; }
  void enable(bool value) override { is_enabled_ = value; }
  bool isEnabled() const override { return is_enabled_; }
  void emptyCache(c10::MempoolId_t only) override;
  double getMemoryFraction(c10::DeviceIndex device) override;
  void setMemoryFraction(double fraction, c10::DeviceIndex device) override;

  // Private pools: in private_pools.cpp.
  void beginAllocateToPool(c10::DeviceIndex device, c10::MempoolId_t id,
                           std::function<bool(cudaStream_t)> filter) override;
  void endAllocateToPool(c10::DeviceIndex device, c10::MempoolId_t id) override;
#if TORCH_VERSION_MINOR >= 13
  void markCaptureBegin(c10::DeviceIndex device) override;
  void markCaptureEnd(c10::DeviceIndex device) override;
#endif
  void releasePool(c10::DeviceIndex device, c10::MempoolId_t id) override;
  int getPoolUseCount(c10::DeviceIndex device, c10::MempoolId_t id) override;
  void createOrIncrefPool(c10::DeviceIndex device, c10::MempoolId_t id, std::shared_ptr<CUDAAllocator> custom) override;
  void setUseOnOOM(c10::DeviceIndex device, c10::MempoolId_t id, bool serves_others) override;
  void setNoSplit(c10::DeviceIndex device, c10::MempoolId_t id) override;
  bool checkPoolLiveAllocations(c10::DeviceIndex device, c10::MempoolId_t id,
                                const std::unordered_set<void*>& expected) override;
  std::shared_ptr<caching::AllocatorState> getCheckpointState(c10::DeviceIndex device, c10::MempoolId_t id) override;
  caching::CheckpointDelta setCheckpointPoolState(c10::DeviceIndex device,
                                                  std::shared_ptr<caching::AllocatorState> state) override;

  // Other devices and processes: in sharing.cpp.
  void enablePeerAccess(c10::DeviceIndex reader, c10::DeviceIndex owner) override;
  cudaError_t memcpyAsync(void* target, int target_device, const void* source, int source_device, std::size_t bytes,
                          cudaStream_t stream, bool has_peer_access) override;
  void* getBaseAllocation(void* start, std::size_t* bytes) override;
  caching::ShareableHandle shareIpcHandle(void* start) override;
  std::shared_ptr<void> getIpcDevPtr(std::string handle) override;

  // Statistics and history: in reports.cpp.
  caching::DeviceStats getDeviceStats(c10::DeviceIndex device) override;
  void resetAccumulatedStats(c10::DeviceIndex device) override;
  void resetPeakStats(c10::DeviceIndex device) override;
  void cacheInfo(c10::DeviceIndex device, std::size_t* largest_bytes) override;
  std::vector<caching::StreamSegmentSize> getExpandableSegmentSizes(c10::DeviceIndex device) override;
  caching::SnapshotInfo snapshot(c10::MempoolId_t only, bool has_traces) override;
  bool isHistoryEnabled() override { return history_.is_enabled(); }
  void recordHistory(bool is_enabled, caching::CreateContextFn gather_stack, std::size_t most_entries,
                     caching::RecordContext stacks, bool clears, const std::vector<std::string>& skipped) override;
  void attachAllocatorTraceTracker(caching::AllocatorTraceTracker tracker) override;
  void recordAnnotation(const std::vector<std::pair<std::string, std::string>>& fields) override;
  void pushCompileContext(std::string& context) override;
  void popCompileContext() override;
  void setUserMetadata(const std::string& metadata) override { history::labels_of_thread().user_metadata = metadata; }
  std::string getUserMetadata() override { return history::labels_of_thread().user_metadata; }
#if TORCH_VERSION_MINOR >= 12
  std::shared_ptr<c10::GatheredContext> getContextForPointer(const void* address) override;
#endif
#if TORCH_VERSION_MINOR >= 14
  bool supportsUserMetadata() override { return true; }
  void annotateMemory(const void* start, const std::string& metadata) override;
#endif

 private:
  explicit allocator(const memory::settings& chosen);

  static void free_block(void* start);
  static c10::DataPtr owner_of(void* start, c10::DeviceIndex device);
  static void require_known(bool is_known, const void* start);

  void* allocate_on(c10::DeviceIndex device, allocation_request wanted);
  [[noreturn]] void refuse(cuda_device& device, const allocation_request& wanted);
  void connect_history();

  /// Calls `work` with the device's allocator, unless the device has not been used.
  template <std::invocable<device_allocator&> Work>
  void if_open(c10::DeviceIndex device, Work work) {
    if (cuda_device* known = devices_.find(device)) known->locked(work);
  }

  CUDAAllocator* native_ = caching::get();  // it opens the handles of its own kind
  std::once_flag native_init_;
  std::atomic<int> device_count_ = 0;
  std::atomic<bool> is_enabled_ = true;
  cuda_devices devices_;
  history history_;
  std::mutex observers_mutex_;
  std::vector<caching::OutOfMemoryObserver> observers_;
  std::once_flag exporter_start_;
  std::optional<block_exporter> exporter_;
};

}  // namespace warptune::pytorch
