// The modelled runtime's state: devices, the queue of work, the two clocks and the errors.
#pragma once

#include <unistd.h>

#include <deque>
#include <memory>
#include <set>

#include <warptune/occupancy/resources.hpp>

#include "execute.hpp"
#include "module.hpp"

// The runtime's headers leave these incomplete.
struct CUevent_st {
  std::optional<std::uint64_t> at_ns;
  bool pending = false;
};
struct CUstream_st {};

namespace stand_in {

/// Code as nvcc or cudaLibraryLoadData hands it over. It is unpacked for the current device on first use.
struct library {
  const char* fatbin = nullptr;
  std::string cubin;
  bool unpacked = false;
  std::unique_ptr<module> code;
  std::vector<warptune::detail::kernel_resources> resources;
  std::set<std::string> handles;  // of the kernels that were asked for by name; a handle is the address of its name
};

struct function {
  library* owner = nullptr;
  std::string name;
  std::optional<int> dynamic_shared_limit;
};

/// Work is queued, and runs only when the host waits for it, as late as a GPU would be allowed to run it. All streams
/// share one timeline. The host's clock advances by a fixed cost for each call, and the device's by a model of the
/// work.
class context {
 public:
  static constexpr std::uint64_t call_ns = 5000;

  /// Never destroyed, because programs call the runtime from their own static destructors.
  static context& get() {
    static auto* only = new context;
    return *only;
  }

  /// Runs the body of an API call, with the checks that all calls share.
  template <class Body>
  cudaError_t call(Body body) {
    cudaError_t code = start();
    if (code == cudaSuccess) code = sticky_;
    if (code == cudaSuccess) code = body();
    if (code != cudaSuccess && code != cudaErrorNotReady) last_ = code;
    return code;
  }

  cudaError_t last_error(bool clear) {
    return sticky_ != cudaSuccess ? sticky_ : clear ? std::exchange(last_, cudaSuccess) : last_;
  }

  /// `work` takes the time at which it starts, and gives the time at which it ends.
  cudaError_t enqueue(cudaStream_t stream, std::function<std::uint64_t(std::uint64_t)> work) {
    if (!valid(stream)) return cudaErrorInvalidResourceHandle;
    host_ns_ += call_ns;
    queue_.emplace_back(host_ns_, std::move(work));
    return cudaSuccess;
  }

  cudaError_t drain() {
    try {
      for (; !queue_.empty(); queue_.pop_front())
        device_ns_ = queue_.front().second(std::max(device_ns_, queue_.front().first));
    } catch (const fault& failure) {
      sticky_ = failure.code;
      queue_.clear();
    }
    host_ns_ = std::max(host_ns_, device_ns_);
    return sticky_;
  }

  bool valid(cudaStream_t stream) const {
    return stream == nullptr || stream == cudaStreamLegacy || stream == cudaStreamPerThread || streams.contains(stream);
  }

  std::uint64_t host_ns() const { return host_ns_; }
  const cudaDeviceProp& device() const { return devices[static_cast<std::size_t>(current)]; }

  std::vector<cudaDeviceProp> devices;
  int current = 0;
  bool profiling = false;
  device_memory memory;
  std::set<cudaStream_t> streams;
  std::map<cudaEvent_t, std::shared_ptr<CUevent_st>> events;
  std::map<const void*, function> functions;
  std::map<const void*, function> variables;

 private:
  /// Like the real runtime, it does not survive a fork.
  cudaError_t start() {
    if (owner_ == 0) {
      owner_ = ::getpid();
      devices = modelled_devices();
    }
    if (devices.empty()) return cudaErrorNoDevice;
    return owner_ == ::getpid() ? cudaSuccess : cudaErrorInitializationError;
  }

  static std::vector<cudaDeviceProp> modelled_devices();

  pid_t owner_ = 0;
  cudaError_t sticky_ = cudaSuccess;
  cudaError_t last_ = cudaSuccess;
  std::uint64_t host_ns_ = 0;
  std::uint64_t device_ns_ = 0;
  std::deque<std::pair<std::uint64_t, std::function<std::uint64_t(std::uint64_t)>>> queue_;
};

/// Runs an API call's body with the context.
template <class Body>
cudaError_t api(Body body) {
  return context::get().call([&]() -> cudaError_t { return body(context::get()); });
}

/// The library's PTX for the current device, or null if it has none.
module* unpack(library& source);

}  // namespace stand_in
