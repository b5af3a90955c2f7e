// The CUDA backend. It fills and compares buffers on the device, so that only totals cross the bus.
#pragma once

#include <cuda_profiler_api.h>
#include <nvtx3/nvToolsExt.h>

#include <algorithm>

#include <warptune/detail/backends/cuda/capture.hpp>
#include <warptune/detail/backends/cuda/fenced_memory.hpp>
#include <warptune/detail/backends/cuda/limits.hpp>
#include <warptune/detail/backends/cuda/modules.hpp>
#include <warptune/detail/backends/cuda/nvml.hpp>
#include <warptune/detail/backends/cuda/peaks.hpp>
#include <warptune/detail/backends/cuda/timer.hpp>
#include <warptune/detail/measure/sampling.hpp>
#include <warptune/error.hpp>

namespace warptune::detail {

/// Makes `ordinal` the current device, and gives its properties.
inline cudaDeviceProp select_device(int ordinal) {
  int count = 0;
  const cudaError_t code = cudaGetDeviceCount(&count);
  if (code == cudaErrorInitializationError) {
    throw error(
        "CUDA cannot start in a worker process, because this program used CUDA before it called the tuner; make CUDA "
        "calls only inside candidates, baselines and scratch sizes, or after tuning");
  }
  if (code != cudaSuccess || count == 0) {
    throw error(std::string("there is no usable CUDA device (") + cudaGetErrorName(code) + ")", exit_status::no_device);
  }
  if (ordinal >= count) {
    throw error("there is no CUDA device " + std::to_string(ordinal) + " among the " + std::to_string(count) + " found",
                exit_status::no_device);
  }
  cudaDeviceProp properties{};
  cudaError_t opened = cudaSetDevice(ordinal);
  if (opened == cudaSuccess) opened = cudaGetDeviceProperties(&properties, ordinal);
  if (opened != cudaSuccess)
    throw error("the CUDA device does not open: " + cuda_error_text(opened), exit_status::no_device);
  return properties;
}

class cuda_backend : public backend {
 public:
  cuda_backend(int ordinal, default_stream stream_zero)
      : properties_(select_device(ordinal)),
        stream_(stream_zero == default_stream::legacy ? own_stream_.get() : cudaStreamLegacy),
        buffers_(ordinal, properties_),
        timer_(stream_, buffers_, properties_) {}

  device_info device() const override {
    device_info info;
    info.name = properties_.name;
    info.arch = properties_.major * 10 + properties_.minor;
    int version = 0;
    check_cuda(cudaDriverGetVersion(&version));
    info.driver = "CUDA " + std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
    info.unit.assign(properties_.uuid.bytes, sizeof properties_.uuid.bytes);
    info.sms = properties_.multiProcessorCount;
    info.simulated = runtime_is_simulated();
    check_cuda(cudaGetDeviceCount(&info.among));
    return info;
  }

  std::shared_ptr<std::byte> allocate(std::size_t bytes) override { return buffers_.allocate(bytes); }

  std::size_t page_bytes() override { return fenced_.page_bytes(); }
  std::shared_ptr<std::byte> allocate_between_unmapped_pages(std::size_t bytes) override {
    return fenced_.allocate(bytes);
  }

  void set(void* target, int byte, std::size_t bytes) override {
    check_cuda(cudaMemsetAsync(target, byte, bytes, stream_));
  }
  void copy(void* target, const void* source, std::size_t bytes) override {
    check_cuda(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDeviceToDevice, stream_));
  }
  void upload(void* target, const void* host, std::size_t bytes) override {
    check_cuda(cudaMemcpyAsync(target, host, bytes, cudaMemcpyHostToDevice, stream_));
    check_cuda(cudaStreamSynchronize(stream_));
  }
  void download(void* host, const void* source, std::size_t bytes) override {
    check_cuda(cudaMemcpyAsync(host, source, bytes, cudaMemcpyDeviceToHost, stream_));
    check_cuda(cudaStreamSynchronize(stream_));
  }

  void fill(const filler& work) override {
    if (work.target.count > 0) enqueue_fill(stream_, blocks_for(work.target.count), work);
  }

  tally inspect(const inspector& work) override {
    tally total;
    if (work.actual.count == 0) return total;
    if (!total_) total_ = allocate(sizeof total);
    check_cuda(cudaMemcpyAsync(total_.get(), &total, sizeof total, cudaMemcpyHostToDevice, stream_));
    enqueue_inspect(stream_, blocks_for(work.actual.count), work, reinterpret_cast<tally*>(total_.get()));
    check_cuda(cudaGetLastError());
    download(&total, total_.get(), sizeof total);
    return total;
  }

  entry_point load(const program& code, const std::vector<constant_spec>& constants) override {
    if (has_persisting_lines(properties_)) forget_persisting_lines();
    return modules_.load(code, constants);
  }

  std::uint64_t built_in_hash(entry_point kernel) override {
    return modules_.built_in_hash(kernel, properties_.major * 10 + properties_.minor);
  }

  shape fit(entry_point kernel, const shape& size) override {
    return modules_.with_kernel(kernel, [&](const auto& typed) { return fit_kernel(typed, size); });
  }

  std::string prepare(entry_point kernel, const shape& size, footprint& uses) override {
    return modules_.with_kernel(kernel,
                                [&](const auto& typed) { return prepare_kernel(typed, size, properties_, uses); });
  }

  void launch(entry_point kernel, const shape& size, void** arguments) override {
    check_cuda(modules_.with_kernel(kernel,
                                    [&](const auto& typed) { return launch_erased(typed, size, stream_, arguments); }));
  }

  std::optional<kernel_limits> limits_of_kernel(entry_point kernel, const program& code) override {
    const char* name = code.symbol.c_str();
    if (code.module.empty() && cudaFuncGetName(&name, reinterpret_cast<const void*>(kernel)) != cudaSuccess)
      cudaGetLastError();
    return modules_.with_kernel(kernel,
                                [&](const auto& typed) { return capturing().limits_of_kernel(typed, name, code); });
  }

  std::optional<std::vector<kernel_launch>> capture(const program& code,
                                                    const std::function<bool(void* stream)>& issue) override {
    return capturing().run(code, issue);
  }

  /// Functions also return an invalid value for arguments that they do not support. Such a one leaves the runtime's
  /// last error as it found it, which a harmless error that is planted there shows.
  bool is_over_limit(int code, const std::function<void()>& call) override {
    if (code != cudaErrorInvalidValue) return names_device_limit(code);
    const cudaError_t planted = cudaSetDevice(-1);
    call();
    return cudaGetLastError() != planted;
  }

  void* stream() override { return stream_; }

  void finish() override {
    check_cuda(cudaGetLastError());
    check_cuda(cudaDeviceSynchronize());
  }

  int launches_per_sample(double launch_ms, cache_mode cache) const override {
    return cuda_launches_per_sample(launch_ms, cache);
  }

  double time_ms(timed_work& work) override { return timer_.time_ms(work); }

  void run_held(const std::function<void()>& issue, double hold_ms) override { timer_.run_held(issue, hold_ms); }
  void order_blocking_streams() override { check_cuda(cudaEventRecord(barrier_.get(), cudaStreamLegacy)); }

  bool suspects_untimed_work(timed_work& work) override { return timer_.suspects_untimed_work(work); }

  device_peaks peaks(cache_mode cache) override { return peaks_of(*this, properties_, cache); }

  double probe_ms() override {
    timed_work work{{}, [this] { enqueue_probe(stream_); }, {}};
    if (!std::exchange(probe_loaded_, true)) {
      work.run();
      finish();
    }
    return time_ms(work);
  }

  void note_throttling(std::set<std::string>& reasons) override {
    if (!clocks_) clocks_.emplace(std::string_view(properties_.uuid.bytes, sizeof properties_.uuid.bytes));
    clocks_->add_reasons(reasons);
  }

  void name_work(const std::string& name) override {
    if (std::exchange(in_range_, !name.empty())) nvtxRangePop();
    if (in_range_) nvtxRangePushA(name.c_str());
  }

  void profile(bool on) override { check_cuda(on ? cudaProfilerStart() : cudaProfilerStop()); }

 private:
  launch_capture& capturing() { return capture_ ? *capture_ : capture_.emplace(properties_); }

  /// One candidate's lines, and the window that it has set on the stream, must not help or hinder the next.
  void forget_persisting_lines() {
    const cudaStreamAttrValue no_window{};
    if (cudaStreamSetAttribute(stream_, cudaStreamAttributeAccessPolicyWindow, &no_window) != cudaSuccess)
      cudaGetLastError();
    clear_persisting_lines(stream_);
  }

  /// Enough to fill the device, but with at least 16 numbers for each thread.
  unsigned blocks_for(std::uint64_t numbers) const {
    const auto most = 8 * static_cast<std::uint64_t>(properties_.multiProcessorCount);
    return static_cast<unsigned>(std::min(1 + numbers / (16 * block_threads), most));
  }

  cudaDeviceProp properties_;
  owned_stream own_stream_ = make_blocking_stream();
  // It is the same in every thread, and keeps its order with stream 0. Where that is each thread's own, only the legacy
  // stream does both.
  cudaStream_t stream_;
  owned_event barrier_ = make_event();
  device_buffers buffers_;
  fenced_memory fenced_;
  cuda_timer timer_;
  cuda_modules modules_;
  std::optional<launch_capture> capture_;
  std::shared_ptr<std::byte> total_;
  std::optional<clock_watch> clocks_;
  bool in_range_ = false;
  bool probe_loaded_ = false;
};

}  // namespace warptune::detail
