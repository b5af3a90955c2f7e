// Times launches with events, without counting the time that the host takes to issue them.
#pragma once

#include <chrono>
#include <optional>
#include <thread>

#include <warptune/detail/backends/cuda/clock_meter.hpp>
#include <warptune/detail/backends/cuda/flush.hpp>
#include <warptune/detail/backends/cuda/gate.hpp>
#include <warptune/detail/measure/backend.hpp>
#include <warptune/detail/support/clock.hpp>

namespace warptune::detail {

class cuda_timer {
 public:
  cuda_timer(cudaStream_t stream, device_buffers& buffers, const cudaDeviceProp& device)
      : stream_(stream), buffers_(&buffers), device_(&device), gate_(stream, device), clocks_(stream) {}

  /// Unless `work` is ungated, its kernels are loaded: doing that lazily behind the gate would stall until it gave up.
  /// A sample that began at idle clocks is taken again, which also wakes the device. Clocks that stay low all the
  /// same are locked or capped, and count as the working ones from then on.
  double time_ms(timed_work& work) {
    constexpr double patience_seconds = 0.5;
    const bool persists = work.cache == cache_mode::cold && has_persisting_lines(*device_);
    const stopwatch watch;
    for (int attempt = 1;; ++attempt) {
      clocks_.enqueue();
      const double time = persists ? sample_without_persisting_lines(work) : sample(work);
      if (!clocks_.was_idle()) return time;
      if (attempt >= 3 && watch.seconds() > patience_seconds) {
        clocks_.accept();
        return time;
      }
    }
  }

  void run_held(const std::function<void()>& issue, double hold_ms) {
    gate_.close(gate_width::stream, hold_ms);
    issue();
    gate_.open();
    check_cuda(cudaDeviceSynchronize());
  }

  /// A busy host can make any one look suspicious, so the sign has to show in all of them, with pauses between.
  bool suspects_untimed_work(timed_work& work) {
    constexpr int looks = 8;
    for (int look = 1; shows_untimed_work(work); ++look) {
      if (look == looks) return true;
      std::this_thread::sleep_for(std::chrono::microseconds(500 << look));
    }
    return false;
  }

 private:
  struct ending {
    double timed_ms;
    double overrun_ms;  // from the last span's end until the host has seen the whole device idle
  };

  double sample(timed_work& work, double linger_ms = 0) {
    work.ungated = work.ungated || work.whole_device;
    // A busy host can miss the limit once; a candidate that synchronises misses it every time.
    for (int attempt = 0; attempt < 2 && !work.ungated; ++attempt) {
      run(work, gate_width::stream, linger_ms);
      if (!gate_.gave_up()) return timed_ms(work);
    }
    work.ungated = true;
    run(work);
    return timed_ms(work);
  }

  /// Only the host can clear such lines, so each launch has a gate of its own.
  double sample_without_persisting_lines(timed_work& work) {
    timed_work one = work;
    one.launches = 1;
    double total = 0;
    for (int launch = 0; launch < work.launches; ++launch) {
      clear_persisting_lines(stream_);
      total += sample(one);
    }
    work.ungated = one.ungated;
    return total / work.launches;
  }

  /// Work on other streams first gets a head start on the timed span. Behind a gate that fills the device, it gets
  /// none.
  bool shows_untimed_work(timed_work& work) {
    constexpr double head_start_ms = 0.5;
    const timed_work empty{{}, [this] { enqueue_nothing(stream_); }, {}};
    empty.run();
    const double idle_ms = look_at(empty, gate_width::stream).overrun_ms;
    const double ahead_ms = sample(work, head_start_ms);
    check_cuda(cudaDeviceSynchronize());
    const ending seen = look_at(work, gate_width::device);
    const double margin_ms = 0.02 + 0.05 * seen.timed_ms * work.launches;
    const bool host_waited = !work.ungated && gate_.gave_up();
    const bool ran_early = !work.ungated && (seen.timed_ms - ahead_ms) * work.launches > margin_ms;
    const bool ran_late = seen.overrun_ms > 2 * idle_ms + margin_ms;
    return host_waited || ran_early || ran_late;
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

  /// Queues one sample, and waits for the timed stream.
  void run(const timed_work& work, gate_width width = gate_width::stream, double linger_ms = 0) {
    const bool cold = work.cache == cache_mode::cold;
    const std::size_t spans = spans_of(work);
    while (events_.size() <= 2 * spans) events_.push_back(make_event());
    if (cold && !flush_) flush_.emplace(stream_, *buffers_, *device_);
    if (!work.ungated) gate_.close(width, linger_ms);
    for (std::size_t span = 0; span < spans; ++span) {
      if (work.restore) work.restore();
      if (cold) flush_->enqueue();
      // With no gate, what the host starts on another stream would otherwise run beside the restore and the flush.
      if (work.ungated) check_cuda(cudaStreamSynchronize(stream_));
      record(2 * span);
      if (work.whole_device) check_cuda(cudaDeviceSynchronize());
      for (int i = 0; i < (spans == 1 ? work.launches : 1); ++i) work.run();
      if (work.whole_device) check_cuda(cudaDeviceSynchronize());
      record(2 * span + 1);
    }
    gate_.open();
    check_cuda(cudaGetLastError());
    check_cuda(cudaStreamSynchronize(stream_));
  }

  /// Of one launch of the last sample.
  double timed_ms(const timed_work& work) const {
    double total = 0;
    for (std::size_t span = 0; span < spans_of(work); ++span) total += elapsed_ms(2 * span, 2 * span + 1);
    return total / work.launches;
  }

  /// Reading the events takes the host a while, so that comes last.
  ending look_at(const timed_work& work, gate_width width) {
    run(work, width);
    const std::size_t spare = 2 * spans_of(work);
    check_cuda(cudaDeviceSynchronize());
    record(spare);
    check_cuda(cudaStreamSynchronize(stream_));
    return {timed_ms(work), elapsed_ms(spare - 1, spare)};
  }

  cudaStream_t stream_;
  device_buffers* buffers_;
  const cudaDeviceProp* device_;
  stream_gate gate_;
  clock_meter clocks_;
  std::optional<l2_flush> flush_;
  std::vector<owned_event> events_;
};

}  // namespace warptune::detail
