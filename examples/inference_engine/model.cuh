// A toy model that decodes token by token, on the GPU or on the host. Its arithmetic is whole numbers, so both agree.
#pragma once

#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/tabulate.h>

#include <cub/device/device_reduce.cuh>

#include <warptune/memory/thrust.cuh>

namespace memory = warptune::memory;

inline constexpr std::size_t width = 64;

/// The keys of the tokens so far, and after them those of the newest token.
struct next_keys {
  const unsigned* old;
  std::size_t old_count;
  const unsigned* token;

  __host__ __device__ unsigned operator()(std::size_t i) const {
    return i < old_count ? old[i] : (*token + static_cast<unsigned>(i)) * 2654435761U;
  }
};

struct attention {
  const unsigned* keys;
  const unsigned* token;

  __host__ __device__ unsigned operator()(std::size_t i) const { return (keys[i] ^ *token) >> 7U; }
};

struct constant {
  unsigned value;

  __host__ __device__ unsigned operator()(std::size_t /*i*/) const { return value; }
};

inline void check(cudaError_t code) {
  if (code != cudaSuccess) throw std::runtime_error(cudaGetErrorString(code));
}

/// Every step only queues work on the request's stream. Its buffers are freed while that work is still to run.
class request {
 public:
  request(memory::pool& pool, cudaStream_t stream, unsigned seed, std::size_t prompt_tokens)
      : pool_(&pool), stream_(stream), token_(pool, 1, stream) {
    tabulate(token_, constant{seed});
    append(prompt_tokens);
  }

  void decode() {
    memory::buffer<unsigned> scores(*pool_, keys_.size(), stream_);
    tabulate(scores, attention{keys_.data(), token_.data()});
    if (pool_->device_accessible()) {
      check(memory::with_temporary_storage(*pool_, stream_, [&](void* storage, std::size_t& bytes) {
        return cub::DeviceReduce::Sum(storage, bytes, scores.data(), token_.data(), scores.size(), stream_);
      }));
    } else {
      *token_.data() = thrust::reduce(thrust::host, scores.data(), scores.data() + scores.size());
    }
    append(1);
  }

  unsigned last_token() const {
    if (!pool_->device_accessible()) return *token_.data();
    unsigned token = 0;
    check(cudaMemcpyAsync(&token, token_.data(), sizeof token, cudaMemcpyDeviceToHost, stream_));
    check(cudaStreamSynchronize(stream_));
    return token;
  }

 private:
  void append(std::size_t tokens) {
    memory::buffer<unsigned> grown(*pool_, keys_.size() + tokens * width, stream_);
    tabulate(grown, next_keys{keys_.data(), keys_.size(), token_.data()});
    keys_ = std::move(grown);
  }

  template <class Values>
  void tabulate(memory::buffer<unsigned>& out, Values values) {
    if (pool_->device_accessible()) {
      thrust::tabulate(memory::thrust_policy(*pool_, stream_), out.data(), out.data() + out.size(), values);
    } else {
      thrust::tabulate(thrust::host, out.data(), out.data() + out.size(), values);
    }
  }

  memory::pool* pool_;
  cudaStream_t stream_;
  memory::buffer<unsigned> token_;
  memory::buffer<unsigned> keys_;
};
