// A pool as Thrust's allocator and execution policy.
#pragma once

#include <thrust/device_malloc_allocator.h>
#include <thrust/system/cuda/execution_policy.h>
#include "cuda.cuh"

namespace warptune::memory {

namespace detail {

struct on_stream {
  cudaStream_t stream;
};

}  // namespace detail

/// For `thrust::device_vector`. It allocates and frees on the default stream, where the vector's own members work.
template <class T>
class thrust_allocator : public thrust::device_malloc_allocator<T> {
 public:
  using pointer = thrust::device_ptr<T>;
  using propagate_on_container_move_assignment = std::true_type;
  using propagate_on_container_swap = std::true_type;
  using is_always_equal = std::false_type;

  template <class Other>
  struct rebind {
    using other = thrust_allocator<Other>;
  };

  explicit thrust_allocator(pool& from) : thrust_allocator(from, detail::on_stream{nullptr}) {}
  thrust_allocator(pool& from, detail::on_stream order) : pool_(&from), stream_(order.stream) {
    if (!from.device_accessible()) throw std::invalid_argument("Thrust needs a pool of device or pinned memory");
  }

  template <class Other>
  __host__ __device__ thrust_allocator(const thrust_allocator<Other>& other)
      : pool_(other.pool_), stream_(other.stream_) {}

  pointer allocate(std::size_t count) {
    return pointer(static_cast<T*>(pool_->allocate(detail::bytes_of<T>(count), stream_, alignof(T))));
  }

  void deallocate(pointer block, std::size_t /*count*/) noexcept {
    detail::free_or_warn([&] { pool_->deallocate(block.get(), stream_); });
  }

  __host__ __device__ bool operator==(const thrust_allocator& other) const {
    return pool_ == other.pool_ && stream_ == other.stream_;
  }
  __host__ __device__ bool operator!=(const thrust_allocator& other) const { return !(*this == other); }

 private:
  template <class>
  friend class thrust_allocator;

  pool* pool_;
  cudaStream_t stream_;
};

/// Runs an algorithm on `stream`, with temporary storage from the pool. It waits for the stream only if it has to
/// return a value.
inline auto thrust_policy(pool& from, cudaStream_t stream = nullptr) {
  return thrust::cuda::par_nosync(thrust_allocator<char>(from, detail::on_stream{stream})).on(stream);
}

}  // namespace warptune::memory
