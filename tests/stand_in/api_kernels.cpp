// The runtime's calls about kernels, those that nvcc's stubs make included.
#include <cuda_occupancy.h>

#include <warptune/occupancy/cubin.hpp>
#include <warptune/occupancy/fatbin.hpp>
#include <warptune/support/files.hpp>

#include "context.hpp"

using stand_in::api;
using stand_in::context;
using stand_in::function;
using stand_in::library;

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

namespace {

struct call_configuration {
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes;
  cudaStream_t stream;
};

std::vector<call_configuration>& configurations() {
  static std::vector<call_configuration> stack;
  return stack;
}

struct found_kernel {
  function* entry;
  const stand_in::kernel_code* code;
  cudaFuncAttributes attributes;
};

/// Runs `body` on the kernel. Registers come from the real machine code when there is some for this device.
template <class Body>
cudaError_t with_kernel(const void* handle, Body body) {
  return api([&](context& state) -> cudaError_t {
    const auto entry = state.functions.find(handle);
    if (entry == state.functions.end()) return cudaErrorInvalidDeviceFunction;
    stand_in::module* code = stand_in::unpack(*entry->second.owner);
    if (code == nullptr) return cudaErrorNoKernelImageForDevice;
    found_kernel kernel{&entry->second, code->kernel(entry->second.name), {}};
    if (kernel.code == nullptr) return cudaErrorSymbolNotFound;
    cudaFuncAttributes& all = kernel.attributes;
    all.numRegs = 32;
    all.sharedSizeBytes = kernel.code->static_shared_bytes;
    all.localSizeBytes = kernel.code->local_bytes;
    for (const auto& each : entry->second.owner->resources) {
      if (each.symbol != entry->second.name) continue;
      all.numRegs = each.registers;
      all.sharedSizeBytes = static_cast<std::size_t>(each.shared_bytes);
      all.localSizeBytes = static_cast<std::size_t>(each.stack_bytes);
    }
    all.maxThreadsPerBlock =
        std::min(kernel.code->most_threads, 16384 / ((std::max(all.numRegs, 1) + 7) / 8 * 256) * 4 * 32);
    all.maxDynamicSharedSizeBytes =
        entry->second.dynamic_shared_limit.value_or(std::max(0, 49152 - static_cast<int>(all.sharedSizeBytes)));
    all.binaryVersion = 10 * state.device().major + state.device().minor;
    all.ptxVersion = entry->second.owner->ptx_arch.value_or(all.binaryVersion);
    return body(state, kernel);
  });
}

int resident_blocks(const cudaDeviceProp& device, const cudaFuncAttributes& attributes, int threads,
                    std::size_t shared_bytes) {
  const cudaOccDeviceProp limits(device);
  const cudaOccFuncAttributes needs(attributes);
  const cudaOccDeviceState defaults;
  cudaOccResult result{};
  cudaOccMaxActiveBlocksPerMultiprocessor(&result, &limits, &needs, &defaults, threads, shared_bytes);
  return result.activeBlocksPerMultiprocessor;
}

/// A model and no prediction: a fixed cost, then the work spread over the busy SMs, slowed when few warps hide latency.
std::uint64_t kernel_ns(const stand_in::activity& done, std::uint64_t blocks, std::uint64_t warps_per_block,
                        std::uint64_t resident) {
  const std::uint64_t sms = std::min<std::uint64_t>(blocks, 4);
  const std::uint64_t warps = std::min((blocks + sms - 1) / sms, resident) * warps_per_block;
  const std::uint64_t work = (done.instructions + 2 * done.sectors) / sms;
  return 1500 + 10 * blocks + work + work * 4 / warps + done.uncached_bytes / 50 + done.slept_ns;
}

bool within(dim3 size, const int (&limits)[3]) {
  const auto fits = [](unsigned length, int limit) { return length > 0 && length <= static_cast<unsigned>(limit); };
  return fits(size.x, limits[0]) && fits(size.y, limits[1]) && fits(size.z, limits[2]);
}

}  // namespace

extern "C" {

cudaError_t cudaLaunchKernel(const void* handle, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                             cudaStream_t stream) {
  return with_kernel(handle, [&](context& state, const found_kernel& kernel) {
    if (!within(grid, state.device().maxGridSize) || !within(block, state.device().maxThreadsDim) ||
        block.x * block.y * block.z > 1024) {
      return cudaErrorInvalidConfiguration;
    }
    const auto threads = static_cast<int>(block.x * block.y * block.z);
    if (threads > kernel.code->most_threads ||
        shared_bytes > static_cast<std::size_t>(kernel.attributes.maxDynamicSharedSizeBytes)) {
      return cudaErrorInvalidValue;
    }
    const int resident = resident_blocks(state.device(), kernel.attributes, threads, shared_bytes);
    if (threads > kernel.attributes.maxThreadsPerBlock || resident == 0) return cudaErrorLaunchOutOfResources;
    if (state.profiling) std::fprintf(stderr, "CUDA stand-in: profiling %s\n", kernel.entry->name.c_str());
    stand_in::launch work{kernel.code, grid, block, shared_bytes,
                          std::vector<unsigned char>(kernel.code->parameter_bytes)};
    for (const auto& each : kernel.code->parameters)
      std::memcpy(work.parameters.data() + each.offset, *arguments++, each.size);
    return state.enqueue(stream, [=, &state](std::uint64_t start) {
      const stand_in::activity done = stand_in::execute(work, state.memory, start);
      const std::uint64_t end =
          start + kernel_ns(done, std::uint64_t{grid.x} * grid.y * grid.z,
                            static_cast<std::uint64_t>(threads + 31) / 32, static_cast<std::uint64_t>(resident));
      // It saw host memory as that is now, so it cannot have ended before now.
      return done.read_host_memory ? std::max(end, state.host_ns()) : end;
    });
  });
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* handle, void** arguments) {
  for (unsigned i = 0; i < config->numAttrs; ++i) {
    if (config->attrs[i].id != cudaLaunchAttributeProgrammaticStreamSerialization)
      stand_in::unsupported("a launch attribute");
  }
  return cudaLaunchKernel(handle, config->gridDim, config->blockDim, arguments, config->dynamicSmemBytes,
                          config->stream);
}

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
    *blocks = resident_blocks(state.device(), kernel.attributes, threads, shared_bytes);
    return cudaSuccess;
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* handle, int threads,
                                                          size_t shared_bytes) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, handle, threads, shared_bytes,
                                                                cudaOccupancyDefault);
}

cudaError_t cudaLibraryLoadFromFile(cudaLibrary_t* handle, const char* file, cudaJitOption* /*unused*/,
                                    void** /*unused*/, unsigned /*unused*/, cudaLibraryOption* /*unused*/,
                                    void** /*unused*/, unsigned /*unused*/) {
  return api([&](context& state) {
    using namespace warptune::detail;
    if (!file_exists(file)) return cudaErrorFileNotFound;
    auto made = std::make_unique<library>();
    made->cubin = read_file(file);
    const int arch = cubin_architecture(elf_file(made->cubin));
    if (arch / 10 != state.device().major || arch % 10 > state.device().minor) return cudaErrorNoKernelImageForDevice;
    *handle = reinterpret_cast<cudaLibrary_t>(made.release());
    return cudaSuccess;
  });
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t handle, const char* name) {
  return api([&](context& state) {
    auto* owner = reinterpret_cast<library*>(handle);
    if (stand_in::unpack(*owner)->kernel(name) == nullptr) return cudaErrorSymbolNotFound;
    const std::string& own = *owner->handles.insert(name).first;
    state.functions.insert({&own, {owner, own, {}}});
    *kernel = reinterpret_cast<cudaKernel_t>(const_cast<std::string*>(&own));
    return cudaSuccess;
  });
}

cudaError_t cudaLibraryGetGlobal(void** address, size_t* bytes, cudaLibrary_t handle, const char* name) {
  return api([&](context&) {
    const stand_in::variable* found = stand_in::unpack(*reinterpret_cast<library*>(handle))->find_variable(name);
    if (found == nullptr) return cudaErrorSymbolNotFound;
    *address = std::bit_cast<void*>(found->address);
    *bytes = found->size;
    return cudaSuccess;
  });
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

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
  configurations().push_back({grid, block, shared_bytes, stream});
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes, void* stream) {
  const call_configuration last = configurations().back();
  configurations().pop_back();
  std::tie(*grid, *block, *shared_bytes, *static_cast<cudaStream_t*>(stream)) =
      std::tie(last.grid, last.block, last.shared_bytes, last.stream);
  return cudaSuccess;
}

cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* stub) {
  *kernel = static_cast<cudaKernel_t>(const_cast<void*>(stub));
  return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                               cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}
// NOLINTEND(bugprone-reserved-identifier)

}  // extern "C"
