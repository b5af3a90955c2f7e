// The runtime's calls about devices and errors.
#include <warptune/detail/support/strings.hpp>
#include <warptune/occupancy/architecture.hpp>

#include "context.hpp"

using stand_in::api;
using stand_in::context;

/// WARPTUNE_STAND_IN lists the devices, as in "86" or "80:Some name;90", or is "none".
std::vector<cudaDeviceProp> context::modelled_devices() {
  using namespace warptune::detail;
  const char* setting = std::getenv("WARPTUNE_STAND_IN");
  std::vector<cudaDeviceProp> all;
  for (const std::string_view each : split(setting != nullptr ? setting : "86", ';')) {
    if (each == "none") continue;
    const std::string number(each.substr(0, each.find(':')));
    const warptune::architecture* limits = find_architecture(to_number<int>(number).value_or(0));
    if (limits == nullptr) stand_in::unsupported("the device " + std::string(each));
    const std::string name =
        contains(each, ":") ? std::string(each.substr(number.size() + 1)) : "Simulated sm_" + number;
    cudaDeviceProp& device = all.emplace_back();
    name.copy(device.name, sizeof device.name - 1);
    ("model " + std::to_string(all.size())).copy(device.uuid.bytes, sizeof device.uuid.bytes);
    device.major = limits->number / 10;
    device.minor = limits->number % 10;
    device.multiProcessorCount = 4;  // few, so that the small problems of tests fill them
    device.warpSize = 32;
    device.maxThreadsPerBlock = device.maxThreadsDim[0] = device.maxThreadsDim[1] = 1024;
    device.maxThreadsDim[2] = 64;
    device.maxGridSize[0] = INT32_MAX;
    device.maxGridSize[1] = device.maxGridSize[2] = 65535;
    device.maxThreadsPerMultiProcessor = limits->threads_per_sm;
    device.maxBlocksPerMultiProcessor = limits->blocks_per_sm;
    device.regsPerBlock = device.regsPerMultiprocessor = 65536;
    device.sharedMemPerBlock = 49152;
    device.sharedMemPerMultiprocessor = static_cast<std::size_t>(limits->shared_bytes_per_sm);
    device.sharedMemPerBlockOptin = static_cast<std::size_t>(limits->shared_bytes_per_block());
    device.reservedSharedMemPerBlock = static_cast<std::size_t>(limits->reserved_shared_bytes);
    device.totalGlobalMem = stand_in::device_memory::capacity();
    device.l2CacheSize = stand_in::device_memory::l2_bytes;
    device.persistingL2CacheMaxSize = device.major >= 8 ? device.l2CacheSize / 2 : 0;
    device.memoryPoolsSupported = device.canMapHostMemory = device.unifiedAddressing = device.cooperativeLaunch = 1;
    device.clusterLaunch = device.major >= 9 ? 1 : 0;
  }
  return all;
}

namespace {

std::pair<const char*, const char*> describe(cudaError_t code) {
#define CASE(name, text)          \
  case name: return { #name, text \
    }
  switch (code) {
    CASE(cudaSuccess, "no error");
    CASE(cudaErrorInvalidValue, "invalid argument");
    CASE(cudaErrorMemoryAllocation, "out of memory");
    CASE(cudaErrorInitializationError, "initialization error");
    CASE(cudaErrorCudartUnloading, "driver shutting down");
    CASE(cudaErrorInvalidConfiguration, "invalid configuration argument");
    CASE(cudaErrorMissingConfiguration, "__global__ function call is not configured");
    CASE(cudaErrorInvalidSymbol, "invalid device symbol");
    CASE(cudaErrorInvalidDeviceFunction, "invalid device function");
    CASE(cudaErrorNoDevice, "no CUDA-capable device is detected");
    CASE(cudaErrorDevicesUnavailable, "CUDA-capable device(s) is/are busy or unavailable");
    CASE(cudaErrorInvalidDevice, "invalid device ordinal");
    CASE(cudaErrorNoKernelImageForDevice, "no kernel image is available for execution on the device");
    CASE(cudaErrorInvalidResourceHandle, "invalid resource handle");
    CASE(cudaErrorSymbolNotFound, "named symbol not found");
    CASE(cudaErrorNotReady, "device not ready");
    CASE(cudaErrorIllegalAddress, "an illegal memory access was encountered");
    CASE(cudaErrorLaunchOutOfResources, "too many resources requested for launch");
    CASE(cudaErrorMisalignedAddress, "misaligned address");
    CASE(cudaErrorCooperativeLaunchTooLarge, "too many blocks in cooperative launch");
    CASE(cudaErrorInvalidClusterSize, "a kernel launch error has occurred due to cluster misconfiguration");
    CASE(cudaErrorLaunchFailure, "unspecified launch failure");
    default: return {"unrecognized error code", "unrecognized error code"};
  }
#undef CASE
}

bool exists(const context& state, int device) {
  return device >= 0 && static_cast<std::size_t>(device) < state.devices.size();
}

}  // namespace

extern "C" {

/// Its presence tells warptune to mark all records as simulated.
int warptune_simulated_runtime() { return 1; }

const char* cudaGetErrorName(cudaError_t code) { return describe(code).first; }
const char* cudaGetErrorString(cudaError_t code) { return describe(code).second; }
cudaError_t cudaGetLastError() { return context::get().last_error(true); }
cudaError_t cudaPeekAtLastError() { return context::get().last_error(false); }

cudaError_t cudaDriverGetVersion(int* version) {
  *version = CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  return stand_in::query([&](context& state) {
    *count = static_cast<int>(state.devices.size());
    return cudaSuccess;
  });
}

cudaError_t cudaGetDevice(int* device) {
  return stand_in::query([&](context& state) {
    *device = state.current;
    return cudaSuccess;
  });
}

cudaError_t cudaSetDevice(int device) {
  return stand_in::query([&](context& state) {
    if (!exists(state, device)) return cudaErrorInvalidDevice;
    if (const cudaError_t code = context::open(device); code != cudaSuccess) return code;
    state.current = device;
    state.has_context = true;
    return cudaSuccess;
  });
}

/// Devices of one architecture are peers.
cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return stand_in::query([&](context& state) {
    if (!exists(state, device) || !exists(state, peer)) return cudaErrorInvalidDevice;
    const auto architecture = [&](int each) { return state.devices[static_cast<std::size_t>(each)].major; };
    *can = device != peer && architecture(device) == architecture(peer) ? 1 : 0;
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned /*flags*/) {
  int can = 0;
  if (const cudaError_t code = cudaDeviceCanAccessPeer(&can, context::current, peer); code != cudaSuccess) return code;
  return api([&](context& state) {
    if (can == 0) return cudaErrorPeerAccessUnsupported;
    return state.peers.emplace(state.current, peer).second ? cudaSuccess : cudaErrorPeerAccessAlreadyEnabled;
  });
}

/// For tests: whether a device may use an address of device `owner`.
int warptune_reaches(int device, int owner, const void* address) {
  const context& state = context::get();
  const auto* mapped = state.pieces.around(reinterpret_cast<std::uint64_t>(address));
  return mapped != nullptr ? static_cast<int>(mapped->devices >> device & 1U)
                           : static_cast<int>(state.peers.contains({device, owner}));
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return stand_in::query([&](context& state) {
    if (!exists(state, device)) return cudaErrorInvalidDevice;
    *properties = state.devices[static_cast<std::size_t>(device)];
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return api([&](context& state) {
    if (!exists(state, device)) return cudaErrorInvalidDevice;
    const cudaDeviceProp& all = state.devices[static_cast<std::size_t>(device)];
    switch (attribute) {
      case cudaDevAttrComputeCapabilityMajor: *value = all.major; break;
      case cudaDevAttrComputeCapabilityMinor: *value = all.minor; break;
      case cudaDevAttrMultiProcessorCount: *value = all.multiProcessorCount; break;
      case cudaDevAttrMaxGridDimX: *value = all.maxGridSize[0]; break;
      case cudaDevAttrMaxThreadsPerBlock: *value = all.maxThreadsPerBlock; break;
      case cudaDevAttrMaxThreadsPerMultiProcessor: *value = all.maxThreadsPerMultiProcessor; break;
      case cudaDevAttrMaxSharedMemoryPerBlock: *value = static_cast<int>(all.sharedMemPerBlock); break;
      case cudaDevAttrMaxSharedMemoryPerBlockOptin: *value = static_cast<int>(all.sharedMemPerBlockOptin); break;
      case cudaDevAttrL2CacheSize: *value = all.l2CacheSize; break;
      // 128 GB/s, of which the model of a kernel's time lets it reach a part.
      case cudaDevAttrMemoryClockRate: *value = 2'000'000; break;
      case cudaDevAttrGlobalMemoryBusWidth: *value = 256; break;
      case cudaDevAttrClockRate: *value = 1'000'000; break;
      default: stand_in::unsupported("the device attribute " + std::to_string(attribute));
    }
    return cudaSuccess;
  });
}

}  // extern "C"
