// Times launches with events, without counting the time that the host takes to issue them.
#pragma once

#include <chrono>
#include <optional>
#include <thread>

#include <warptune/detail/backends/cuda/flush.hpp>
#include <warptune/detail/backends/cuda/gate.hpp>
#include <warptune/detail/measure/backend.hpp>

namespace warptune::detail {

class cuda_timer {
 public:
  cuda_timer(cudaStream_t stream, device_buffers& buffers, const cudaDeviceProp& device)
      : stream_(stream), buffers_(&buffers), device_(&device), gate_(stream, device) {}

  /// The caller has already run `work` once: loading a kernel lazily behind the gate would stall until it gave up.
  double time_ms(timed_work& work, double linger_ms = 0) {
    work.waits_for_device = work.waits_for_device || work.whole_device;
    // A busy host can miss the limit once; a candidate that synchronises misses it every time.
    for (int attempt = 0; attempt < 2 && !work.waits_for_device; ++attempt) {
      const double time = run(work, gate_width::stream, linger_ms);
      if (!gate_.gave_up()) return time;
    }
    work.waits_for_device = true;
    return run(work);
  }

  void run_held(const std::function<void()>& issue, double hold_ms) {
    gate_.close(gate_width::stream, hold_ms);
    issue();
    gate_.open();
    check_cuda(cudaDeviceSynchronize());
  }

  /// A busy host can make any one look suspicious, so the evidence has to show in all of them, with pauses between.
  std::optional<untimed_work> find_untimed_work(timed_work& work) {
    constexpr int looks = 8;
    std::optional<untimed_work> found = look_for_untimed_work(work);
    for (int look = 1; look < looks && found; ++look) {
      std::this_thread::sleep_for(std::chrono::microseconds(500 << look));
      found = look_for_untimed_work(work);
    }
    return found;
  }

 private:
  struct ending {
    double timed_ms;
    double overrun_ms;  // from the last span's end until the host has seen the whole device idle
  };

  /// Work on other streams first gets a head start on the timed span. Behind a gate that fills the device, it gets
  /// none.
  std::optional<untimed_work> look_for_untimed_work(timed_work& work) {
    constexpr double head_start_ms = 0.5;
    const timed_work empty{{}, [this] { enqueue_nothing(stream_); }, {}};
    empty.run();
    const double idle_ms = look_at(empty, gate_width::stream).overrun_ms;
    const double ahead_ms = time_ms(work, head_start_ms);
    check_cuda(cudaDeviceSynchronize());
    const ending seen = look_at(work, gate_width::device);
    const double margin_ms = 0.02 + 0.05 * seen.timed_ms * work.launches;
    if (!work.waits_for_device && gate_.gave_up()) return untimed_work{untimed_work::kind::awaited, 0};
    if (!work.waits_for_device && (seen.timed_ms - ahead_ms) * work.launches > margin_ms)
      return untimed_work{untimed_work::kind::early, seen.timed_ms - ahead_ms};
    if (seen.overrun_ms > 2 * idle_ms + margin_ms)
      return untimed_work{untimed_work::kind::late, (seen.overrun_ms - idle_ms) / work.launches};
    return std::nullopt;
  }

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

  double run(const timed_work& work, gate_width width = gate_width::stream, double linger_ms = 0) {
    const bool cold = work.cache == cache_mode::cold;
    const std::size_t spans = spans_of(work);
    while (events_.size() <= 2 * spans) events_.push_back(make_event());
    if (cold && !flush_) flush_.emplace(stream_, *buffers_, *device_);
    if (!work.waits_for_device) gate_.close(width, linger_ms);
    for (std::size_t span = 0; span < spans; ++span) {
      if (work.restore) work.restore();
      if (cold) flush_->enqueue();
      // With no gate, what the host starts on another stream would otherwise run beside the restore and the flush.
      if (work.waits_for_device) check_cuda(cudaStreamSynchronize(stream_));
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

  ending look_at(const timed_work& work, gate_width width) {
    const double time = run(work, width);
    const std::size_t spare = 2 * spans_of(work);
    check_cuda(cudaDeviceSynchronize());
    record(spare);
    check_cuda(cudaStreamSynchronize(stream_));
    return {time, elapsed_ms(spare - 1, spare)};
  }

  cudaStream_t stream_;
  device_buffers* buffers_;
  const cudaDeviceProp* device_;
  stream_gate gate_;
  std::optional<l2_flush> flush_;
  std::vector<owned_event> events_;
};

}  // namespace warptune::detail
