// The runtime's calls that register kernels and describe them.
#include <warptune/detail/binary/cubin.hpp>
#include <warptune/detail/binary/fatbin.hpp>

#include "kernels.hpp"

using stand_in::api;
using stand_in::context;
using stand_in::found_kernel;
using stand_in::library;
using stand_in::with_kernel;

namespace {

using warptune::detail::elf_file;
using warptune::detail::fatbin_image;
using warptune::detail::read_at;

/// The target of the PTX that a cubin was made from.
int virtual_architecture(const elf_file& cubin) {
  constexpr std::size_t place_in_note = 26;
  if (const elf_file::section* note = cubin.find(".note.nv.cuinfo"))
    return read_at<std::uint16_t>(note->bytes, place_in_note);
  return static_cast<int>((cubin.header().e_flags >> 16U) & 0xffU);
}

int target_of(const std::string& ptx) {
  constexpr std::string_view directive = ".target sm_";
  return std::stoi(ptx.substr(ptx.find(directive) + directive.size(), 4));
}

/// The images that a device can load, the oldest architecture first.
std::vector<fatbin_image> loadable_images(const char* fatbin, int arch) {
  std::vector<fatbin_image> images =
      warptune::detail::fatbin_images({fatbin, 16 + read_at<std::uint64_t>({fatbin, 16}, 8)});
  std::erase_if(images, [&](const fatbin_image& each) {
    if (each.arch >= arch) return each.arch > arch;
    if (!each.is_ptx) return each.arch / 10 != arch / 10;
    return each.content().find(".target sm_" + std::to_string(each.arch) + "a") != std::string::npos;
  });
  std::ranges::stable_sort(images, {}, &fatbin_image::arch);
  return images;
}

/// The PTX that stands for a cubin: that which it was made from, or else the newest.
std::string ptx_behind(const elf_file& cubin, const std::map<int, std::string>& ptx_by_target) {
  if (const auto own = ptx_by_target.find(virtual_architecture(cubin)); own != ptx_by_target.end()) return own->second;
  if (const elf_file::section* text = cubin.find(".nv_debug_ptx_txt")) {
    std::string lines(text->bytes);
    std::ranges::replace(lines, '\0', '\n');
    return lines;
  }
  if (ptx_by_target.empty())
    stand_in::unsupported("machine code without PTX; build with a virtual architecture, or with -lineinfo");
  return ptx_by_target.rbegin()->second;
}

}  // namespace

/// As the driver does, it takes machine code of the device's generation before any PTX.
stand_in::module* stand_in::unpack(library& source) {
  if (std::exchange(source.unpacked, true)) return source.code.get();
  const cudaDeviceProp& device = context::get().device();
  source.binary_arch = 10 * device.major + device.minor;
  std::map<int, std::string> ptx_by_target;
  if (source.fatbin != nullptr) {
    for (const fatbin_image& each : loadable_images(source.fatbin, source.binary_arch))
      (each.is_ptx ? ptx_by_target[each.arch] : source.cubin) = each.content();
  }
  if (source.cubin.empty() && ptx_by_target.empty()) return nullptr;
  std::string ptx;
  if (source.cubin.empty()) {
    ptx = ptx_by_target.rbegin()->second;
  } else {
    const elf_file cubin(source.cubin);
    source.resources = warptune::detail::read_cubin(source.cubin);
    source.binary_arch = warptune::detail::cubin_architecture(cubin);
    ptx = ptx_behind(cubin, ptx_by_target);
  }
  source.ptx_arch = target_of(ptx);
  source.code = std::make_unique<module>(std::move(ptx), context::get().memory);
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
