// Grows the decision tree that loses the least time on some examples.
//
// It grows best-first: each step splits the leaf that gains most. The test that is best alone is seldom the best one
// to have at the top, so each time the tree has doubled, every test is chosen again given the branches under it. Then
// the tests that do not pay are pruned.
#pragma once

#include <warptune/detail/rule/split_features.hpp>

namespace warptune::detail {

class tree_builder {
 public:
  /// `costs` has a row for each example, and a column for each config.
  tree_builder(const std::vector<split_feature>& features, const matrix& costs)
      : features_(&features), costs_(&costs), nodes_(1) {
    WARPTUNE_ASSERT(costs.rows() > 0 && costs.columns() > 0, "a tree has examples to learn from and configs to give");
    nodes_[0].examples.resize(costs.rows());
    std::iota(nodes_[0].examples.begin(), nodes_[0].examples.end(), 0);
    update_subtree(0, /*refits_tests=*/false);
  }

  /// Each test has to lower the sum of the examples' costs by `least_gain`.
  size_rule run(std::size_t most_leaves, double least_gain) && {
    least_gain_ = least_gain;
    for (const std::size_t leaves : {most_leaves / 8, most_leaves / 4, most_leaves / 2, most_leaves, most_leaves}) {
      while (split_best_leaf(leaves)) continue;
      update_subtree(0, /*refits_tests=*/true);
      update_subtree(0, /*refits_tests=*/true);
      prune(0);
    }
    size_rule rule;
    write(0, rule);
    return rule;
  }

 private:
  struct split {
    std::size_t feature = 0;
    std::size_t limit = 0;  // a place among the feature's
    double cost = HUGE_VAL;
  };

  struct node {
    std::vector<std::uint32_t> examples = {};
    std::size_t depth = 0;
    std::size_t yes = 0;  // the child where the test holds, or 0 in a leaf; the other child is the node after it
    split test = {};      // in a leaf, the best split that it could have, once that is known
    std::size_t config = 0;
    double cost = 0;  // as a leaf
  };

  std::size_t branch(const node& from, std::uint32_t example) const {
    const bool is_beyond = (*features_)[from.test.feature].bins[example] > from.test.limit;
    return from.yes + static_cast<std::size_t>(is_beyond);
  }

  double cost_under(std::size_t at, std::uint32_t example) const {
    while (nodes_[at].yes != 0) at = branch(nodes_[at], example);
    return (*costs_)[example][nodes_[at].config];
  }

  /// The feature and limit with the least cost at a node, found from a histogram of each feature. `costs_of(i)` gives
  /// `width` costs of the node's example i. `cost_of` is given their sums within a limit and over all examples. Of
  /// limits that split the examples alike it takes the middle one, which keeps clear of them.
  template <class Costs, class Cost>
  split best_split(const node& at, std::size_t width, Costs costs_of, Cost cost_of) const {
    split best;
    for (std::size_t q = 0; q < features_->size(); ++q) {
      const split_feature& feature = (*features_)[q];
      matrix sums(feature.limits.size() + 1, width);
      for (std::size_t i = 0; i < at.examples.size(); ++i) {
        const std::span<double> sum = sums[feature.bins[at.examples[i]]];
        const std::span<const double> own = costs_of(i);
        for (std::size_t c = 0; c < width; ++c) sum[c] += own[c];
      }
      for (std::size_t bin = 1; bin < sums.rows(); ++bin) {
        for (std::size_t c = 0; c < width; ++c) sums[bin][c] += sums[bin - 1][c];
      }
      std::size_t first = 0;  // of the limits that are as good as the best
      for (std::size_t limit = 0; limit < feature.limits.size(); ++limit) {
        const double cost = cost_of(sums[limit], sums[sums.rows() - 1]);
        if (cost < best.cost - 1e-9) {
          first = limit;
          best = {.feature = q, .limit = limit, .cost = cost};
        }
        if (best.feature == q && cost == best.cost && std::ranges::equal(sums[limit], sums[first]))
          best.limit = (first + limit) / 2;
      }
    }
    return best;
  }

  /// The best split into two leaves, each with its own best config.
  split best_leaf_split(const node& at) const {
    const auto cost_of = [](std::span<const double> within, std::span<const double> all) {
      double beyond = HUGE_VAL;
      for (std::size_t c = 0; c < all.size(); ++c) beyond = std::min(beyond, all[c] - within[c]);
      return std::ranges::min(within) + beyond;
    };
    return best_split(at, costs_->columns(), [&](std::size_t i) { return (*costs_)[at.examples[i]]; }, cost_of);
  }

  /// The best test for a node whose two subtrees stay as they are.
  split split_given_branches(const node& at) const {
    matrix costs(at.examples.size(), 2);
    for (std::size_t i = 0; i < at.examples.size(); ++i) {
      for (const std::size_t side : {0U, 1U}) costs[i][side] = cost_under(at.yes + side, at.examples[i]);
    }
    return best_split(
        at, 2, [&](std::size_t i) { return costs[i]; },
        [](std::span<const double> within, std::span<const double> all) { return within[0] + all[1] - within[1]; });
  }

  /// Hands the node's examples down, and gives each leaf its best config. On the way it may choose each test again.
  void update_subtree(std::size_t place, bool refits_tests) {
    node& at = nodes_[place];
    std::vector<double> sums(costs_->columns());
    for (const std::uint32_t each : at.examples) {
      for (std::size_t c = 0; c < sums.size(); ++c) sums[c] += (*costs_)[each][c];
    }
    if (!at.examples.empty()) at.config = place_of_least(sums);
    at.cost = sums[at.config];
    if (at.yes == 0) {
      at.test = {};
      return;
    }
    if (refits_tests) at.test = split_given_branches(at);
    for (const std::size_t side : {at.yes, at.yes + 1}) nodes_[side].examples.clear();
    for (const std::uint32_t each : at.examples) nodes_[branch(at, each)].examples.push_back(each);
    for (const std::size_t side : {at.yes, at.yes + 1}) update_subtree(side, refits_tests);
  }

  void list_leaves(std::size_t place, std::vector<std::size_t>& leaves) const {
    if (nodes_[place].yes == 0) return leaves.push_back(place);
    for (const std::size_t side : {0U, 1U}) list_leaves(nodes_[place].yes + side, leaves);
  }

  bool split_best_leaf(std::size_t most_leaves) {
    std::vector<std::size_t> leaves;
    list_leaves(0, leaves);
    if (leaves.size() >= most_leaves) return false;
    std::vector<double> gains;
    for (const std::size_t each : leaves) {
      node& leaf = nodes_[each];
      if (leaf.test.cost == HUGE_VAL && leaf.depth < most_rule_depth) leaf.test = best_leaf_split(leaf);
      gains.push_back(leaf.cost - leaf.test.cost);
    }
    if (std::ranges::max(gains) < least_gain_) return false;
    const std::size_t place = leaves[place_of_most(gains)];
    nodes_[place].yes = nodes_.size();
    nodes_.resize(nodes_.size() + 2, {.depth = nodes_[place].depth + 1});
    update_subtree(place, /*refits_tests=*/false);
    return true;
  }

  /// Takes out the tests that do not pay, and gives the cost of what is left, with a charge for each test.
  double prune(std::size_t place) {
    node& at = nodes_[place];
    if (at.yes == 0) return at.cost;
    for (const std::size_t side : {0U, 1U}) {
      if (!nodes_[at.yes + side].examples.empty()) continue;
      at = node(nodes_[at.yes + 1 - side]);
      return prune(place);
    }
    const double split_cost = prune(at.yes) + prune(at.yes + 1) + least_gain_;
    if (split_cost < at.cost) return split_cost;
    at.yes = 0;
    at.test = {};
    return at.cost;
  }

  void write(std::size_t place, size_rule& rule) const {
    const node& at = nodes_[place];
    if (at.yes == 0) return rule.push_back({.config = at.config});
    const std::size_t own = rule.size();
    const split_feature& feature = (*features_)[at.test.feature];
    rule.push_back({.test = feature.test});
    rule[own].test.limit = feature.limits[at.test.limit];
    write(at.yes, rule);
    rule[own].otherwise = rule.size();
    write(at.yes + 1, rule);
  }

  const std::vector<split_feature>* features_;
  const matrix* costs_;
  std::vector<node> nodes_;
  double least_gain_ = 0;
};

}  // namespace warptune::detail
