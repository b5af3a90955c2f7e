// Where the CUDA backend's two halves meet. Only its kernels need nvcc and an architecture, and they compile in
// seconds.
#pragma once

#include <cuda_runtime.h>
#include <dlfcn.h>

#include <warptune/detail/backends/cuda/open.hpp>
#include <warptune/detail/measure/backend_traits.hpp>
#include <warptune/detail/measure/numbers.hpp>

namespace warptune::detail {

/// A runtime that only models a GPU says so with this symbol.
inline bool runtime_is_simulated() { return ::dlsym(RTLD_DEFAULT, "warptune_simulated_runtime") != nullptr; }

inline int count_cuda_devices() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

inline constexpr unsigned block_threads = 256;

struct gate_flags {
  int open;
  int gave_up;
};

/// So many cycles of an SM passed in so many nanoseconds.
struct clock_reading {
  std::uint64_t cycles;
  std::uint64_t ns;
};

void enqueue_clock_reading(cudaStream_t stream, clock_reading* reading);
void enqueue_nothing(cudaStream_t stream);
void enqueue_probe(cudaStream_t stream);
void enqueue_read(cudaStream_t stream, unsigned blocks, void* zeros, std::size_t bytes);
void enqueue_gate(cudaStream_t stream, unsigned blocks, unsigned threads, gate_flags* flags, std::uint64_t limit_ns,
                  std::uint64_t linger_ns);
void enqueue_fill(cudaStream_t stream, unsigned blocks, const filler& work);

/// Adds what it finds to `total`, which is in the device's memory.
void enqueue_inspect(cudaStream_t stream, unsigned blocks, const inspector& work, tally* total);

}  // namespace warptune::detail
