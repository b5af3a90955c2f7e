// What the readers and writers of other tools' files share.
#pragma once

#include <map>
#include <set>

#include <warptune/detail/records/decode.hpp>
#include <warptune/detail/records/runs.hpp>

namespace warptune::detail {

/// The milliseconds in one `name`, such as "us" or "Microseconds".
inline std::optional<double> time_unit(std::string_view name) {
  const std::string unit = lowered(trimmed(name));
  if (unit == "ms" || unit == "msec" || unit.starts_with("mili") || unit.starts_with("milli")) return 1;
  if (unit == "us" || unit == "usec" || unit == "µs" || unit == "μs" || unit.starts_with("micro")) return 1e-3;
  if (unit == "ns" || unit == "nsec" || unit.starts_with("nano")) return 1e-6;
  if (unit == "s" || unit == "sec" || unit.starts_with("second")) return 1e3;
  return std::nullopt;
}

inline double required_time_unit(std::string_view name) {
  const auto factor = time_unit(name);
  if (!factor) refuse("'{}' is no unit of time", printable(name));
  return *factor;
}

/// A status by any of the names that warptune, Kernel Tuner, T4 and KTT give it.
inline std::optional<status> foreign_status(std::string_view name) {
  constexpr std::string_view names[] = {
      " ok correct success passed ",
      " pruned invalid invalidconfig constraints devicelimitsexceeded ",
      " compileerror compile compilationfailed compilationfailedconfig ",
      " launcherror runtime runtimefailedconfig computationfailed errorconfig failed error ",
      " wrongresult correctness validationfailed ",
      " crash ",
      " timeout ",
      " abandoned ",
      " unstable "};
  std::string word = lowered(name);
  std::erase_if(word, [](char c) { return c == '_' || c == ' ' || c == '-'; });
  for (std::size_t i = 0; i < std::size(names); ++i) {
    if (contains(names[i], " " + word + " ")) return static_cast<status>(i);
  }
  return std::nullopt;
}

inline status required_status(std::string_view name) {
  const auto state = foreign_status(name);
  if (!state) refuse("'{}' is no status; use one of {}", printable(name), joined(status_names, ", "));
  return *state;
}

/// Tuners write a failure as a huge time, 1e20 or more.
inline outcome timed_outcome(double time_ms) {
  if (time_ms >= 1e17) return failed(status::launch_error, "");
  if (!(time_ms > 0)) refuse("the time {} is not above zero", time_ms);
  outcome result;
  result.time_ms = time_ms;
  return result;
}

/// A number, also one that is written as text.
inline std::optional<double> loose_number(const json& value) {
  if (value.is_number()) return value.get<double>();
  return value.is_string() ? to_number<double>(value.get_ref<const std::string&>()) : std::nullopt;
}

inline std::vector<double> loose_times(const json& list, double factor) {
  std::vector<double> times;
  for (const json& each : list) {
    if (const auto time = loose_number(each)) times.push_back(*time * factor);
  }
  return times;
}

/// Python's lists and None are values too; they become their text.
inline scalar loose_scalar(const json& value, std::string_view name) {
  return value.is_primitive() && !value.is_null() ? decode_scalar(value, name) : scalar(json_text(value));
}

/// Runs `read` on each entry, and puts the entry's place before any complaint.
template <class Read>
void for_each_entry(const json& all, const char* what, Read read) {
  for (const auto& [key, entry] : all.items()) {
    try {
      read(entry);
    } catch (const error& failure) {
      refuse("{}[{}]: {}", what, printable(key), failure.what());
    }
  }
}

}  // namespace warptune::detail
