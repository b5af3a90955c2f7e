// The calls that load a cubin from a file: the runtime's, and the driver's, which toolkits before 12.8 need.
#include <cuda.h>

#include <warptune/detail/binary/cubin.hpp>
#include <warptune/detail/support/files.hpp>

#include "kernels.hpp"

namespace {

template <class Handle>
cudaError_t load_cubin(Handle* handle, const char* file) {
  return stand_in::api([&](stand_in::context& state) {
    using namespace warptune::detail;
    if (!file_exists(file)) return cudaErrorFileNotFound;
    auto made = std::make_unique<stand_in::library>();
    made->cubin = read_file(file);
    const int arch = cubin_architecture(elf_file(made->cubin));
    if (arch / 10 != state.device().major || arch % 10 > state.device().minor) return cudaErrorNoKernelImageForDevice;
    *handle = reinterpret_cast<Handle>(made.release());
    return cudaSuccess;
  });
}

template <class Kernel>
cudaError_t find_kernel(Kernel* kernel, void* handle, const char* name) {
  return stand_in::api([&](stand_in::context& state) {
    auto* owner = static_cast<stand_in::library*>(handle);
    if (stand_in::unpack(*owner)->kernel(name) == nullptr) return cudaErrorSymbolNotFound;
    const std::string& own = *owner->handles.insert(name).first;
    state.functions.insert({&own, {owner, own, {}}});
    *kernel = reinterpret_cast<Kernel>(const_cast<std::string*>(&own));
    return cudaSuccess;
  });
}

template <class Address>
cudaError_t find_global(Address* address, size_t* bytes, void* handle, const char* name) {
  return stand_in::api([&](stand_in::context&) {
    const stand_in::variable* found = stand_in::unpack(*static_cast<stand_in::library*>(handle))->find_variable(name);
    if (found == nullptr) return cudaErrorSymbolNotFound;
    *address = std::bit_cast<Address>(found->address);
    *bytes = found->size;
    return cudaSuccess;
  });
}

/// The driver and the runtime number their errors alike.
CUresult as_result(cudaError_t code) { return static_cast<CUresult>(code); }

cudaLaunchConfig_t as_runtime_config(const CUlaunchConfig& given) {
  return {{given.gridDimX, given.gridDimY, given.gridDimZ},
          {given.blockDimX, given.blockDimY, given.blockDimZ},
          given.sharedMemBytes,
          given.hStream,
          reinterpret_cast<cudaLaunchAttribute*>(given.attrs),
          given.numAttrs};
}

CUresult function_attribute(int* value, CUfunction_attribute which, CUfunction function) {
  cudaFuncAttributes all{};
  const cudaError_t code = cudaFuncGetAttributes(&all, function);
  switch (which) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: *value = all.maxThreadsPerBlock; break;
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: *value = static_cast<int>(all.sharedSizeBytes); break;
    case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES: *value = static_cast<int>(all.localSizeBytes); break;
    case CU_FUNC_ATTRIBUTE_PTX_VERSION: *value = all.ptxVersion; break;
    case CU_FUNC_ATTRIBUTE_NUM_REGS: *value = all.numRegs; break;
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: *value = all.maxDynamicSharedSizeBytes; break;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH: *value = all.requiredClusterWidth; break;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT: *value = all.requiredClusterHeight; break;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH: *value = all.requiredClusterDepth; break;
    default: stand_in::unsupported("the function attribute " + std::to_string(which));
  }
  return as_result(code);
}

}  // namespace

void* stand_in::module_entry_point(std::string_view name) {
  const std::map<std::string_view, void*> known = {
      {"cuModuleLoad", entry<decltype(cuModuleLoad)>(
                           [](CUmodule* made, const char* file) { return as_result(load_cubin(made, file)); })},
      {"cuModuleGetFunction",
       entry<decltype(cuModuleGetFunction)>([](CUfunction* found, CUmodule owner, const char* symbol) {
         return as_result(find_kernel(found, owner, symbol));
       })},
      {"cuModuleGetGlobal",
       entry<decltype(cuModuleGetGlobal)>([](CUdeviceptr* address, size_t* bytes, CUmodule owner, const char* symbol) {
         return as_result(find_global(address, bytes, owner, symbol));
       })},
      {"cuFuncGetName", entry<decltype(cuFuncGetName)>([](const char** found, CUfunction function) {
         return as_result(cudaFuncGetName(found, function));
       })},
      {"cuFuncGetAttribute", entry<decltype(cuFuncGetAttribute)>(function_attribute)},
      {"cuFuncSetAttribute",
       entry<decltype(cuFuncSetAttribute)>([](CUfunction function, CUfunction_attribute which, int value) {
         return as_result(cudaFuncSetAttribute(function, static_cast<cudaFuncAttribute>(which), value));
       })},
      {"cuOccupancyMaxActiveBlocksPerMultiprocessor",
       entry<decltype(cuOccupancyMaxActiveBlocksPerMultiprocessor)>(
           [](int* blocks, CUfunction function, int threads, size_t bytes) {
             return as_result(cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, bytes));
           })},
      {"cuOccupancyMaxActiveClusters", entry<decltype(cuOccupancyMaxActiveClusters)>(
                                           [](int* clusters, CUfunction function, const CUlaunchConfig* given) {
                                             const cudaLaunchConfig_t config = as_runtime_config(*given);
                                             return as_result(
                                                 cudaOccupancyMaxActiveClusters(clusters, function, &config));
                                           })},
      {"cuLaunchKernelEx", entry<decltype(cuLaunchKernelEx)>([](const CUlaunchConfig* given, CUfunction function,
                                                                void** arguments, void** /*extra*/) {
         const cudaLaunchConfig_t config = as_runtime_config(*given);
         return as_result(cudaLaunchKernelExC(&config, function, arguments));
       })}};
  return known.contains(name) ? known.at(name) : nullptr;
}

#if CUDART_VERSION >= 12080
extern "C" {

cudaError_t cudaLibraryLoadFromFile(cudaLibrary_t* handle, const char* file, cudaJitOption* /*unused*/,
                                    void** /*unused*/, unsigned /*unused*/, cudaLibraryOption* /*unused*/,
                                    void** /*unused*/, unsigned /*unused*/) {
  return load_cubin(handle, file);
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t handle, const char* name) {
  return find_kernel(kernel, handle, name);
}

cudaError_t cudaLibraryGetGlobal(void** address, size_t* bytes, cudaLibrary_t handle, const char* name) {
  return find_global(address, bytes, handle, name);
}

}  // extern "C"
#endif
