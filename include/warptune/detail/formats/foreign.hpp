// What the readers and writers of other tools' files share.
#pragma once

#include <map>
#include <set>

#include <warptune/detail/records/decode.hpp>
#include <warptune/detail/records/runs.hpp>
#include <warptune/detail/support/passed_over.hpp>

namespace warptune::detail {

/// The milliseconds in one `name`, such as "us" or "Microseconds".
inline std::optional<double> time_unit(std::string_view name) {
  std::string unit = lowered(trimmed(name));
  if (unit == "milli" || unit == "mili" || unit == "micro" || unit == "nano") unit += 's';
  if (unit.ends_with("secs") || unit.ends_with("seconds")) unit.pop_back();
  for (const std::string_view second : {"second", "sec", "s"}) {
    if (!unit.ends_with(second)) continue;
    const std::string prefix = unit.substr(0, unit.size() - second.size());
    if (prefix.empty()) return 1e3;
    if (prefix == "m" || prefix == "milli" || prefix == "mili") return 1;  // T4's own schema has the last
    if (prefix == "u" || prefix == "µ" || prefix == "μ" || prefix == "micro") return 1e-3;
    if (prefix == "n" || prefix == "nano") return 1e-6;
  }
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
    if (is_among(names[i], word)) return static_cast<status>(i);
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
  result.measured_ms = time_ms;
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

/// What a reader has to say of a file, besides its results.
struct reader_notes {
  passed_over unused;
  std::set<std::string> warnings;
  bool guessed_parameters = false;  // the file does not say which of its columns they are

  /// `remedy` says how the file can state its unit.
  void assume_unit(std::string_view unit, std::string_view remedy) {
    warnings.insert(fmt::format("it gives no unit for its times, so they are read as {}; {}", unit, remedy));
  }

  /// Records hold times, so the winner for any other objective may be lost.
  void check_objective(const std::string& objective) {
    if (lowered(trimmed(objective)) == "time") return;
    warnings.insert(fmt::format("it was tuned for '{}', but warptune ranks by time, so the winner may be another",
                                printable(objective)));
  }
};

/// Runs `read` on each entry, and puts the entry's place before any complaint.
template <class Read>
void for_each_entry(const json& all, const char* what, Read read) {
  for (const auto& [key, entry] : all.items()) {
    try {
      if (!entry.is_object()) refuse("it must be an object");
      read(entry);
    } catch (const error& failure) {
      refuse("{}[{}]: {}", what, printable(key), failure.what());
    } catch (const json::exception& failure) {
      refuse("{}[{}]: {}", what, printable(key), json_complaint(failure));
    }
  }
}

/// The kernel that `object` names under `title`, with the "keys" that an export of a family's member has added.
inline kernel_id foreign_kernel(const json& object, const char* title) {
  const bool has_keys = object.contains("keys") && object["keys"].is_object();
  return kernel_id(member_or<std::string>(object, title, ""),
                   has_keys ? decode_fields(object["keys"], "keys") : fields{});
}

}  // namespace warptune::detail
