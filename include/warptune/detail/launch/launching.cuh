// Turns a shape into a launch, the same way for the tuner and the application. It is C++17, for CUDA 11.8 and later.
#pragma once

#include <cuda_runtime.h>

#include <warptune/shape.hpp>

namespace warptune::detail {

/// A kernel that the CUDA runtime knows. The functions below also take a `driver_kernel`, which has the same members.
struct runtime_kernel {
  const void* entry;

  cudaError_t attributes(cudaFuncAttributes& all) const { return cudaFuncGetAttributes(&all, entry); }
  cudaError_t set(cudaFuncAttribute which, int value) const { return cudaFuncSetAttribute(entry, which, value); }
  cudaError_t blocks_per_sm(int& blocks, int threads, std::size_t shared_bytes) const {
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, entry, threads, shared_bytes);
  }
  cudaError_t resident_clusters(int& clusters, const cudaLaunchConfig_t& config) const {
    return cudaOccupancyMaxActiveClusters(&clusters, entry, &config);
  }
  cudaError_t launch(const cudaLaunchConfig_t& config, void** arguments) const {
    if (config.numAttrs > 0) return cudaLaunchKernelExC(&config, entry, arguments);
    return cudaLaunchKernel(entry, config.gridDim, config.blockDim, arguments, config.dynamicSmemBytes, config.stream);
  }
};

inline bool fits_dim3(const extent& given) {
  const auto fits = [](std::int64_t value) { return value >= 0 && value <= UINT32_MAX; };
  return fits(given.x) && fits(given.y) && fits(given.z);
}

inline dim3 to_dim3(const extent& given) {
  return {static_cast<unsigned>(given.x), static_cast<unsigned>(given.y), static_cast<unsigned>(given.z)};
}

/// Calls `use` with the shape as CUDA wants it.
template <class Use>
cudaError_t with_launch_config(const shape& size, cudaStream_t stream, Use use) {
  if (!fits_dim3(size.grid) || !fits_dim3(size.block) || !fits_dim3(size.cluster)) return cudaErrorInvalidConfiguration;
  cudaLaunchAttribute attributes[3] = {};
  cudaLaunchConfig_t config{
      to_dim3(size.grid), to_dim3(size.block), static_cast<std::size_t>(size.shared_bytes), stream, attributes, 0};
  if (is_clustered(size)) {
    const dim3 cluster = to_dim3(size.cluster);
    attributes[config.numAttrs].id = cudaLaunchAttributeClusterDimension;
    attributes[config.numAttrs++].val.clusterDim = {cluster.x, cluster.y, cluster.z};
  }
  if (size.cooperative) {
    attributes[config.numAttrs].id = cudaLaunchAttributeCooperative;
    attributes[config.numAttrs++].val.cooperative = 1;
  }
  if (size.dependent_launch) {
    attributes[config.numAttrs].id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attributes[config.numAttrs++].val.programmaticStreamSerializationAllowed = 1;
  }
  return use(config);
}

/// Allows the kernel the large shared memory and the large clusters that `size` needs. It never lowers a limit.
template <class Kernel>
cudaError_t opt_in(const Kernel& kernel, const shape& size) {
  if (size.shared_bytes < 0 || size.shared_bytes > INT32_MAX) return cudaErrorInvalidValue;
  if (size.cluster.count() > portable_cluster_blocks) {
    const cudaError_t status = kernel.set(cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
    if (status != cudaSuccess) return status;
  }
  if (size.shared_bytes == 0) return cudaSuccess;
  // Static shared memory counts against the 48 KiB too, so the size alone does not say whether to opt in.
  cudaFuncAttributes attributes{};
  const cudaError_t status = kernel.attributes(attributes);
  if (status != cudaSuccess || size.shared_bytes <= attributes.maxDynamicSharedSizeBytes) return status;
  return kernel.set(cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(size.shared_bytes));
}

/// How many of the blocks of a kernel that has opted in a device with `sms` holds at once.
template <class Kernel>
cudaError_t count_resident(const Kernel& kernel, shape size, int sms, std::int64_t& blocks) {
  size.grid = size.cluster;
  size.cooperative = false;
  size.dependent_launch = false;
  int count = 0;
  const cudaError_t status = with_launch_config(size, nullptr, [&](const cudaLaunchConfig_t& config) {
    return is_clustered(size)
               ? kernel.resident_clusters(count, config)
               : kernel.blocks_per_sm(count, static_cast<int>(size.block.count()), config.dynamicSmemBytes);
  });
  blocks = count * (is_clustered(size) ? size.cluster.count() : sms);
  return status;
}

/// Only code that was compiled for sm_90 or later can wait for the kernel before it. The device does not tell, since
/// an H100 also runs older PTX.
template <class Kernel>
cudaError_t settle_dependent_launch(const Kernel& kernel, shape& size) {
  if (!size.dependent_launch) return cudaSuccess;
  cudaFuncAttributes attributes{};
  const cudaError_t status = kernel.attributes(attributes);
  size.dependent_launch = status == cudaSuccess && attributes.ptxVersion >= 90;
  return status;
}

/// Opts in, and fits the shape to the current device and to the code that it has loaded.
template <class Kernel>
cudaError_t make_ready(const Kernel& kernel, shape& size) {
  cudaError_t status = settle_dependent_launch(kernel, size);
  if (status == cudaSuccess) status = opt_in(kernel, size);
  if (status != cudaSuccess || !follows_device(size)) return status;
  if (size.most_blocks_per_sm < 0 || size.most_waves < 0) return cudaErrorInvalidValue;
  int device = 0;
  int sms = 0;
  std::int64_t resident = 0;
  status = cudaGetDevice(&device);
  if (status == cudaSuccess) status = cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, device);
  if (status == cudaSuccess && size.most_waves > 0) status = count_resident(kernel, size, sms, resident);
  if (status == cudaSuccess) size = fitted(size, sms, resident);
  return status;
}

template <class Kernel>
cudaError_t launch_erased(const Kernel& kernel, const shape& size, cudaStream_t stream, void** arguments) {
  return with_launch_config(size, stream,
                            [&](const cudaLaunchConfig_t& config) { return kernel.launch(config, arguments); });
}

}  // namespace warptune::detail
