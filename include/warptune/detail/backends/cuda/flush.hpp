// Empties L2 by reading through twice its size. Writing would leave dirty lines, which the next kernel would have to
// write back: on an H100 that makes a read of 64 MiB a third slower.
#pragma once

#include <warptune/detail/backends/cuda/handles.hpp>
#include <warptune/detail/backends/cuda/kernels.hpp>

namespace warptune::detail {

/// Whether part of L2 is set aside for persisting lines, which no flush evicts.
inline bool has_persisting_lines(const cudaDeviceProp& device) {
  std::size_t bytes = 0;
  if (device.persistingL2CacheMaxSize > 0 && cudaDeviceGetLimit(&bytes, cudaLimitPersistingL2CacheSize) != cudaSuccess)
    cudaGetLastError();
  return bytes > 0;
}

/// The reset is in no stream's order, so it first waits for the work that may still mark lines.
inline void clear_persisting_lines(cudaStream_t stream) {
  check_cuda(cudaStreamSynchronize(stream));
  check_cuda(cudaCtxResetPersistingL2Cache());
}

class l2_flush {
 public:
  /// It runs once now, so that its kernel is loaded before a gate holds the stream.
  l2_flush(cudaStream_t stream, device_buffers& buffers, const cudaDeviceProp& device)
      : stream_(stream),
        bytes_(2 * static_cast<std::size_t>(device.l2CacheSize)),
        blocks_(4 * static_cast<unsigned>(device.multiProcessorCount)),
        memory_(buffers.allocate(bytes_)) {
    check_cuda(cudaMemsetAsync(memory_.get(), 0, bytes_, stream_));
    enqueue();
  }

  void enqueue() const { enqueue_read(stream_, blocks_, memory_.get(), bytes_); }

 private:
  cudaStream_t stream_;
  std::size_t bytes_;
  unsigned blocks_;
  std::shared_ptr<std::byte> memory_;
};

}  // namespace warptune::detail
