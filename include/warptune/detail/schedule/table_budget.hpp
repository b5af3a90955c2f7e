// What the search of a table may spend, and how a family's members share that.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include <warptune/detail/support/assert.hpp>
#include <warptune/detail/support/format.hpp>

namespace warptune::detail {

struct table_budget {
  static constexpr std::uint64_t usual_measurements = 3000;
  static constexpr std::uint64_t most_sizes = 400;
  static constexpr std::uint64_t least_for_member = 50;  // measurements for each member of a family
  static constexpr std::uint64_t unlimited = UINT32_MAX;

  static std::uint64_t usual_for(std::size_t members) {
    return std::max(usual_measurements, 2 * least_for_member * members);
  }

  std::uint64_t measurements = usual_measurements;
  std::uint64_t variants = 0;  // how many may be compiled; 0 takes a tenth of the measurements, and at least 24
  double part = 1;             // the search pauses once it has spent this share of the measurements

  /// The measurements after which the search pauses.
  std::uint64_t due() const { return static_cast<std::uint64_t>(std::ceil(part * static_cast<double>(measurements))); }

  void require_enough_for(std::size_t members) const {
    if (measurements < least_for_member * members)
      refuse("--measurements is for the whole family, and its {} members need at least {}", members,
             least_for_member * members);
  }

  /// The share of one of a family's `members`. The shares add up to the whole.
  table_budget of_member(std::size_t member, std::size_t members) const {
    WARPTUNE_ASSERT(member < members, "a budget is shared only among its family's members");
    const auto share = [&](std::uint64_t whole) {
      const bool takes_remainder = member < whole % members;
      return whole / members + static_cast<std::uint64_t>(takes_remainder);
    };
    table_budget own{.measurements = share(measurements), .part = part};
    if (variants > 0) own.variants = std::max<std::uint64_t>(share(variants), 1);
    return own;
  }

  /// How many sizes the measurements are spread over.
  std::size_t sizes() const { return std::clamp<std::uint64_t>(measurements / 25, 16, most_sizes); }

  std::uint64_t most_variants() const {
    if (variants > 0) return variants;
    return std::max<std::uint64_t>(measurements / 10, 24);
  }
};

/// The parts of the budget at which a family's passes end. Each member has a turn in each pass, so in the second pass
/// the first members can learn from the last ones.
inline std::vector<double> passes_for(std::size_t members) {
  if (members > 1) return {0.4, 1};
  return {1};
}

}  // namespace warptune::detail
