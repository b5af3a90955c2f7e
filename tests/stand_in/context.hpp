// The modelled runtime's state: devices, memory, code and errors.
#pragma once

#include <unistd.h>

#include <memory>
#include <mutex>
#include <set>

#include <warptune/detail/binary/resources.hpp>

#include "default_pool.hpp"
#include "execute.hpp"
#include "module.hpp"
#include "pieces.hpp"
#include "queue.hpp"

namespace stand_in {

/// Code as nvcc or cudaLibraryLoadData hands it over. It is unpacked for the current device on first use.
struct library {
  const char* fatbin = nullptr;
  std::string cubin;
  bool unpacked = false;
  int ptx_arch = 0;
  int binary_arch = 0;
  std::unique_ptr<module> code;
  std::vector<warptune::detail::kernel_resources> resources;
  std::set<std::string> handles;  // of the kernels that were asked for by name; a handle is the address of its name
};

struct function {
  library* owner = nullptr;
  std::string name;
  std::optional<int> dynamic_shared_limit;
  bool allows_large_clusters = false;
};

class context : public work_queue {
 public:
  /// Never destroyed, because programs call the runtime from their own static destructors.
  static context& get() {
    static auto* only = new context;
    return *only;
  }

  /// Runs the body of an API call, with the checks that all calls share. Most open the thread's device.
  template <class Body>
  cudaError_t call(Body body, bool opens = true) {
    const std::scoped_lock lock(mutex_);
    ++calls;
    cudaError_t code = start();
    if (code == cudaSuccess) code = sticky_;
    if (code == cudaSuccess && opens) code = open(current);
    has_context = has_context || (opens && code == cudaSuccess);
    if (code == cudaSuccess) code = body();
    if (code != cudaSuccess && code != cudaErrorNotReady) last_ = code;
    return code;
  }

  /// WARPTUNE_STAND_IN_OCCUPIED names a device that another process has to itself.
  static cudaError_t open(int device) {
    static const char* const occupied = std::getenv("WARPTUNE_STAND_IN_OCCUPIED");
    return occupied != nullptr && std::to_string(device) == occupied ? cudaErrorDevicesUnavailable : cudaSuccess;
  }

  cudaError_t last_error(bool clear) {
    return sticky_ != cudaSuccess ? sticky_ : clear ? std::exchange(last_, cudaSuccess) : last_;
  }

  const cudaDeviceProp& device() const { return devices[static_cast<std::size_t>(current)]; }

  /// Ends a call in which the host has waited for the device.
  cudaError_t wake_up(cudaError_t code) {
    spend(host_cost::wake_up + host_cost::pool_piece * pool.trim_to(pool.release_threshold));
    return code;
  }

  std::vector<cudaDeviceProp> devices;
  static inline thread_local int current = 0;
  static inline thread_local bool has_context = false;
  bool profiling = false;
  std::uint64_t calls = 0;
  device_memory memory;
  piece_table pieces{memory};
  default_pool pool;
  std::uint64_t idle_clocks_ns = 0;     // so much of the kernels' time is yet to pass before the clocks rise
  std::set<std::pair<int, int>> peers;  // the first may reach the second's allocations
  std::map<const void*, function> functions;
  std::map<const void*, function> variables;

 private:
  /// Like the real runtime, it does not survive a fork, and it ends before static objects that are older than its first
  /// call.
  cudaError_t start() {
    if (owner_ == 0) {
      owner_ = ::getpid();
      devices = modelled_devices();
      std::atexit([] { get().unloading_ = true; });
    }
    if (unloading_) return cudaErrorCudartUnloading;
    if (devices.empty()) return cudaErrorNoDevice;
    return owner_ == ::getpid() ? cudaSuccess : cudaErrorInitializationError;
  }

  static std::vector<cudaDeviceProp> modelled_devices();

  pid_t owner_ = 0;
  bool unloading_ = false;
  std::recursive_mutex mutex_;
  static inline thread_local cudaError_t last_ = cudaSuccess;
};

/// Runs an API call's body with the context.
template <class Body>
cudaError_t api(Body body) {
  return context::get().call([&]() -> cudaError_t { return body(context::get()); });
}

/// The same for a call that needs no context on any device.
template <class Body>
cudaError_t query(Body body) {
  return context::get().call([&]() -> cudaError_t { return body(context::get()); }, false);
}

template <class Body>
cudaError_t with_stream(cudaStream_t handle, Body body) {
  return api([&](context& state) {
    CUstream_st* stream = state.find_stream(handle);
    return stream == nullptr ? cudaErrorInvalidResourceHandle : body(state, *stream);
  });
}

/// The library's PTX for the current device, or null if it has none.
module* unpack(library& source);

}  // namespace stand_in
