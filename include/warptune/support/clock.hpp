// Elapsed time, and the timestamps that put records in order.
#pragma once

#include <chrono>
#include <cstdio>
#include <ctime>
#include <string>

namespace warptune::detail {

inline double steady_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

class stopwatch {
 public:
  double seconds() const { return steady_seconds() - start_; }

 private:
  double start_ = steady_seconds();
};

/// UTC to the microsecond, in a form that sorts as text.
inline std::string timestamp() {
  std::timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  std::tm parts{};
  gmtime_r(&now.tv_sec, &parts);
  char text[64];
  const std::size_t length = std::strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S.", &parts);
  return std::string(text, length) + std::to_string(1'000'000 + now.tv_nsec / 1000).substr(1) + 'Z';
}

}  // namespace warptune::detail
