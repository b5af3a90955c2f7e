// A code hash has two parts, with a full stop between them. The first is of the user's sources and flags, and is the
// same on every machine. The second is of the toolchain and the libraries.
#pragma once

#include <string_view>

namespace warptune::detail {

/// Empty for a hash that has only one part, as that of a tuner which was built without CMake.
inline std::string_view sources_part(std::string_view code_hash) {
  const std::size_t stop = code_hash.find('.');
  return stop == std::string_view::npos ? std::string_view() : code_hash.substr(0, stop);
}

inline bool have_same_sources(std::string_view code_hash, std::string_view other) {
  return !sources_part(other).empty() && sources_part(code_hash) == sources_part(other);
}

}  // namespace warptune::detail
