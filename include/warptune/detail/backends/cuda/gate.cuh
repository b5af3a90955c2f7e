// Holds a stream until the host has queued a whole sample, so that the launches then run back to back.
#pragma once

#include <warptune/detail/backends/cuda/handles.cuh>

namespace warptune::detail {

struct gate_flags {
  int open;
  int gave_up;
};

/// A candidate that waits for the device would never let the host open the gate, hence the limit.
template <class Flags>
__device__ void wait_at_gate(volatile Flags* flags, std::uint64_t limit_ns, std::uint64_t linger_ns) {
  const auto now = [] {
    std::uint64_t ns = 0;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
    return ns;
  };
  const auto pause = []([[maybe_unused]] unsigned ns) {
#if __CUDA_ARCH__ >= 700
    __nanosleep(ns);
#endif
  };
  if (flags->gave_up != 0) return;
  for (const std::uint64_t start = now(); flags->open == 0; pause(1000)) {
    if (now() - start > limit_ns) {
      flags->gave_up = 1;
      return;
    }
  }
  for (const std::uint64_t start = now(); now() - start < linger_ns;) pause(20'000);
}

/// The other threads only take up room.
template <class Flags>
__global__ void hold_stream(volatile Flags* flags, std::uint64_t limit_ns, std::uint64_t linger_ns) {
  if (threadIdx.x == 0) wait_at_gate(flags, limit_ns, linger_ns);
  __syncthreads();
}

enum class gate_width : std::uint8_t {
  stream,  // other streams go on
  device,  // it fills every SM, so no kernel of any stream can start
};

class stream_gate {
 public:
  stream_gate(cudaStream_t stream, const cudaDeviceProp& device)
      : stream_(stream),
        filling_blocks_(static_cast<unsigned>(device.multiProcessorCount * device.maxThreadsPerMultiProcessor) /
                        filling_threads) {
    void* memory = nullptr;
    check_cuda(cudaHostAlloc(&memory, sizeof(gate_flags), cudaHostAllocMapped));
    flags_.reset(static_cast<gate_flags*>(memory));
  }

  /// The stream must have passed the last gate. It is held until `open`, and then for `linger_ms` more.
  void close(gate_width width, double linger_ms = 0) {
    constexpr std::uint64_t limit_ns = 20'000'000;
    flags().open = 0;
    flags().gave_up = 0;
    const bool fills = width == gate_width::device;
    hold_stream<gate_flags><<<fills ? filling_blocks_ : 1, fills ? filling_threads : 1, 0, stream_>>>(
        flags_.get(), limit_ns, static_cast<std::uint64_t>(1e6 * linger_ms));
  }

  void open() { flags().open = 1; }

  /// Whether the stream went on before the gate was opened.
  bool gave_up() { return flags().gave_up != 0; }

 private:
  static constexpr unsigned filling_threads = 512;  // it divides the threads of every SM

  volatile gate_flags& flags() { return *flags_; }

  cudaStream_t stream_;
  unsigned filling_blocks_;
  std::unique_ptr<gate_flags, cuda_deleter<cudaFreeHost>> flags_;
};

}  // namespace warptune::detail
