// The OpenCL backend. It fills and compares buffers on the host, through mappings, so it needs no kernels of its own.
#pragma once

#include <warptune/detail/backends/opencl/kernels.hpp>
#include <warptune/detail/backends/opencl/memory.hpp>
#include <warptune/detail/measure/on_host.hpp>
#include <warptune/detail/registration/opencl_binding.hpp>

namespace warptune::detail {

inline bool is_gpu(cl_device_id device) {
  return (opencl_info<cl_device_type>(clGetDeviceInfo, device, cl_device_info{CL_DEVICE_TYPE}) & CL_DEVICE_TYPE_GPU) !=
         0;
}

/// The devices of all platforms, GPUs first.
inline std::vector<cl_device_id> opencl_devices() {
  std::array<cl_platform_id, 64> platforms{};
  clGetPlatformIDs(platforms.size(), platforms.data(), nullptr);
  std::vector<cl_device_id> all;
  for (const cl_platform_id platform : platforms) {
    cl_uint count = 0;
    if (platform == nullptr || clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) continue;
    all.resize(all.size() + count);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, all.data() + all.size() - count, nullptr);
  }
  std::ranges::stable_partition(all, is_gpu);
  return all;
}

class opencl_backend : public backend {
 public:
  explicit opencl_backend(int ordinal)
      : devices_(opencl_devices()),
        ordinal_(ordinal),
        device_(pick(devices_, ordinal)),
        context_(clCreateContext(nullptr, 1, &device_, nullptr, nullptr, nullptr)),
        queue_(context_ ? clCreateCommandQueue(context_.get(), device_, CL_QUEUE_PROFILING_ENABLE, nullptr) : nullptr),
        memory_(context_.get(), device_),
        kernels_(context_.get(), device_),
        handles_{queue_.get(), [this](const void* pointer) { return memory_.view(pointer); }} {
    if (!queue_) throw error("the OpenCL device does not open", exit_status::no_device);
  }

  device_info device() const override {
    const bool cpu = (property<cl_device_type>(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0;
    const auto uuid = property<std::array<char, 16>>(0x106a);  // CL_DEVICE_UUID_KHR, which is the one that CUDA has
    const auto gpus = std::ranges::count_if(devices_, is_gpu);
    return {std::string(trimmed(property<std::string>(CL_DEVICE_NAME))),
            0,
            "OpenCL driver " + property<std::string>(CL_DRIVER_VERSION),
            cpu                        ? "host"
            : uuid != decltype(uuid){} ? std::string(uuid.begin(), uuid.end())
                                       : "OpenCL " + std::to_string(ordinal_),
            false,
            static_cast<int>(gpus > 0 ? gpus : std::ssize(devices_))};
  }

  std::shared_ptr<std::byte> allocate(std::size_t bytes) override { return memory_.allocate(bytes); }

  /// A wide pattern is many times as fast on some drivers.
  void set(void* target, int byte, std::size_t bytes) override {
    const auto [buffer, offset] = memory_.find(target);
    std::array<unsigned char, 8> pattern{};
    pattern.fill(static_cast<unsigned char>(byte));
    const std::size_t width = std::size_t{1}
                              << static_cast<unsigned>(std::countr_zero(offset | bytes | pattern.size()));
    if (bytes > 0)
      check_opencl(clEnqueueFillBuffer(queue_.get(), buffer, pattern.data(), width, offset, bytes, 0, nullptr, nullptr),
                   "a fill");
  }

  void copy(void* target, const void* source, std::size_t bytes) override {
    const opencl_memory::place to = memory_.find(target);
    const opencl_memory::place from = memory_.find(source);
    if (bytes > 0)
      check_opencl(
          clEnqueueCopyBuffer(queue_.get(), from.buffer, to.buffer, from.offset, to.offset, bytes, 0, nullptr, nullptr),
          "a copy");
  }

  void upload(void* target, const void* host, std::size_t bytes) override {
    const auto [buffer, offset] = memory_.find(target);
    if (bytes > 0)
      check_opencl(clEnqueueWriteBuffer(queue_.get(), buffer, CL_TRUE, offset, bytes, host, 0, nullptr, nullptr),
                   "an upload");
  }

  void download(void* host, const void* source, std::size_t bytes) override {
    const auto [buffer, offset] = memory_.find(source);
    if (bytes > 0)
      check_opencl(clEnqueueReadBuffer(queue_.get(), buffer, CL_TRUE, offset, bytes, host, 0, nullptr, nullptr),
                   "a download", status::crash);
  }

  void fill(const filler& work) override {
    const std::shared_ptr<void> host = mapped(work.target.data, work.target, CL_MAP_WRITE);
    fill_on_host({{host.get(), work.target.type, work.target.count}, work.low, work.high, work.seed});
  }

  tally inspect(const inspector& work) override {
    const std::shared_ptr<void> actual = mapped(work.actual.data, work.actual, CL_MAP_READ);
    const std::shared_ptr<void> expected = mapped(work.expected, work.actual, CL_MAP_READ);
    const numbers margin_list{nullptr, element::f64, ((work.actual.count - 1) >> work.margin_shift) + 1};
    const std::shared_ptr<void> margins = mapped(const_cast<double*>(work.margins), margin_list, CL_MAP_READ);
    inspector on_host = work;
    on_host.actual.data = actual.get();
    on_host.expected = expected.get();
    on_host.margins = static_cast<const double*>(margins.get());
    return inspect_on_host(on_host);
  }

  std::uint64_t checksum(const numbers& items) override {
    return checksum_on_host(mapped(items.data, items, CL_MAP_READ).get(), items.count * bytes_of(items.type));
  }

  entry_point load(const program& code, const std::vector<constant_spec>& constants) override {
    if (!constants.empty())
      throw error("constant() is for CUDA and the host; give an OpenCL kernel a __constant pointer");
    return code.module.empty() ? nullptr : bits_as<entry_point>(kernels_.get(code));
  }

  std::string early_refusal(const shape& size) override {
    footprint unknown;
    return kernels_.refusal(nullptr, size, unknown);
  }

  std::string prepare(entry_point kernel, const shape& size, footprint& uses) override {
    return kernels_.refusal(bits_as<cl_kernel>(kernel), size, uses);
  }

  void launch(entry_point function, const shape& size, void** arguments) override {
    const auto kernel = bits_as<cl_kernel>(function);
    set_arguments(kernel, size, arguments);
    const auto length = [](std::int64_t value) { return static_cast<std::size_t>(value); };
    const std::size_t local[] = {length(size.block.x), length(size.block.y), length(size.block.z)};
    const std::size_t global[] = {length(size.grid.x) * local[0], length(size.grid.y) * local[1],
                                  length(size.grid.z) * local[2]};
    cl_event event = nullptr;
    check_opencl(clEnqueueNDRangeKernel(queue_.get(), kernel,
                                        global[2] > 1   ? 3
                                        : global[1] > 1 ? 2
                                                        : 1,
                                        nullptr, global, local, 0, nullptr, &event),
                 "the launch");
    last_launch_.reset(event);
  }

  void* stream() override { return &handles_; }

  void finish() override {
    check_opencl(clFinish(queue_.get()), "waiting for the device", status::crash);
    if (const owned_event last = std::move(last_launch_)) ended_ns(last);
  }

  int launches_per_sample(double launch_ms, cache_mode cache) const override {
    constexpr double span_ms = 0.1;
    return static_cast<int>(std::clamp(span_ms / std::max(launch_ms, 1e-6), 1.0, cache == cache_mode::cold ? 4 : 16.0));
  }

  /// A candidate's time is that of its launch's event. A baseline queues what it likes, so markers bracket it.
  double time_ms(timed_work& work) override {
    std::vector<std::pair<owned_event, owned_event>> spans;
    for (int i = 0; i < work.launches; ++i) {
      if (work.restore) work.restore();
      if (work.cache == cache_mode::cold) flush_caches();
      owned_event before = marker();
      last_launch_.reset();
      work.run();
      if (last_launch_) before.reset();
      spans.emplace_back(std::move(before), last_launch_ ? std::move(last_launch_) : marker());
    }
    finish();
    double total_ns = 0;
    for (const auto& [before, last] : spans) {
      const cl_ulong start = before ? ended_ns(before)
                                    : opencl_info<cl_ulong>(clGetEventProfilingInfo, last.get(),
                                                            cl_profiling_info{CL_PROFILING_COMMAND_START});
      total_ns += static_cast<double>(std::max(ended_ns(last), start) - start);
    }
    return total_ns / 1e6 / work.launches;
  }

 private:
  using owned_event = owned_opencl<cl_event, clReleaseEvent>;

  static cl_device_id pick(const std::vector<cl_device_id>& all, int ordinal) {
    if (all.empty()) throw error("there is no usable OpenCL device", exit_status::no_device);
    if (std::cmp_less(ordinal, all.size())) return all[static_cast<std::size_t>(ordinal)];
    throw error(fmt::format("there is no OpenCL device {} among the {} found", ordinal, all.size()),
                exit_status::no_device);
  }

  template <class T>
  T property(cl_device_info name) const {
    return opencl_info<T>(clGetDeviceInfo, device_, name);
  }

  std::shared_ptr<void> mapped(const void* pointer, const numbers& like, cl_map_flags use) {
    if (pointer == nullptr || like.count == 0) return nullptr;
    const opencl_memory::place at = memory_.find(pointer);
    cl_int code = CL_SUCCESS;
    void* host = clEnqueueMapBuffer(queue_.get(), at.buffer, CL_TRUE, use, at.offset, like.count * bytes_of(like.type),
                                    0, nullptr, nullptr, &code);
    check_opencl(code, "mapping a buffer", status::crash);
    return {host,
            [this, at](void* gone) { clEnqueueUnmapMemObject(queue_.get(), at.buffer, gone, 0, nullptr, nullptr); }};
  }

  void set_arguments(cl_kernel kernel, const shape& size, void** arguments) {
    cl_uint count = 0;
    while (arguments[count] != nullptr) ++count;
    const auto wanted = opencl_info<cl_uint>(clGetKernelInfo, kernel, cl_kernel_info{CL_KERNEL_NUM_ARGS});
    if (wanted != count)
      throw candidate_failure{
          status::launch_error,
          fmt::format("the kernel has {} parameters, and its declaration in the tuner {}", wanted, count)};
    for (cl_uint i = 0; i < count; ++i) {
      const auto& each = *static_cast<const opencl_argument*>(arguments[i]);
      const cl_mem buffer = each.is_buffer ? memory_.view(*static_cast<void* const*>(each.value)) : nullptr;
      const cl_int code = each.is_buffer ? clSetKernelArg(kernel, i, sizeof(cl_mem), &buffer)
                          : each.is_local
                              ? clSetKernelArg(kernel, i, static_cast<std::size_t>(size.shared_bytes), nullptr)
                              : clSetKernelArg(kernel, i, each.bytes, each.value);
      if (code != CL_SUCCESS)
        check_opencl(code,
                     fmt::format("setting argument {}, as the type in WARPTUNE_OPENCL_KERNEL has it,", i + 1).c_str());
    }
  }

  owned_event marker() {
    cl_event event = nullptr;
    check_opencl(clEnqueueMarkerWithWaitList(queue_.get(), 0, nullptr, &event), "a marker");
    return owned_event(event);
  }

  static cl_ulong ended_ns(const owned_event& event) {
    check_opencl(opencl_info<cl_int>(clGetEventInfo, event.get(), cl_event_info{CL_EVENT_COMMAND_EXECUTION_STATUS}),
                 "the kernel", status::crash);
    return opencl_info<cl_ulong>(clGetEventProfilingInfo, event.get(), cl_profiling_info{CL_PROFILING_COMMAND_END});
  }

  /// Many drivers report only their first cache, hence the floor.
  void flush_caches() {
    const cl_ulong least = (is_gpu(device_) ? 256U : 32U) << 20U;
    const std::size_t bytes = std::min<std::size_t>(
        std::clamp<cl_ulong>(2 * property<cl_ulong>(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE), least, 512U << 20U),
        memory_.most_bytes());
    if (!flush_) flush_ = allocate(bytes);
    set(flush_.get(), 0, bytes);
  }

  std::vector<cl_device_id> devices_;
  int ordinal_;
  cl_device_id device_;
  owned_opencl<cl_context, clReleaseContext> context_;
  owned_opencl<cl_command_queue, clReleaseCommandQueue> queue_;
  opencl_memory memory_;
  opencl_kernels kernels_;
  opencl_handles handles_;
  owned_event last_launch_;
  std::shared_ptr<std::byte> flush_;
};

}  // namespace warptune::detail
