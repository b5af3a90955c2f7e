// A stream-ordered memory pool with a budget.
#pragma once

#include <mutex>
#include "detail/light_mutex.hpp"
#include "detail/live_table.hpp"
#include "detail/placer.hpp"
#include "detail/recorder.hpp"

namespace warptune::memory {

/// Where a pool gets its memory: the result of `host_memory()`, or of a function in cuda.cuh.
using upstream = std::unique_ptr<detail::source>;

/// `cudaStream_t`, without CUDA's headers.
using stream_handle = detail::stream_handle;

/// Any number of threads may use it at once. Its bookkeeping lives on the host, and never touches its blocks. When it
/// is destroyed it waits for the work that may touch its blocks, and gives back all its memory, live blocks too.
class pool {
 public:
  static constexpr std::size_t least_alignment = detail::granule;
  static constexpr std::size_t most_alignment = std::size_t{2} << 20U;

  pool(const settings& chosen, upstream from)
      : source_(from ? std::move(from) : throw std::invalid_argument("a pool needs an upstream")),
        counts_{.budget_bytes = chosen.budget_bytes},
        placer_(*source_, chosen.strategy, counts_) {
    reserve(chosen.reserve_bytes);
  }

  /// Takes settings such as "caching, buddy system, 4GB".
  pool(std::string_view chosen, upstream from) : pool(settings::parse(chosen), std::move(from)) {}

  ~pool() {
    if (live_.size() > 0) source_->wait_for_device();
  }

  /// A block for work that is queued on `stream` from now on, or null for 0 bytes. Throws `out_of_memory`, or
  /// `std::logic_error` if the stream is being captured into a graph.
  [[nodiscard]] void* allocate(std::size_t bytes, stream_handle stream, std::size_t alignment = least_alignment) {
    return bytes == 0 ? nullptr : allocate_on(source_->identify(stream), stream, bytes, alignment);
  }

  /// Frees a block once the work now on `stream` is done; work on other streams has to be ordered before that. Null
  /// is ignored. Throws `std::invalid_argument` for what is no live block of this pool. If it throws, nothing changed.
  void deallocate(void* block, stream_handle stream) {
    if (block != nullptr) deallocate_on(source_->identify(stream), stream, block);
  }

  /// A block that no queued work can touch, so the host and every stream may use it at once.
  [[nodiscard]] void* allocate_sync(std::size_t bytes, std::size_t alignment = least_alignment) {
    return bytes == 0 ? nullptr : allocate_on(detail::source::no_stream, nullptr, bytes, alignment);
  }

  /// Frees a block that no queued work uses any more.
  void deallocate_sync(void* block) {
    if (block != nullptr) deallocate_on(detail::source::no_stream, nullptr, block);
  }

  /// Takes memory now, until the pool holds `bytes` or as many whole pages as fit the budget. Throws `out_of_memory`.
  void reserve(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    if (bytes > std::min(counts_.budget_bytes, detail::most_bytes) || !placer_.reserve(bytes)) refuse(bytes);
  }

  /// Gives back idle memory until the pool holds at most `bytes`, if it can. It waits for the work on freed blocks.
  void trim(std::size_t bytes = 0) {
    const std::scoped_lock lock(mutex_);
    placer_.trim(bytes);
  }

  /// Its time grows with the number of free blocks.
  statistics stats() const {
    const std::scoped_lock lock(mutex_);
    return measured();
  }

  /// Writes each allocation and free from now on to `trace`, for `warptune pool`. Null ends the recording, and has to
  /// come before the stream's own end.
  void record(std::ostream* trace) {
    const std::scoped_lock lock(mutex_);
    recorder_ = trace != nullptr ? std::make_unique<detail::recorder>(*trace) : nullptr;
  }

  bool host_accessible() const { return source_->describe().host_accessible; }
  bool device_accessible() const { return source_->describe().device_accessible; }

 private:
  // Each of these two is one function with no call on its usual path, whatever the compiler makes of its caller.
  [[gnu::flatten, gnu::noinline]] void* allocate_on(std::uint64_t id, stream_handle stream, std::size_t bytes,
                                                    std::size_t alignment) {
    if ((alignment & (alignment - 1)) != 0 || alignment > most_alignment) [[unlikely]]
      refuse_alignment(alignment);
    const std::scoped_lock lock(mutex_);
    if (bytes > detail::most_bytes) [[unlikely]]
      refuse(bytes);
    const detail::request wanted{detail::round_up(bytes, detail::granule), std::max(alignment, least_alignment)};
    live_.prepare();
    const detail::placed found = placer_.allocate(wanted, placer_.lane_for(id), stream);
    if (!found) [[unlikely]]
      refuse(bytes);
    const std::uintptr_t address = placer_[found.heap][found.id].address;
    live_.insert({address, found.id, found.heap, static_cast<std::uint16_t>(wanted.bytes - bytes)});
    counts_.live_bytes += bytes;
    counts_.peak_live_bytes = std::max(counts_.peak_live_bytes, counts_.live_bytes);
    ++counts_.allocations;
    if (recorder_) [[unlikely]]
      recorder_->allocated(address, bytes, id);
    return detail::pointer_to(address);
  }

  [[gnu::flatten, gnu::noinline]] void deallocate_on(std::uint64_t id, stream_handle stream, void* block) {
    const std::scoped_lock lock(mutex_);
    detail::live_table::entry* found = live_.find(detail::address_of(block));
    if (found == nullptr) [[unlikely]]
      refuse_free(block);
    const std::size_t bytes = placer_[found->heap][found->id].bytes - found->padding;
    placer_.deallocate({found->id, found->heap}, placer_.lane_for(id), stream);
    live_.erase(found);
    if (live_.size() == 0) placer_.note_idle();
    counts_.live_bytes -= bytes;
    if (recorder_) [[unlikely]]
      recorder_->freed(detail::address_of(block), bytes, id);
  }

  statistics measured() const {
    statistics all = counts_;
    all.live_blocks = live_.size();
    placer_.for_each_stretch([&](std::size_t bytes) {
      all.free_bytes += bytes;
      all.largest_free_bytes = std::max(all.largest_free_bytes, bytes);
    });
    return all;
  }

  [[noreturn, gnu::noinline]] void refuse(std::size_t bytes) {
    ++counts_.failed_allocations;
    throw out_of_memory(bytes, measured());
  }

  [[noreturn, gnu::noinline]] static void refuse_alignment(std::size_t alignment) {
    throw std::invalid_argument("an alignment is a power of two up to 2 MiB, and not " + std::to_string(alignment));
  }

  [[noreturn, gnu::noinline]] static void refuse_free(const void* block) {
    char address[32];
    std::snprintf(address, sizeof address, "%p", block);
    throw std::invalid_argument(std::string(address) +
                                " is no live block of this pool: it was freed already, or it came from elsewhere");
  }

  upstream source_;
  mutable detail::light_mutex mutex_;
  statistics counts_;
  detail::placer placer_;
  detail::live_table live_;
  std::unique_ptr<detail::recorder> recorder_;
};

namespace detail {

/// For destructors, which cannot throw. A block that cannot be freed stays live until its pool ends, which is safe.
template <class Free>
void free_or_warn(Free free) noexcept {
  try {
    free();
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "warptune: a block was not freed: %s\n", failure.what());
  }
}

}  // namespace detail

}  // namespace warptune::memory
