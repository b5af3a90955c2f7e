// The options that limit a search for a table, which `tune` and `replay` share.
#pragma once

#include <warptune/detail/cli/command_line.hpp>

namespace warptune::detail {

inline const option measurements_option = {"measurements", "N",
                                           "Search many sizes as one table, with this many measurements in all"};
inline const option variants_option = {
    "variants", "N", "The most variants that such a search compiles (default: a tenth of its measurements)"};

/// 0 if it is not given.
inline std::uint64_t read_measurements(const arguments& given) {
  return static_cast<std::uint64_t>(given.count("measurements", 0, 50, 10'000'000));
}
inline std::uint64_t read_variants(const arguments& given) {
  return static_cast<std::uint64_t>(given.count("variants", 0, 2));
}

}  // namespace warptune::detail
