// Keeps one capture's opt-ins to large shared memory from helping the next, as they would not in a fresh process.
#pragma once

#include <map>

#include <warptune/detail/backends/cuda/cubin_module.hpp>

namespace warptune::detail {

class opt_in_watch {
 public:
  /// The dynamic shared memory that the kernel has opted in to, or 0. That alone fails on a GPU with less.
  std::int64_t opted_in(const driver_kernel& kernel, const cudaFuncAttributes& now) {
    const auto usual = static_cast<int>(default_shared_bytes - static_cast<std::int64_t>(now.sharedSizeBytes));
    if (now.maxDynamicSharedSizeBytes <= usual) return 0;
    kernels_.try_emplace(kernel.entry, watched{usual, now.maxDynamicSharedSizeBytes});
    return now.maxDynamicSharedSizeBytes;
  }

  bool has_untested() const {
    return std::ranges::any_of(kernels_, [](const auto& each) { return each.second.habit == opts::untested; });
  }

  void undo() const {
    for (const auto& [entry, each] : kernels_) {
      if (each.habit != opts::once) allow(entry, each.usual_bytes);
    }
  }

  /// After `undo` and the same call once more. A function that has not opted in again does so only once, and gets its
  /// opt-in back for good.
  void test() {
    for (auto& [entry, each] : kernels_) {
      if (each.habit != opts::untested) continue;
      cudaFuncAttributes now{};
      check_cuda(driver_kernel{entry}.attributes(now));
      each.habit = now.maxDynamicSharedSizeBytes > each.usual_bytes ? opts::at_each_call : opts::once;
      if (each.habit == opts::once) allow(entry, each.first_bytes);
    }
  }

 private:
  enum class opts : std::uint8_t { untested, at_each_call, once };

  struct watched {
    int usual_bytes;
    int first_bytes;
    opts habit = opts::untested;
  };

  static void allow(const void* entry, int bytes) {
    check_cuda(driver_kernel{entry}.set(cudaFuncAttributeMaxDynamicSharedMemorySize, std::max(bytes, 0)));
  }

  std::map<const void*, watched> kernels_;
};

}  // namespace warptune::detail
