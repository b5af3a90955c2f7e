// Elapsed time, and the timestamps that put records in order.
#pragma once

#include <chrono>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <optional>
#include <string>

namespace warptune::detail {

inline double steady_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

inline double thread_seconds() {
  timespec used{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return static_cast<double>(used.tv_sec) + 1e-9 * static_cast<double>(used.tv_nsec);
}

class stopwatch {
 public:
  double seconds() const { return steady_seconds() - start_; }

 private:
  double start_ = steady_seconds();
};

/// UTC to the microsecond, in a form that sorts as text.
inline std::string timestamp(const std::timespec& now) {
  std::tm parts{};
  gmtime_r(&now.tv_sec, &parts);
  char text[64];
  const std::size_t length = std::strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S.", &parts);
  return std::string(text, length) + std::to_string(1'000'000 + now.tv_nsec / 1000).substr(1) + 'Z';
}

inline std::string timestamp() {
  std::timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  return timestamp(now);
}

/// The seconds since 1970 of a date such as "2024-05-06T07:08:09+02:00". One that names no zone counts as UTC.
inline std::optional<std::time_t> seconds_of(std::string date) {
  if (date.size() > 10) date[10] = 'T';
  std::tm parts{};
  const char* rest = ::strptime(date.c_str(), "%Y-%m-%dT%H:%M:%S", &parts);
  if (rest == nullptr) return std::nullopt;
  std::tm zone{};
  ::strptime(rest + std::strspn(rest, ".0123456789"), "%z", &zone);
  return ::timegm(&parts) - zone.tm_gmtoff;
}

}  // namespace warptune::detail
