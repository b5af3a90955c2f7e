// An array from a pool that frees itself.
#pragma once

#include <span>
#include <type_traits>
#include "pool.hpp"

namespace warptune::memory {

namespace detail {

template <class T>
std::size_t bytes_of(std::size_t count) {
  return count > SIZE_MAX / sizeof(T) ? SIZE_MAX : count * sizeof(T);
}

}  // namespace detail

/// Its elements are not initialised. The pool and the stream have to outlive it.
template <class T>
  requires std::is_trivially_destructible_v<T>
class buffer {
 public:
  buffer() = default;
  buffer(pool& from, std::size_t count, stream_handle stream)
      : pool_(&from),
        stream_(stream),
        data_(static_cast<T*>(from.allocate(detail::bytes_of<T>(count), stream, alignof(T)))),
        size_(count) {}
  buffer(buffer&& other) noexcept { swap(other); }
  buffer& operator=(buffer&& other) noexcept {
    buffer(std::move(other)).swap(*this);
    return *this;
  }
  ~buffer() {
    if (data_ != nullptr) detail::free_or_warn([&] { pool_->deallocate(data_, stream_); });
  }

  T* data() { return data_; }
  const T* data() const { return data_; }
  std::size_t size() const { return size_; }
  std::size_t size_bytes() const { return size_ * sizeof(T); }

  /// The stream on which it will be freed, which should be the last one to use it.
  stream_handle stream() const { return stream_; }
  void set_stream(stream_handle stream) { stream_ = stream; }

  void swap(buffer& other) noexcept {
    std::swap(pool_, other.pool_);
    std::swap(stream_, other.stream_);
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
  }

 private:
  pool* pool_ = nullptr;
  stream_handle stream_ = nullptr;
  T* data_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace warptune::memory
