// Which device a time belongs to.
#pragma once

#include <string>

namespace warptune::detail {

struct device_info {
  std::string name;
  int arch = 0;        // 86 for sm_86; 0 for a CPU, or when it is not known
  std::string driver;  // stored for the reader, and no part of the device's identity
  std::string unit;    // tells two equal cards apart; never stored
  bool simulated = false;
  int among = 1;  // how many devices its backend has here; never stored
  int sms = 0;    // 0 if it is not known; never stored
};

/// The most that a device can do. 0 where it is not known.
struct device_peaks {
  double bytes_per_second = 0;
  double flops_per_second = 0;  // single precision, without tensor cores
  double launch_ms = 0;         // the time of a kernel that does nothing
  int sms = 0;
};

inline std::string device_text(const device_info& device) {
  const std::string arch = "sm_" + std::to_string(device.arch);
  if (device.arch == 0) return device.name;
  return device.name.empty() ? arch : device.name + " (" + arch + ")";
}

}  // namespace warptune::detail
