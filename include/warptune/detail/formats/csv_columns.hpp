// What a column of a CSV file of results holds, from its title.
#pragma once

#include <warptune/detail/formats/foreign.hpp>

namespace warptune::detail {

struct csv_column {
  enum class kind : std::uint8_t {
    parameter,
    size,
    time,
    status,
    kernel,
    device,
    source,
    cache,
    ignored
  } use = kind::parameter;
  std::string name;
  double factor = 1;
  bool numeric = false;  // most of its cells are numbers, so one that is not is a mistake
};

inline csv_column csv_column_named(const std::string& title) {
  using kind = csv_column::kind;
  std::string key = lowered(title);
  std::replace_if(key.begin(), key.end(), [](char c) { return contains("_-()[]/", std::string_view(&c, 1)); }, ' ');
  key = trimmed(replaced(key, "  ", " "));
  if (key == "time" || (key.starts_with("time") && time_unit(key.substr(4))))
    return {kind::time, title, time_unit(key.substr(4)).value_or(1)};
  if (key == "status") return {kind::status, title};
  if (key == "kernel" || key == "kernel name") return {kind::kernel, title};
  if (key == "device" || key == "device name") return {kind::device, title};
  if (key.starts_with("size:")) return {kind::size, std::string(trimmed(title.substr(5)))};
  if (key == "source") return {kind::source, title};
  if (key == "cache") return {kind::cache, title};
  // Spreadsheets' and pandas' filler, what Kernel Tuner writes beside the parameters, and other measurements.
  const bool measured = contains(key, "flop") || contains(key, "bandwidth") || contains(title, "/s") ||
                        key.ends_with(" ms") || key.ends_with(" us");
  const bool ignored = key.empty() || key.starts_with("unnamed:") || measured ||
                       contains(
                           "|times|timestamp|compile time|verification time|benchmark time|strategy time|framework "
                           "time|std|stdev|stddev|"
                           "speedup|reason|note|notes|comment|comments|",
                           "|" + key + "|");
  return {ignored ? kind::ignored : kind::parameter, title};
}

}  // namespace warptune::detail
