// Reads a --pin: "NAME=VALUE,..." after an optional "KERNEL:" or "FAMILY<KEY=VALUE,...>:".
#pragma once

#include <warptune/detail/records/kernel_id.hpp>

namespace warptune::detail {

struct pin_parts {
  std::optional<std::string> kernel = {};
  fields keys = {};
  std::string config = {};

  bool applies_to(const kernel_id& id) const { return !kernel || (*kernel == id.name() && id.has_keys(keys)); }
};

inline pin_parts parts_of_pin(const std::string& pin) {
  const std::size_t colon = pin.find(':');
  if (colon == std::string::npos) return {.config = pin};
  const std::size_t open = pin.find('<');
  const std::size_t close = pin.rfind('>');
  const bool has_keys = open < colon && close != std::string::npos && contains(pin.substr(open, close - open), "=");
  if (!has_keys) return {.kernel = std::string(trimmed(pin.substr(0, colon))), .config = pin.substr(colon + 1)};
  const std::string rest(trimmed(pin.substr(close + 1)));
  if (!rest.starts_with(':')) refuse("--pin needs FAMILY<KEY=VALUE,...>:NAME=VALUE,..., not '{}'", printable(pin));
  return {.kernel = std::string(trimmed(pin.substr(0, open))),
          .keys = parse_keys({pin.substr(open + 1, close - open - 1)}, "--pin"),
          .config = rest.substr(1)};
}

}  // namespace warptune::detail
