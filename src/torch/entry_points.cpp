// The functions that warptune_torch.py hands to PyTorch or calls itself. PyTorch's own headers are not needed.

#include <cstdlib>
#include "device_allocator.hpp"

namespace {

namespace memory = warptune::memory;
using memory::detail::require;
using warptune::torch::device_allocator;
using warptune::torch::graph_pool_id;

memory::settings settings_from_environment() {
  const char* text = std::getenv("WARPTUNE_POOL");
  try {
    return memory::settings::parse(text != nullptr ? text : "");
  } catch (const std::invalid_argument& failure) {
    throw std::invalid_argument(std::string("WARPTUNE_POOL: ") + failure.what());
  }
}

/// A pool for each device, from its first use on. They are never destroyed, since tensors outlive static objects.
class all_devices {
 public:
  device_allocator* find(int device) const { return made_[index(device)].load(std::memory_order_acquire); }

  device_allocator& operator[](int device) {
    device_allocator* known = find(device);
    return known != nullptr ? *known : make(device);
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for (int device = 0; device < end_; ++device) {
      if (device_allocator* each = find(device)) visit(device, *each);
    }
  }

  void set_fraction(int device, double fraction) {
    const std::scoped_lock lock(mutex_);
    if (find(device) != nullptr)
      throw std::logic_error("warptune's pool takes a memory fraction only before the device's first tensor");
    fractions_[device] = fraction;
  }

 private:
  static constexpr int most_devices = 128;

  static std::size_t index(int device, int count = most_devices) {
    if (device < 0 || device >= count) throw std::invalid_argument("there is no CUDA device " + std::to_string(device));
    return static_cast<std::size_t>(device);
  }

  device_allocator& make(int device) {
    const std::scoped_lock lock(mutex_);
    if (device_allocator* known = find(device)) return *known;
    int count = 0;
    require(cudaGetDeviceCount(&count), "cudaGetDeviceCount");
    index(device, count);
    const memory::detail::device_context context(device);
    const memory::detail::context_scope here(context, true);
    memory::settings chosen = settings_from_environment();
    if (fractions_.contains(device)) {
      std::size_t free_bytes = 0;
      std::size_t total_bytes = 0;
      require(cudaMemGetInfo(&free_bytes, &total_bytes), "cudaMemGetInfo");
      chosen.budget_bytes = std::min(chosen.budget_bytes,
                                     static_cast<std::size_t>(fractions_[device] * static_cast<double>(total_bytes)));
    }
    auto added = std::make_unique<device_allocator>(chosen, count > 1);
    // PyTorch enables peer access in a way that does not reach mapped memory, and then counts on it.
    for_each([&](int other, device_allocator& theirs) {
      allow_if_able(added->pool, device, other);
      allow_if_able(theirs.pool, other, device);
    });
    end_ = std::max(end_.load(), device + 1);
    made_[index(device)] = added.get();
    return *added.release();
  }

  static void allow_if_able(memory::pool& pool, int owner, int peer) {
    int can = 0;
    require(cudaDeviceCanAccessPeer(&can, peer, owner), "cudaDeviceCanAccessPeer");
    if (can != 0) pool.allow_peer(peer);
  }

  std::array<std::atomic<device_allocator*>, most_devices> made_{};
  std::atomic<int> end_ = 0;
  std::mutex mutex_;
  std::map<int, double> fractions_;
};

all_devices& devices() {
  static auto* const only = new all_devices;
  return *only;
}

/// For calls from Python, through which no exception may pass. Gives the error's text, or null.
template <class Work>
const char* failure_of(Work work) noexcept {
  thread_local std::string message;
  try {
    work();
    return nullptr;
  } catch (const std::exception& failure) {
    return (message = failure.what()).c_str();
  }
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

/// PyTorch does not look for null, so this throws. Libraries know a lack of memory by the message's first words.
void* warptune_torch_allocate(std::size_t bytes, int device, cudaStream_t stream) {
  try {
    return bytes == 0 ? nullptr : devices()[device].allocate(bytes, stream);
  } catch (const memory::out_of_memory& failure) {
    throw std::runtime_error("CUDA out of memory. On device " + std::to_string(device) + ", " + failure.what());
  }
}

/// `stream` is the one that the block was allocated on.
void warptune_torch_free(void* block, std::size_t /*bytes*/, int device, cudaStream_t stream) {
  if (block != nullptr) memory::detail::free_or_warn([&] { devices()[device].deallocate(block, stream); });
}

/// PyTorch calls it for memory that it did not allocate too.
void warptune_torch_record_stream(void* block, cudaStream_t stream) {
  devices().for_each([&](int /*device*/, device_allocator& each) {
    if (each.pool.owns(block)) each.record_stream(block, stream);
  });
}

void warptune_torch_empty_cache() {
  devices().for_each([](int /*device*/, device_allocator& each) { each.trim(); });
}

void warptune_torch_set_fraction(double fraction, int device) { devices().set_fraction(device, fraction); }

// NOLINTNEXTLINE(performance-unnecessary-value-param): PyTorch fixes the signature.
void warptune_torch_begin_capture(int device, graph_pool_id id, warptune::torch::stream_filter filter) {
  devices()[device].begin_capture(id, filter);
}

void warptune_torch_end_capture(int device, graph_pool_id id) { devices()[device].graphs.end_capture(id); }
void warptune_torch_release_graph(int device, graph_pool_id id) { devices()[device].graphs.release_graph(id); }

const char* warptune_torch_check_settings() { return failure_of(settings_from_environment); }

const char* warptune_torch_record(int device, const char* path) {
  return failure_of([&] {
    if (path != nullptr || devices().find(device) != nullptr) devices()[device].record(path);
  });
}

/// Calls `take` with each field of the statistics.
const char* warptune_torch_stats(int device, void (*take)(const char* name, std::uint64_t value)) {
  return failure_of([&] {
    const device_allocator* known = devices().find(device);
    const memory::statistics now = known != nullptr
                                       ? known->pool.stats()
                                       : memory::statistics{.budget_bytes = settings_from_environment().budget_bytes};
    take("live_bytes", now.live_bytes);
    take("peak_live_bytes", now.peak_live_bytes);
    take("reserved_bytes", now.reserved_bytes);
    take("peak_reserved_bytes", now.peak_reserved_bytes);
    if (now.budget_bytes != memory::unlimited) take("budget_bytes", now.budget_bytes);
    take("free_bytes", now.free_bytes);
    take("largest_free_bytes", now.largest_free_bytes);
    take("graph_bytes", now.graph_bytes);
    take("live_blocks", now.live_blocks);
    take("allocations", now.allocations);
    take("stitched_allocations", now.stitched_allocations);
    take("failed_allocations", now.failed_allocations);
    take("upstream_calls", now.upstream_calls);
    take("stream_waits", now.stream_waits);
    take("host_waits", now.host_waits);
  });
}

}  // extern "C"
#pragma GCC visibility pop
