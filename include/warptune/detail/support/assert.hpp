// Checks an invariant of the engine. The check is on in every build, since the engine is compiled once for all of them.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include <warptune/error.hpp>

namespace warptune::detail {

/// A source file's name without its folders. It is a copy made by the compiler, so a binary holds no path either.
struct source_file_name {
  constexpr explicit source_file_name(std::string_view path) {
    const std::string_view name = path.substr(path.rfind('/') + 1);
    for (std::size_t i = 0; i < name.size(); ++i) text.at(i) = name[i];
  }

  std::array<char, 64> text = {};
};

[[noreturn]] inline void fail_assertion(const char* invariant, const source_file_name& file, int line) {
  const std::string place = std::string(file.text.data()) + ':' + std::to_string(line);
  throw error(place + " expected that " + invariant + "; this is a fault in warptune, so please report it");
}

}  // namespace warptune::detail

/// Throws `error` unless `condition` holds. `invariant` completes the sentence "It is expected that ...".
/// It is for warptune's own faults, never for bad input, and does not belong in an innermost loop.
#define WARPTUNE_ASSERT(condition, invariant)                                 \
  do {                                                                        \
    if (!(condition)) {                                                       \
      constexpr ::warptune::detail::source_file_name warptune_file(__FILE__); \
      ::warptune::detail::fail_assertion(invariant, warptune_file, __LINE__); \
    }                                                                         \
  } while (false)
