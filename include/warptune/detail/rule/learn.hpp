// The learner. From timings it chooses a table's few configs, and a rule that gives one of them at any sizes.
//
// A config's loss at a size is the logarithm of its time over the best time there. The learner makes the weighted mean
// loss small, in these steps:
//
// 1. Find which parameters tile which sizes, so that padding and waves can be computed (tiling.hpp).
// 2. Estimate the loss of each config at each size where it was not timed: from the nearest sizes (estimates.hpp), or
//    from the family's other members too (family_model.hpp).
// 3. Choose the few configs that together lose the least (cover.hpp).
// 4. Fit a large model of those configs' losses (loss_model.hpp). Have it predict them at thousands of synthetic sizes
//    between the timed ones (size_sampler.hpp).
// 5. Grow a small decision tree on the timed and the synthetic sizes (tree.hpp). That tree is the rule.
// 6. Cross-validate: repeat steps 2 to 5 four times, each time without a quarter of the sizes. The losses at the
//    held-out sizes give the table's stated quality. They also show whether the family's results have helped, and
//    where the table may depart from the user's heuristic (departure.hpp). With under eight sizes, this is left out.
//
// All random draws have fixed seeds, so the same timings give the same rule.
#pragma once

#include <warptune/detail/records/departure.hpp>
#include <warptune/detail/rule/timings.hpp>

namespace warptune::detail {

struct rule_options {
  std::size_t most_configs = 12;
  /// No config is added once every size is this close to its best time. A member that learns from its siblings goes on
  /// for as long as a config gains anything.
  double tolerance = 0.02;
  std::vector<std::size_t> fixed = {};  // configs that the table holds anyway
  family_timings family = {};
};

struct learned_rule {
  std::vector<std::size_t> configs;  // the fixed ones, and then the others by their loss over all sizes, least first
  size_rule rule;                    // its leaves are places in `configs`
  table_quality quality = {};
  /// For each size, the share of the best speed that it gets from a table which was learned without it. 0 if that
  /// table's config was not tried there, or the size was never held out.
  std::vector<double> held_out = {};
  std::optional<departure_rule> departure = {};  // if the sizes have incumbents
};

inline constexpr std::size_t quality_folds = 4;

learned_rule learn_rule(const timings& given, const rule_options& options);

/// How much faster newly chosen configs would be than those `served` at each size now: 0.02 for 2%.
double gain_over(const timings& given, const rule_options& options, const std::vector<std::size_t>& served);

/// Draws up to `count` new sizes that lie between the `known` ones.
std::vector<size_row> fresh_sizes(const std::vector<size_row>& known, std::size_t count);

/// Takes each size's loss and weight. Returns the weighted geometric mean and the 5th percentile of the sizes' shares
/// of the best speed, where a share is exp(-loss).
std::pair<double, double> shares_of(std::vector<std::pair<double, double>> losses);

}  // namespace warptune::detail
