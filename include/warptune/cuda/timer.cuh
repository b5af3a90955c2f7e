// Times launches with events, without counting the time that the host takes to issue them.
#pragma once

#include <warptune/cuda/handles.cuh>
#include <warptune/measure/backend.hpp>

namespace warptune::detail {

struct gate_flags {
  int open;
  int gave_up;
};

/// Holds the stream until the host has queued a whole sample, so that the launches then run back to back. A candidate
/// that waits for the device would never let the host open it, hence the limit.
template <class Flags>
__global__ void hold_stream(volatile Flags* flags, std::uint64_t limit_ns) {
  const auto now = [] {
    std::uint64_t ns = 0;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
    return ns;
  };
  for (const std::uint64_t start = now(); flags->open == 0;) {
    if (now() - start > limit_ns) {
      flags->gave_up = 1;
      return;
    }
    __nanosleep(1000);
  }
}

class cuda_timer {
 public:
  cuda_timer(cudaStream_t stream, device_buffers& buffers, std::size_t l2_bytes)
      : stream_(stream), buffers_(buffers), flush_bytes_(2 * l2_bytes) {
    void* memory = nullptr;
    check_cuda(cudaHostAlloc(&memory, sizeof(gate_flags), cudaHostAllocMapped));
    flags_.reset(static_cast<gate_flags*>(memory));
  }

  /// The caller has already run `work` once: loading a kernel lazily behind the gate would stall until it gave up.
  double time_ms(timed_work& work) {
    // A busy host can miss the limit once; a candidate that synchronises misses it every time.
    for (int attempt = 0; attempt < 2 && !work.waits_for_device; ++attempt) {
      const double time = run(work, true);
      if (flags().gave_up == 0) return time;
    }
    work.waits_for_device = true;
    return run(work, false);
  }

 private:
  static constexpr std::uint64_t gate_limit_ns = 20'000'000;

  volatile gate_flags& flags() { return *flags_; }

  double run(const timed_work& work, bool gated) {
    const bool cold = work.cache == cache_mode::cold;
    const int together = work.restore || cold ? 1 : work.launches;
    const auto spans = static_cast<std::size_t>(work.launches / together);
    while (events_.size() < 2 * spans) events_.push_back(make_event());
    if (cold && !flush_) flush_ = buffers_.allocate(flush_bytes_);
    flags().open = 0;
    flags().gave_up = 0;
    if (gated) hold_stream<gate_flags><<<1, 1, 0, stream_>>>(flags_.get(), gate_limit_ns);
    for (std::size_t span = 0; span < spans; ++span) {
      if (work.restore) work.restore();
      if (cold) check_cuda(cudaMemsetAsync(flush_.get(), 0, flush_bytes_, stream_));
      check_cuda(cudaEventRecord(events_[2 * span].get(), stream_));
      for (int i = 0; i < together; ++i) work.run();
      check_cuda(cudaEventRecord(events_[2 * span + 1].get(), stream_));
    }
    flags().open = 1;
    check_cuda(cudaGetLastError());
    check_cuda(cudaStreamSynchronize(stream_));
    double total = 0;
    for (std::size_t span = 0; span < spans; ++span) {
      float elapsed = 0;
      check_cuda(cudaEventElapsedTime(&elapsed, events_[2 * span].get(), events_[2 * span + 1].get()));
      total += static_cast<double>(elapsed);
    }
    return total / work.launches;
  }

  cudaStream_t stream_;
  device_buffers& buffers_;
  std::size_t flush_bytes_;
  std::shared_ptr<std::byte> flush_;
  std::unique_ptr<gate_flags, cuda_deleter<cudaFreeHost>> flags_;
  std::vector<owned_event> events_;
};

}  // namespace warptune::detail
