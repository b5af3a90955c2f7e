// The runtime's calls that register kernels and describe them.
#include <warptune/detail/binary/cubin.hpp>
#include <warptune/detail/binary/fatbin.hpp>

#include "kernels.hpp"

using stand_in::api;
using stand_in::context;
using stand_in::found_kernel;
using stand_in::library;
using stand_in::with_kernel;

stand_in::module* stand_in::unpack(library& source) {
  using namespace warptune::detail;
  if (std::exchange(source.unpacked, true)) return source.code.get();
  const cudaDeviceProp& device = context::get().device();
  const int arch = 10 * device.major + device.minor;
  std::string ptx;
  if (source.fatbin != nullptr) {
    std::vector<fatbin_image> images =
        fatbin_images({source.fatbin, 16 + read_at<std::uint64_t>({source.fatbin, 16}, 8)});
    std::stable_sort(images.begin(), images.end(), [](const auto& a, const auto& b) { return a.arch < b.arch; });
    for (const fatbin_image& each : images) {
      if (each.arch > arch) continue;
      const std::string content = each.content();
      const bool specific = content.find(".target sm_" + std::to_string(each.arch) + "a") != std::string::npos;
      if (each.is_ptx && (!specific || each.arch == arch)) {
        ptx = content;
        source.ptx_arch = each.arch;
      }
      if (!each.is_ptx && each.arch / 10 == device.major) source.cubin = content;
    }
  }
  if (!source.cubin.empty()) {
    source.resources = read_cubin(source.cubin);
    const elf_file file(source.cubin);
    const elf_file::section* text = file.find(".nv_debug_ptx_txt");
    if (ptx.empty() && text == nullptr)
      unsupported("machine code without PTX; build with a virtual architecture, or with -lineinfo");
    if (ptx.empty()) std::replace_copy(text->bytes.begin(), text->bytes.end(), std::back_inserter(ptx), '\0', '\n');
  }
  if (!ptx.empty()) source.code = std::make_unique<module>(std::move(ptx), context::get().memory);
  return source.code.get();
}

extern "C" {

cudaError_t cudaProfilerStart() {
  context::get().profiling = true;
  return cudaSuccess;
}

cudaError_t cudaProfilerStop() {
  context::get().profiling = false;
  return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* handle) {
  return with_kernel(handle, [&](context&, const found_kernel& kernel) {
    *attributes = kernel.attributes;
    return cudaSuccess;
  });
}

cudaError_t cudaFuncGetName(const char** name, const void* handle) {
  return with_kernel(handle, [&](context&, const found_kernel& kernel) {
    *name = kernel.entry->name.c_str();
    return cudaSuccess;
  });
}

cudaError_t cudaFuncSetAttribute(const void* handle, cudaFuncAttribute attribute, int value) {
  return with_kernel(handle, [&](context& state, const found_kernel& kernel) {
    if (attribute == cudaFuncAttributeNonPortableClusterSizeAllowed) {
      kernel.entry->allows_large_clusters = value != 0;
      return cudaSuccess;
    }
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize)
      stand_in::unsupported("the function attribute " + std::to_string(attribute));
    if (value < 0 ||
        static_cast<std::size_t>(value) + kernel.attributes.sharedSizeBytes > state.device().sharedMemPerBlockOptin) {
      return cudaErrorInvalidValue;
    }
    kernel.entry->dynamic_shared_limit = value;
    return cudaSuccess;
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* handle, int threads,
                                                                   size_t shared_bytes, unsigned /*flags*/) {
  return with_kernel(handle, [&](context& state, const found_kernel& kernel) {
    if (threads <= 0) return cudaErrorInvalidValue;
    *blocks = stand_in::resident_blocks(state.device(), kernel.attributes, threads, shared_bytes);
    return cudaSuccess;
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* handle, int threads,
                                                          size_t shared_bytes) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, handle, threads, shared_bytes,
                                                                cudaOccupancyDefault);
}

// NOLINTBEGIN(bugprone-reserved-identifier): nvcc's stubs call these names.
void** __cudaRegisterFatBinary(void* wrapper) {
  auto* made = new library;
  made->fatbin = static_cast<const char* const*>(wrapper)[1];
  return reinterpret_cast<void**>(made);
}

void __cudaRegisterFatBinaryEnd(void** /*handle*/) {}
void __cudaUnregisterFatBinary(void** /*handle*/) {}
char __cudaInitModule(void** /*handle*/) { return 1; }

void __cudaRegisterFunction(void** handle, const char* stub, char* /*unused*/, const char* name, int /*limit*/,
                            uint3* /*unused*/, uint3* /*unused*/, dim3* /*unused*/, dim3* /*unused*/, int* /*unused*/) {
  context::get().functions[stub] = {reinterpret_cast<library*>(handle), name, {}};
}

void __cudaRegisterVar(void** handle, char* shadow, char* /*unused*/, const char* name, int /*external*/,
                       size_t /*size*/, int /*constant*/, int /*global*/) {
  context::get().variables[shadow] = {reinterpret_cast<library*>(handle), name, {}};
}

// NOLINTEND(bugprone-reserved-identifier)

}  // extern "C"
