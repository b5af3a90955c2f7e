// Chooses what a search over sizes and configs should time next. This is active learning for the learner of learn.hpp.
//
// A cell is one config at one size. `next_cells` ranks the untimed cells in these steps:
//
// 1. Estimate each cell's loss, with its uncertainty, and choose the configs that the table would hold now.
// 2. Give each cell its expected improvement over the best of those configs at its size.
// 3. Weigh each config by its expected improvement over all sizes, since it has to earn its place in the table as a
//    whole. The table's own configs weigh most, since the rule has to know where they stop being good.
// 4. Discount a size's second and later cells, since the first one's result changes what they are worth.
//
// A family's member with few sizes picks its cells one at a time instead, by the family's model. A size's favourite is
// the config that is predicted to be best there. The member takes the cell with the most expected improvement over its
// size's favourite, and the favourite too. It then counts both configs as less uncertain at similar sizes.
#pragma once

#include <warptune/detail/records/kernel_id.hpp>
#include <warptune/detail/rule/learn.hpp>

namespace warptune::detail {

struct cell {
  std::size_t size = 0;
  std::size_t config = 0;

  friend auto operator<=>(const cell&, const cell&) = default;
};

/// Up to `count` untimed cells, those that should help the table most.
std::vector<cell> next_cells(const timings& given, const rule_options& options, std::size_t count);

/// The loss that the family's model expects of each config at one of a member's sizes.
std::vector<double> expected_losses(const timings& given, const family_timings& family, std::size_t size);

/// The places of up to `count` sizes, ordered so that every prefix is well spread. The middle size comes first. Each
/// next one has the greatest product of its weight and its distance from those before it. If `kernel` is a family's
/// member, the order starts with typical sizes from a sample of its own, so that the members together cover more sizes.
std::vector<std::size_t> spread_order(const std::vector<timed_size>& sizes, std::size_t count,
                                      const kernel_id& kernel = {});

}  // namespace warptune::detail
