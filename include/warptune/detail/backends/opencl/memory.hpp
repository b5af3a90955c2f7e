// Buffers of an OpenCL device, behind addresses that the engine can count with but never follows.
#pragma once

#include <map>

#include <warptune/detail/backends/opencl/api.hpp>
#include <warptune/detail/measure/numbers.hpp>

namespace warptune::detail {

class opencl_memory {
 public:
  struct place {
    cl_mem buffer;
    std::size_t offset;
  };

  opencl_memory(cl_context context, cl_device_id device)
      : context_(context),
        most_bytes_(opencl_info<cl_ulong>(clGetDeviceInfo, device, cl_device_info{CL_DEVICE_MAX_MEM_ALLOC_SIZE})) {}

  std::size_t most_bytes() const { return most_bytes_; }

  std::shared_ptr<std::byte> allocate(std::size_t bytes) {
    owned_buffer made(bytes <= most_bytes_ ? clCreateBuffer(context_, CL_MEM_READ_WRITE, bytes, nullptr, nullptr)
                                           : nullptr);
    if (!made) {
      throw candidate_failure{status::launch_error,
                              std::to_string(bytes) + " bytes are not available; the device allows " +
                                  std::to_string(most_bytes_) + " in one buffer",
                              bytes > most_bytes_, true};
    }
    const std::uintptr_t address = std::exchange(next_, next_ + (bytes / 4096 + 2) * 4096);
    all_[address] = {std::move(made), bytes, {}};
    return {bits_as<std::byte*>(address), [this, address](std::byte*) { all_.erase(address); }};
  }

  place find(const void* pointer) {
    const auto& [start, whole] = holder(pointer);
    return {whole.buffer.get(), bits_as<std::uintptr_t>(pointer) - start};
  }

  /// A buffer that starts at `pointer`, as a kernel's argument has to. It reaches over the guard zone after it.
  cl_mem view(const void* pointer) {
    if (pointer == nullptr) return nullptr;
    auto& [start, whole] = holder(pointer);
    const std::size_t offset = bits_as<std::uintptr_t>(pointer) - start;
    owned_buffer& part = whole.views[offset];
    const cl_buffer_region region{offset, whole.bytes - offset};
    cl_int code = CL_SUCCESS;
    if (!part) part.reset(clCreateSubBuffer(whole.buffer.get(), 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &code));
    check_opencl(code, "making a sub-buffer");
    return part.get();
  }

 private:
  using owned_buffer = owned_opencl<cl_mem, clReleaseMemObject>;

  struct allocation {
    owned_buffer buffer;
    std::size_t bytes = 0;
    std::map<std::size_t, owned_buffer> views;
  };

  std::pair<const std::uintptr_t, allocation>& holder(const void* pointer) {
    const auto address = bits_as<std::uintptr_t>(pointer);
    const auto after = all_.upper_bound(address);
    if (after == all_.begin() || address - std::prev(after)->first > std::prev(after)->second.bytes) {
      throw candidate_failure{status::launch_error, "a pointer among the arguments is no buffer of the problem"};
    }
    return *std::prev(after);
  }

  cl_context context_;
  std::size_t most_bytes_;
  std::uintptr_t next_ = std::uintptr_t{1} << 57U;
  std::map<std::uintptr_t, allocation> all_;
};

}  // namespace warptune::detail
