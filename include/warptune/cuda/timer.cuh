// Times launches with events, without counting the time that the host takes to issue them.
#pragma once

#include <limits>
#include <optional>

#include <warptune/cuda/flush.cuh>
#include <warptune/cuda/gate.cuh>
#include <warptune/measure/backend.hpp>

namespace warptune::detail {

template <class = void>
__global__ void do_nothing() {}

class cuda_timer {
 public:
  cuda_timer(cudaStream_t stream, device_buffers& buffers, const cudaDeviceProp& device)
      : stream_(stream), buffers_(&buffers), device_(&device), gate_(stream) {}

  /// The caller has already run `work` once: loading a kernel lazily behind the gate would stall until it gave up.
  double time_ms(timed_work& work) {
    work.waits_for_device = work.waits_for_device || work.whole_device;
    // A busy host can miss the limit once; a candidate that synchronises misses it every time.
    for (int attempt = 0; attempt < 2 && !work.waits_for_device; ++attempt) {
      const double time = run(work);
      if (!gate_.gave_up()) return time;
    }
    work.waits_for_device = true;
    return run(work);
  }

  void run_held(const std::function<void()>& issue, double hold_ms) {
    gate_.close(hold_ms);
    issue();
    gate_.open();
    check_cuda(cudaDeviceSynchronize());
  }

  /// The host's own delay only ever adds to an overrun, so the least of several counts, and a small one is no evidence.
  double overrun_ms(const timed_work& work) {
    constexpr int looks = 5;
    if (!idle_overrun_ms_) {
      const timed_work idle{{}, [this] { do_nothing<><<<1, 1, 0, stream_>>>(); }, {}};
      idle.run();
      idle_overrun_ms_ = look_at(idle).overrun_ms;
      for (int look = 1; look < looks; ++look) idle_overrun_ms_ = std::min(*idle_overrun_ms_, look_at(idle).overrun_ms);
    }
    double least = std::numeric_limits<double>::infinity();
    for (int look = 0; look < looks; ++look) {
      const ending seen = look_at(work);
      if (seen.overrun_ms <= 2 * *idle_overrun_ms_ + 0.02 + 0.05 * seen.timed_ms) return 0;
      least = std::min(least, seen.overrun_ms);
    }
    return (least - *idle_overrun_ms_) / work.launches;
  }

 private:
  struct ending {
    double timed_ms;
    double overrun_ms;  // from the last span's end until the host has seen the whole device idle
  };

  static std::size_t spans_of(const timed_work& work) {
    return work.restore || work.whole_device || work.cache == cache_mode::cold ? static_cast<std::size_t>(work.launches)
                                                                               : 1;
  }

  void record(std::size_t event) { check_cuda(cudaEventRecord(events_[event].get(), stream_)); }

  double elapsed_ms(std::size_t first, std::size_t last) const {
    float elapsed = 0;
    check_cuda(cudaEventElapsedTime(&elapsed, events_[first].get(), events_[last].get()));
    return static_cast<double>(elapsed);
  }

  double run(const timed_work& work) {
    const bool cold = work.cache == cache_mode::cold;
    const std::size_t spans = spans_of(work);
    while (events_.size() <= 2 * spans) events_.push_back(make_event());
    if (cold && !flush_) flush_.emplace(stream_, *buffers_, *device_);
    if (!work.waits_for_device) gate_.close();
    for (std::size_t span = 0; span < spans; ++span) {
      if (work.restore) work.restore();
      if (cold) flush_->enqueue();
      record(2 * span);
      if (work.whole_device) check_cuda(cudaDeviceSynchronize());
      for (int i = 0; i < (spans == 1 ? work.launches : 1); ++i) work.run();
      if (work.whole_device) check_cuda(cudaDeviceSynchronize());
      record(2 * span + 1);
    }
    gate_.open();
    check_cuda(cudaGetLastError());
    check_cuda(cudaStreamSynchronize(stream_));
    double total = 0;
    for (std::size_t span = 0; span < spans; ++span) total += elapsed_ms(2 * span, 2 * span + 1);
    return total / work.launches;
  }

  ending look_at(const timed_work& work) {
    const double time = run(work);
    const std::size_t spare = 2 * spans_of(work);
    check_cuda(cudaDeviceSynchronize());
    record(spare);
    check_cuda(cudaStreamSynchronize(stream_));
    return {time * work.launches, elapsed_ms(spare - 1, spare)};
  }

  cudaStream_t stream_;
  device_buffers* buffers_;
  const cudaDeviceProp* device_;
  stream_gate gate_;
  std::optional<l2_flush> flush_;
  std::vector<owned_event> events_;
  std::optional<double> idle_overrun_ms_;
};

}  // namespace warptune::detail
