// Asks NVML why a GPU's clocks are held back. The library is loaded at run time, and may be absent.
#pragma once

#include <dlfcn.h>

#include <set>
#include <string>
#include <string_view>
#include <utility>

namespace warptune::detail {

class clock_watch {
 public:
  /// `uuid` is the device's 16 bytes. NVML numbers devices in another order than CUDA does.
  explicit clock_watch(std::string_view uuid) {
    void* library = ::dlopen("libnvidia-ml.so.1", RTLD_NOW);
    if (library == nullptr) return;
    const auto start = reinterpret_cast<int (*)()>(::dlsym(library, "nvmlInit_v2"));
    const auto find = reinterpret_cast<int (*)(const char*, void**)>(::dlsym(library, "nvmlDeviceGetHandleByUUID"));
    if (start == nullptr || find == nullptr || start() != 0 || find(uuid_text(uuid).c_str(), &device_) != 0) return;
    for (const char* name : {"nvmlDeviceGetCurrentClocksEventReasons", "nvmlDeviceGetCurrentClocksThrottleReasons"}) {
      if (ask_ == nullptr) ask_ = reinterpret_cast<decltype(ask_)>(::dlsym(library, name));
    }
  }

  /// Idling and clocks that the user has set are no throttling.
  void add_reasons(std::set<std::string>& reasons) const {
    unsigned long long bits = 0;
    if (ask_ == nullptr || ask_(device_, &bits) != 0) return;
    constexpr std::pair<unsigned, const char*> causes[] = {
        {0x04U, "power cap"}, {0x08U, "hardware slowdown"}, {0x60U, "temperature"}, {0x80U, "power brake"}};
    for (const auto& [mask, name] : causes) {
      if ((bits & mask) != 0) reasons.insert(name);
    }
  }

 private:
  static std::string uuid_text(std::string_view uuid) {
    std::string text = "GPU";
    for (std::size_t i = 0; i < uuid.size(); ++i) {
      const auto byte = static_cast<unsigned char>(uuid[i]);
      if (i % 2 == 0 && i != 2 && i <= 10) text += '-';
      text += "0123456789abcdef"[byte / 16];
      text += "0123456789abcdef"[byte % 16];
    }
    return text;
  }

  void* device_ = nullptr;
  int (*ask_)(void*, unsigned long long*) = nullptr;
};

}  // namespace warptune::detail
