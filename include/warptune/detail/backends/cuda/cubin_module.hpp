// A cubin that is loaded on the current device. It stays loaded for as long as the worker lives.
#pragma once

#include <bit>

#include <warptune/detail/backends/cuda/handles.hpp>
#include <warptune/detail/launch/launching.cuh>

namespace warptune::detail {

// The driver and the runtime number their errors alike, and lay their launch attributes out alike.
#define WARPTUNE_DETAIL_DRIVER_CALL(name, ...)                                            \
  [&] {                                                                                   \
    static auto* const function = memory::detail::driver_function<decltype(name)>(#name); \
    return static_cast<cudaError_t>(function(__VA_ARGS__));                               \
  }()

/// A kernel that only the driver knows, with the members of `runtime_kernel`.
struct driver_kernel {
  const void* entry;

  cudaError_t attributes(cudaFuncAttributes& all) const {
    cudaError_t status = cudaSuccess;
    const auto ask = [&](CUfunction_attribute which) {
      int value = 0;
      if (status == cudaSuccess) status = WARPTUNE_DETAIL_DRIVER_CALL(cuFuncGetAttribute, &value, which, handle());
      return value;
    };
    all.maxThreadsPerBlock = ask(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    all.sharedSizeBytes = static_cast<std::size_t>(ask(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES));
    all.localSizeBytes = static_cast<std::size_t>(ask(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES));
    all.numRegs = ask(CU_FUNC_ATTRIBUTE_NUM_REGS);
    all.ptxVersion = ask(CU_FUNC_ATTRIBUTE_PTX_VERSION);
    all.maxDynamicSharedSizeBytes = ask(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
    all.requiredClusterWidth = ask(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH);
    all.requiredClusterHeight = ask(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT);
    all.requiredClusterDepth = ask(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH);
    return status;
  }

  cudaError_t set(cudaFuncAttribute which, int value) const {
    return WARPTUNE_DETAIL_DRIVER_CALL(cuFuncSetAttribute, handle(), static_cast<CUfunction_attribute>(which), value);
  }

  cudaError_t blocks_per_sm(int& blocks, int threads, std::size_t shared_bytes) const {
    return WARPTUNE_DETAIL_DRIVER_CALL(cuOccupancyMaxActiveBlocksPerMultiprocessor, &blocks, handle(), threads,
                                       shared_bytes);
  }

  cudaError_t resident_clusters(int& clusters, const cudaLaunchConfig_t& given) const {
    const CUlaunchConfig config = driver_config(given);
    return WARPTUNE_DETAIL_DRIVER_CALL(cuOccupancyMaxActiveClusters, &clusters, handle(), &config);
  }

  cudaError_t launch(const cudaLaunchConfig_t& given, void** arguments) const {
    const CUlaunchConfig config = driver_config(given);
    return WARPTUNE_DETAIL_DRIVER_CALL(cuLaunchKernelEx, &config, handle(), arguments, nullptr);
  }

 private:
  CUfunction handle() const { return static_cast<CUfunction>(const_cast<void*>(entry)); }

  static CUlaunchConfig driver_config(const cudaLaunchConfig_t& given) {
    static_assert(sizeof(CUlaunchAttribute) == sizeof(cudaLaunchAttribute));
    return {given.gridDim.x,
            given.gridDim.y,
            given.gridDim.z,
            given.blockDim.x,
            given.blockDim.y,
            given.blockDim.z,
            static_cast<unsigned>(given.dynamicSmemBytes),
            given.stream,
            reinterpret_cast<CUlaunchAttribute*>(given.attrs),
            given.numAttrs};
  }
};

struct device_variable {
  void* address = nullptr;
  std::size_t bytes = 0;
};

class driver_module {
 public:
  using kernel_type = driver_kernel;

  explicit driver_module(const std::string& file) {
    check_cuda(WARPTUNE_DETAIL_DRIVER_CALL(cuModuleLoad, &handle_, file.c_str()));
  }

  kernel_type kernel(const std::string& symbol) const {
    CUfunction found = nullptr;
    check_cuda(WARPTUNE_DETAIL_DRIVER_CALL(cuModuleGetFunction, &found, handle_, symbol.c_str()));
    return {found};
  }

  device_variable variable(const std::string& symbol) const {
    CUdeviceptr address = 0;
    std::size_t bytes = 0;
    check_cuda(WARPTUNE_DETAIL_DRIVER_CALL(cuModuleGetGlobal, &address, &bytes, handle_, symbol.c_str()));
    return {std::bit_cast<void*>(address), bytes};
  }

 private:
  CUmodule handle_ = nullptr;
};

#undef WARPTUNE_DETAIL_DRIVER_CALL

// The runtime can load a cubin itself only since CUDA 12.8.
#if CUDART_VERSION >= 12080
class cubin_module {
 public:
  using kernel_type = runtime_kernel;

  explicit cubin_module(const std::string& file) {
    check_cuda(cudaLibraryLoadFromFile(&handle_, file.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  }

  kernel_type kernel(const std::string& symbol) const {
    cudaKernel_t found = nullptr;
    check_cuda(cudaLibraryGetKernel(&found, handle_, symbol.c_str()));
    return {found};
  }

  device_variable variable(const std::string& symbol) const {
    device_variable found;
    check_cuda(cudaLibraryGetGlobal(&found.address, &found.bytes, handle_, symbol.c_str()));
    return found;
  }

 private:
  cudaLibrary_t handle_ = nullptr;
};
#else
using cubin_module = driver_module;
#endif

}  // namespace warptune::detail
