// A regression forest of extremely randomised trees (Geurts, Ernst and Wehenkel, 2006).
#pragma once

#include <warptune/detail/rule/timings.hpp>
#include <warptune/detail/support/random.hpp>

namespace warptune::detail {

class regression_tree {
 public:
  /// `features` has a row for each feature, and `examples` are the columns to learn from.
  regression_tree(const matrix& features, const std::vector<double>& targets, std::vector<std::uint32_t> examples,
                  std::uint64_t seed) {
    random_source random(seed);
    std::vector<std::size_t> order(features.rows());
    std::iota(order.begin(), order.end(), 0);
    grow({.features = &features, .targets = &targets, .random = &random, .order = &order}, examples);
  }

  double predict(std::span<const double> features) const {
    const node* at = nodes_.data();
    while (at->above != 0) {
      const bool is_below = features[at->feature] <= at->value;
      at = is_below ? at + 1 : &nodes_[at->above];
    }
    return at->value;
  }

 private:
  struct node {
    double value = 0;  // the threshold, or a leaf's mean
    std::uint32_t feature = 0;
    std::uint32_t above = 0;  // the child for values over the threshold, or 0 in a leaf; the other child comes next
  };

  struct training_inputs {
    const matrix* features;
    const std::vector<double>* targets;
    random_source* random;
    std::vector<std::size_t>* order;  // of the features, which each split shuffles
  };

  /// Draws one threshold for each of about two fifths of the features, and takes the one that reduces the squared error
  /// most. It gives a leaf if none does, and else sets `above` to 1 until `grow` knows the child's place. `sum` is that
  /// of the examples' targets.
  static node split_of(const training_inputs& from, std::span<const std::uint32_t> examples, double sum) {
    std::vector<std::size_t>& order = *from.order;
    const auto count = static_cast<double>(examples.size());
    node best;
    double best_gain = sum * sum / count + 1e-6;
    for (std::size_t i = 0, tried = 0; i < order.size() && tried <= 2 * order.size() / 5; ++i) {
      std::swap(order[i], order[i + from.random->below(order.size() - i)]);
      const std::span<const double> values = (*from.features)[order[i]];
      double low = HUGE_VAL;
      double high = -HUGE_VAL;
      for (const std::uint32_t each : examples) {
        low = std::min(low, values[each]);
        high = std::max(high, values[each]);
      }
      if (high - low < 1e-9) continue;
      ++tried;
      const double threshold = low + 0.999 * from.random->unit() * (high - low);
      double below = 0;
      double below_sum = 0;
      for (const std::uint32_t each : examples) {
        const auto inside = static_cast<double>(values[each] <= threshold);
        below += inside;
        below_sum += inside * (*from.targets)[each];
      }
      const double gain = below_sum * below_sum / below + (sum - below_sum) * (sum - below_sum) / (count - below);
      if (gain <= best_gain) continue;
      best_gain = gain;
      best = {.value = threshold, .feature = static_cast<std::uint32_t>(order[i]), .above = 1};
    }
    return best;
  }

  void grow(const training_inputs& from, std::span<std::uint32_t> examples) {
    double sum = 0;
    for (const std::uint32_t each : examples) sum += (*from.targets)[each];
    const std::size_t own = nodes_.size();
    const bool enough = examples.size() >= 2 + from.targets->size() / 1500;
    node split;
    if (enough) split = split_of(from, examples, sum);
    nodes_.push_back(split);
    if (split.above == 0) {
      nodes_[own].value = sum / static_cast<double>(examples.size());
      return;
    }
    const std::span<const double> values = (*from.features)[split.feature];
    std::size_t below = 0;
    for (std::uint32_t& each : examples) {
      if (values[each] <= split.value) std::swap(each, examples[below++]);
    }
    grow(from, examples.first(below));
    nodes_[own].above = static_cast<std::uint32_t>(nodes_.size());
    grow(from, examples.subspan(below));
  }

  std::vector<node> nodes_;
};

/// Examples come in groups of equal length. Each tree goes without some groups, which shows the error on new ones.
class regression_forest {
 public:
  regression_forest(const matrix& features, const std::vector<double>& targets, std::size_t group_length,
                    std::size_t trees) {
    WARPTUNE_ASSERT(trees >= parts, "every group is left out of some tree");
    WARPTUNE_ASSERT(features.columns() == targets.size(), "each example has a target");
    for (std::size_t t = 0; t < trees; ++t) {
      std::vector<std::uint32_t> examples;
      for (std::uint32_t i = 0; i < targets.size(); ++i) {
        if (!leaves_out(t, i / group_length)) examples.push_back(i);
      }
      if (examples.empty()) examples.push_back(0);
      trees_.emplace_back(features, targets, std::move(examples), t);
    }
  }

  /// `features` has a row for each example.
  std::vector<double> predict(const matrix& features) const {
    std::vector<double> means(features.rows());
    for (const regression_tree& tree : trees_) {
      for (std::size_t i = 0; i < means.size(); ++i)
        means[i] += tree.predict(features[i]) / static_cast<double>(trees_.size());
    }
    return means;
  }

  /// The mean prediction of the trees that have not seen the `group`.
  double predict_out_of_bag(std::span<const double> features, std::size_t group) const {
    double sum = 0;
    double count = 0;
    for (std::size_t t = 0; t < trees_.size(); ++t) {
      if (!leaves_out(t, group)) continue;
      sum += trees_[t].predict(features);
      ++count;
    }
    return sum / count;
  }

 private:
  static constexpr std::size_t parts = 8;  // a tree leaves out about one group in this many

  static bool leaves_out(std::size_t tree, std::size_t group) {
    return random_bits(tree / parts, group) % parts == tree % parts;
  }

  std::vector<regression_tree> trees_;
};

}  // namespace warptune::detail
