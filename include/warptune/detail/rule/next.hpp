// Chooses what a search over sizes and configs should time next.
#pragma once

#include <warptune/detail/records/kernel_id.hpp>
#include <warptune/detail/rule/learn.hpp>

namespace warptune::detail {

struct cell {
  std::size_t size = 0;
  std::size_t config = 0;

  friend auto operator<=>(const cell&, const cell&) = default;
};

/// Up to `count` untimed cells: those that promise most to the table, or where it is least sure of its own configs.
std::vector<cell> next_cells(const timings& given, const rule_options& options, std::size_t count);

/// What each config loses at one of a member's sizes, as far as its family tells.
std::vector<double> expected_losses(const timings& given, const family_timings& family, std::size_t size);

/// The places of up to `count` sizes. Each is the one that is used most and lies furthest from those before it, so
/// every start of the list is well spread. A family's members cover the sizes together, so each starts with typical
/// ones of its own.
std::vector<std::size_t> spread_order(const std::vector<timed_size>& sizes, std::size_t count,
                                      const kernel_id& kernel = {});

}  // namespace warptune::detail
