// A stream-ordered memory pool with a budget.
#pragma once

#include "detail/pool_impl.hpp"

namespace warptune::memory {

/// Where a pool gets its memory: the result of `host_memory()`, or of a function in cuda.cuh.
using upstream = std::unique_ptr<detail::source>;

/// `cudaStream_t`, without CUDA's headers.
using stream_handle = detail::stream_handle;

class pool;

namespace detail {
/// For allocators that are built on a pool, and have to show its layout.
inline pool_impl& impl_of(pool& whole);
}  // namespace detail

/// Any number of threads may use it at once. Its bookkeeping lives on the host, and never touches its blocks. When it
/// is destroyed it waits for the work that may touch its blocks, and gives back all its memory, live blocks too.
class pool {
 public:
  static constexpr std::size_t least_alignment = detail::granule;
  static constexpr std::size_t most_alignment = detail::pool_impl::most_alignment;

  pool(const settings& chosen, upstream from)
      : source_(from ? std::move(from) : throw std::invalid_argument("a pool needs an upstream")),
        impl_(*source_, chosen) {
    reserve(chosen.reserve_bytes);
  }

  /// Takes settings such as "caching, buddy system, 4GB".
  pool(std::string_view chosen, upstream from) : pool(settings::parse(chosen), std::move(from)) {}

  /// A block for work that is queued on `stream` from now on, or null for 0 bytes. Throws `out_of_memory`. While the
  /// stream is being captured, the block's memory stays with the graph for as long as that exists.
  [[nodiscard]] void* allocate(std::size_t bytes, stream_handle stream, std::size_t alignment = least_alignment) {
    return bytes == 0 ? nullptr : impl_.allocate(source_->identify(stream), stream, bytes, alignment);
  }

  /// Frees a block once the work now on `stream` is done. Work on other streams has to be ordered before that, or named
  /// with `record_stream`. Null is ignored. Throws `std::invalid_argument` for what is no live block of this pool. If
  /// it throws, nothing changed.
  void deallocate(void* block, stream_handle stream) {
    if (block != nullptr) impl_.deallocate(source_->identify(stream), stream, block);
  }

  /// A block that no queued work can touch, so the host and every stream may use it at once.
  [[nodiscard]] void* allocate_sync(std::size_t bytes, std::size_t alignment = least_alignment) {
    return bytes == 0 ? nullptr : impl_.allocate({}, nullptr, bytes, alignment);
  }

  /// Frees a block that no queued work uses any more.
  void deallocate_sync(void* block) {
    if (block != nullptr) impl_.deallocate({}, nullptr, block);
  }

  /// Tells that `stream` uses a live block too. After its free, the block is not reused until the work that this stream
  /// had by then is done. The stream has to outlive the block.
  void record_stream(void* block, stream_handle stream) {
    if (block == nullptr) return;
    if (!source_->is_shared_by_threads(stream))
      throw std::invalid_argument("record_stream cannot take the per-thread stream, which other threads cannot name");
    impl_.record_stream(source_->identify(stream), stream, block);
  }

  /// Whether this is the start of one of its live blocks.
  bool owns(const void* block) const { return impl_.owns(block); }

  /// Takes memory now, until the pool holds `bytes` or as many whole pages as fit the budget. Throws `out_of_memory`.
  void reserve(std::size_t bytes) { impl_.reserve(bytes); }

  /// Gives back idle memory until the pool holds at most `bytes`, if it can. It waits for the work on freed blocks.
  void trim(std::size_t bytes = 0) { impl_.trim(bytes); }

  /// Lowers the budget, or raises it again up to that of the settings. A pool that holds more than this stops growing,
  /// and `trim` gives back what is idle.
  void limit_budget(std::size_t bytes) { impl_.limit_budget(bytes); }

  /// Lets kernels on another device read and write all blocks, present and future. Throws `std::invalid_argument` if
  /// that device cannot reach this memory.
  void allow_peer(int device) {
    impl_.with_state([&](detail::pool_state& /*all*/) { source_->allow_peer(device); });
  }

  /// Its time grows with the number of free blocks.
  statistics stats() const { return impl_.stats(); }

  /// Writes each allocation and free from now on to `trace`, for `warptune pool`. Null ends the recording, and has to
  /// come before the stream's own end.
  void record(std::ostream* trace) { impl_.record(trace); }

  bool host_accessible() const { return source_->describe().host_accessible; }
  bool device_accessible() const { return source_->describe().device_accessible; }

 private:
  friend class capture_scope;
  friend class registered_stream;
  friend detail::pool_impl& detail::impl_of(pool& whole);

  upstream source_;
  mutable detail::pool_impl impl_;
};

namespace detail {

inline pool_impl& impl_of(pool& whole) { return whole.impl_; }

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
