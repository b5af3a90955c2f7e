// What an application needs beside its generated header: the current GPU, and a launch from a shape.
#pragma once

#include <cuda_runtime.h>

#include <cstring>
#include <type_traits>
#include <vector>

#include <warptune/shape.hpp>

namespace warptune {
namespace detail {

inline bool fits_dim3(const extent& given) {
  const auto fits = [](std::int64_t value) { return value >= 0 && value <= UINT32_MAX; };
  return fits(given.x) && fits(given.y) && fits(given.z);
}

inline dim3 to_dim3(const extent& given) {
  return {static_cast<unsigned>(given.x), static_cast<unsigned>(given.y), static_cast<unsigned>(given.z)};
}

/// Raises the kernel's limit on dynamic shared memory to `bytes`, and never lowers it.
inline cudaError_t allow_shared_bytes(const void* kernel, std::int64_t bytes) {
  if (bytes == 0) return cudaSuccess;
  if (bytes < 0 || bytes > INT32_MAX) return cudaErrorInvalidValue;
  // Static shared memory counts against the 48 KiB too, so the size alone does not say whether to opt in.
  cudaFuncAttributes attributes{};
  const cudaError_t status = cudaFuncGetAttributes(&attributes, kernel);
  if (status != cudaSuccess || bytes <= attributes.maxDynamicSharedSizeBytes) return status;
  return cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(bytes));
}

inline cudaError_t launch_erased(const void* kernel, const shape& size, cudaStream_t stream, void** arguments) {
  if (!fits_dim3(size.grid) || !fits_dim3(size.block)) return cudaErrorInvalidConfiguration;
  return cudaLaunchKernel(kernel, to_dim3(size.grid), to_dim3(size.block), arguments,
                          static_cast<std::size_t>(size.shared_bytes), stream);
}

}  // namespace detail

/// A GPU as a generated header wants to know it.
struct gpu {
  int arch = 0;  ///< 86 for sm_86; 0 when there is no GPU
  char name[256] = {};

  /// Converts to the `device` of any generated header.
  template <class Device>
    requires std::is_aggregate_v<Device> && requires(Device d) { d.arch, d.name; }
  operator Device() const {
    return {arch, name};
  }
};

/// The calling thread's current GPU. The result lives as long as the program, and only the first call is slow.
inline const gpu& current_gpu() {
  static const std::vector<gpu> all = [] {
    int count = 0;
    cudaGetDeviceCount(&count);
    std::vector<gpu> found(static_cast<std::size_t>(count) + 1);  // the last stands for no GPU
    for (std::size_t i = 0; i + 1 < found.size(); ++i) {
      cudaDeviceProp properties{};
      cudaGetDeviceProperties(&properties, static_cast<int>(i));
      found[i].arch = properties.major * 10 + properties.minor;
      std::memcpy(found[i].name, properties.name, sizeof found[i].name - 1);
    }
    return found;
  }();
  int device = 0;
  return all.size() > 1 && cudaGetDevice(&device) == cudaSuccess ? all[static_cast<std::size_t>(device)] : all.back();
}

/// Launches `kernel` in `given` shape, opting in to large shared memory when needed. An empty grid does nothing.
template <launch_shape Shape, class... Parameters>
[[nodiscard]] cudaError_t launch(void (*kernel)(Parameters...), const Shape& given, cudaStream_t stream,
                                 std::type_identity_t<Parameters>... arguments) {
  const shape size = detail::to_shape(given);
  if (size.grid.x == 0 || size.grid.y == 0 || size.grid.z == 0) return cudaSuccess;
  const void* entry = reinterpret_cast<const void*>(kernel);
  const cudaError_t status = detail::allow_shared_bytes(entry, size.shared_bytes);
  if (status != cudaSuccess) return status;
  void* pointers[] = {static_cast<void*>(&arguments)..., nullptr};
  return detail::launch_erased(entry, size, stream, pointers);
}

}  // namespace warptune
