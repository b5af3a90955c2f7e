// Holds a stream until the host has queued a whole sample, so that the launches then run back to back.
#pragma once

#include <warptune/detail/backends/cuda/handles.hpp>
#include <warptune/detail/backends/cuda/kernels.hpp>

namespace warptune::detail {

enum class gate_width : std::uint8_t {
  stream,  // other streams go on
  device,  // it fills every SM, so no kernel of any stream can start
};

class stream_gate {
 public:
  stream_gate(cudaStream_t stream, const cudaDeviceProp& device)
      : stream_(stream),
        filling_blocks_(static_cast<unsigned>(device.multiProcessorCount * device.maxThreadsPerMultiProcessor) /
                        filling_threads),
        flags_(mapped_host_memory<gate_flags>()) {}

  /// The stream must have passed the last gate. It is held until `open`, and then for `linger_ms` more.
  void close(gate_width width, double linger_ms = 0) {
    constexpr std::uint64_t limit_ns = 20'000'000;
    flags().open = 0;
    flags().gave_up = 0;
    const bool fills = width == gate_width::device;
    enqueue_gate(stream_, fills ? filling_blocks_ : 1, fills ? filling_threads : 1, flags_.get(), limit_ns,
                 static_cast<std::uint64_t>(1e6 * linger_ms));
  }

  void open() { flags().open = 1; }

  /// Whether the stream went on before the gate was opened.
  bool gave_up() { return flags().gave_up != 0; }

 private:
  static constexpr unsigned filling_threads = 512;  // it divides the threads of every SM

  volatile gate_flags& flags() { return *flags_; }

  cudaStream_t stream_;
  unsigned filling_blocks_;
  mapped_memory<gate_flags> flags_;
};

}  // namespace warptune::detail
