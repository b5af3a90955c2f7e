// What the search of a table may spend, and how a family's members share that.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include <warptune/detail/support/format.hpp>

namespace warptune::detail {

struct table_budget {
  static constexpr std::uint64_t usual_measurements = 3000;
  static constexpr std::uint64_t most_sizes = 400;
  static constexpr std::uint64_t least_for_member = 50;
  static constexpr std::uint64_t unlimited = UINT32_MAX;

  static std::uint64_t usual_for(std::size_t members) {
    return std::max(usual_measurements, 2 * least_for_member * members);
  }

  std::uint64_t measurements = usual_measurements;
  std::uint64_t variants = 0;  // 0 takes a tenth of the measurements
  double part = 1;             // of the measurements, after which the search pauses

  std::uint64_t due() const { return static_cast<std::uint64_t>(std::ceil(part * static_cast<double>(measurements))); }

  void require_enough_for(std::size_t members) const {
    if (measurements < least_for_member * members)
      refuse("--measurements is for the whole family, and its {} members need at least {}", members,
             least_for_member * members);
  }

  /// The share of one of a family's `members`. The shares add up to the whole.
  table_budget of_member(std::size_t member, std::size_t members) const {
    const auto share = [&](std::uint64_t whole) { return whole / members + (member < whole % members ? 1 : 0); };
    return {.measurements = share(measurements),
            .variants = variants > 0 ? std::max<std::uint64_t>(share(variants), 1) : 0,
            .part = part};
  }

  std::size_t sizes() const { return std::clamp<std::uint64_t>(measurements / 25, 16, most_sizes); }
  std::uint64_t most_variants() const {
    return variants > 0 ? variants : std::max<std::uint64_t>(measurements / 10, 24);
  }
};

/// A family's members take turns, in passes that end at these parts of the budget. So the first ones learn from the
/// last.
inline std::vector<double> passes_for(std::size_t members) {
  return members > 1 ? std::vector<double>{0.4, 1} : std::vector<double>{1};
}

}  // namespace warptune::detail
