// What an application needs beside its generated header: the current GPU, and a launch from a shape.
// It is C++17, for CUDA 11.8 and later.
#pragma once

#include <cstring>
#include <type_traits>
#include <vector>

#include <warptune/detail/launch/launching.cuh>

namespace warptune {
namespace detail {

template <class T>
using not_deduced = std::enable_if_t<true, T>;

}  // namespace detail

/// A GPU as a generated header wants to know it.
struct gpu {
  int arch = 0;  ///< 86 for sm_86; 0 when there is no GPU
  char name[256] = {};
  int sms = 0;

  /// Converts to the `device` of any generated header.
  template <class Device, class = decltype(Device::arch), class = decltype(Device::name),
            std::enable_if_t<std::is_aggregate_v<Device>, int> = 0>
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
      found[i].sms = properties.multiProcessorCount;
      std::memcpy(found[i].name, properties.name, sizeof found[i].name - 1);
    }
    return found;
  }();
  int device = 0;
  return all.size() > 1 && cudaGetDevice(&device) == cudaSuccess ? all[static_cast<std::size_t>(device)] : all.back();
}

/// The target whose code of `kernel` the current GPU runs: `__CUDA_ARCH__ / 10` as that code saw it. It is 80 for sm_80
/// code on an sm_86 card, and for compute_80 PTX on an H100. It is 0 if the GPU cannot run the kernel.
template <class... Parameters>
int loaded_target(void (*kernel)(Parameters...)) {
  cudaFuncAttributes attributes{};
  const cudaError_t status = detail::runtime_kernel{reinterpret_cast<const void*>(kernel)}.attributes(attributes);
  return status == cudaSuccess ? attributes.ptxVersion : 0;
}

/// Shortens the grid of `size` as `launch` would on the current GPU, for code that needs the grid before it launches.
template <class... Parameters>
[[nodiscard]] cudaError_t fit_grid(void (*kernel)(Parameters...), shape& size) {
  return detail::make_ready(detail::runtime_kernel{reinterpret_cast<const void*>(kernel)}, size);
}

/// Launches `kernel` in `given` shape, opting in to large shared memory and clusters when needed. An empty grid does
/// nothing.
template <class Shape, class... Parameters>
[[nodiscard]] std::enable_if_t<detail::is_launch_shape<Shape>, cudaError_t> launch(
    void (*kernel)(Parameters...), const Shape& given, cudaStream_t stream,
    detail::not_deduced<Parameters>... arguments) {
  shape size = detail::to_shape(given);
  if (size.grid.x == 0 || size.grid.y == 0 || size.grid.z == 0) return cudaSuccess;
  const cudaError_t status = fit_grid(kernel, size);
  if (status != cudaSuccess) return status;
  void* pointers[] = {static_cast<void*>(&arguments)..., nullptr};
  return detail::launch_erased(detail::runtime_kernel{reinterpret_cast<const void*>(kernel)}, size, stream, pointers);
}

}  // namespace warptune
