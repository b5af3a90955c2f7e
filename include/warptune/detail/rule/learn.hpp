// Learns a table's configs and its rule from timings, and judges them at sizes that it has not seen.
#pragma once

#include <warptune/detail/records/departure.hpp>
#include <warptune/detail/rule/timings.hpp>

namespace warptune::detail {

struct rule_options {
  std::size_t most_configs = 12;
  double tolerance = 0.02;
  std::vector<std::size_t> fixed = {};  // configs that the table holds anyway
  family_timings family = {};
};

struct learned_rule {
  std::vector<std::size_t> configs;  // the fixed ones, and then the others from the best over all sizes
  size_rule rule;                    // its leaves are places in `configs`
  table_quality quality = {};
  std::vector<double> held_out = {};  // at each size, the share of a table that was made without it; 0 if not known
  std::optional<departure_rule> departure = {};  // if the sizes have incumbents
};

inline constexpr std::size_t quality_folds = 4;

learned_rule learn_rule(const timings& given, const rule_options& options);

/// How much faster the best configs would be than those `served` at each size now: 0.02 for 2%.
double gain_over(const timings& given, const rule_options& options, const std::vector<std::size_t>& served);

/// Up to `count` sizes between the known ones, which are none of those.
std::vector<size_row> fresh_sizes(const std::vector<size_row>& known, std::size_t count);

/// The weighted geometric mean and 5th percentile of the shares of the best speed, from each size's loss and weight.
std::pair<double, double> shares_of(std::vector<std::pair<double, double>> losses);

}  // namespace warptune::detail
