// The features of the sizes that a rule may split on, each with the round limits that it may use.
//
// They are sizes, their products and ratios, the blocks of a grid, and whether a power of two divides a size.
#pragma once

#include <set>

#include <warptune/detail/rule/tiling.hpp>
#include <warptune/detail/support/format.hpp>

namespace warptune::detail {

/// One feature, binned: `bins` has for each example the place of the first of the `limits` that it is within.
struct split_feature {
  size_test test;
  std::vector<double> limits = {};
  std::vector<std::uint8_t> bins = {};
};

class split_features {
 public:
  /// Simpler features come first, so that they win ties.
  split_features(const std::vector<size_row>& examples, const tiling& tiles, const std::vector<timed_config>& configs,
                 int sms)
      : examples_(&examples), sms_(sms) {
    std::vector<size_term> varied;
    for (std::size_t i = 0; i < tiles.size(); ++i) {
      if (std::ranges::any_of(examples, [&](const size_row& each) { return each[i] != examples.front()[i]; }))
        varied.push_back({.size = i});
    }
    add_products(varied);
    std::set<std::vector<size_term>> grids;
    for (const timed_config& config : configs) {
      std::vector<size_term> blocks;
      for (std::size_t i = 0; i < tiles.size(); ++i) {
        if (tiles[i].in_grid) blocks.push_back({.size = i, .tile = static_cast<std::int64_t>(tiles[i].tile(config))});
      }
      if (blocks.size() > 1) grids.insert(std::move(blocks));
    }
    for (const std::vector<size_term>& each : grids) add({.left = each}, /*is_grid=*/true);
    for (const size_term& each : varied) {
      for (std::int64_t divisor = 2; divisor <= 128; divisor *= 2) add_divisor({.left = {each}, .divisor = divisor});
    }
  }

  const std::vector<split_feature>& all() const { return all_; }

 private:
  static constexpr std::size_t quantiles = 96;

  void add_products(const std::vector<size_term>& sizes) {
    for (const size_term& a : sizes) add({.left = {a}});
    for (auto a = sizes.begin(); a != sizes.end(); ++a) {
      for (auto b = a + 1; b != sizes.end(); ++b) {
        add({.left = {*a, *b}});
        add({.left = {*a}, .right = {*b}});
      }
    }
    if (sizes.size() <= 2) return;
    add({.left = sizes});
    for (std::size_t last = 0; last < sizes.size(); ++last) {
      std::vector<size_term> others = sizes;
      std::erase(others, sizes[last]);
      add({.left = others, .right = {sizes[last]}});
      if (others.size() > 2) add({.left = others});
    }
  }

  /// Adds a feature with its limits, which are the examples' quantiles, rounded to two significant digits. A single
  /// size also gets powers of two and their triples, and a grid gets multiples of the number of SMs, since times tend
  /// to change there.
  void add(size_test test, bool is_grid = false) {
    std::vector<double> values;
    for (const size_row& each : *examples_)
      values.push_back(product_of(test.left, each) / std::max(1.0, product_of(test.right, each)));
    std::vector<double> sorted = values;
    std::ranges::sort(sorted);
    std::set<double> limits;
    for (std::size_t i = 0; i < quantiles; ++i)
      limits.insert(to_number<double>(fmt::format("{:.2g}", sorted[i * sorted.size() / quantiles])).value_or(0));
    for (int i = 0; test.right.empty() && i < 24; ++i) {
      if (is_grid) limits.insert((i + 1) * sms_);
      if (test.left.size() == 1) limits.insert({std::exp2(i), 3 * std::exp2(i)});
    }
    WARPTUNE_ASSERT(limits.size() <= UINT8_MAX, "a feature's bins fit a byte");
    split_feature& made =
        all_.emplace_back(split_feature{.test = std::move(test), .limits = {limits.begin(), limits.end()}});
    for (const double each : values)
      made.bins.push_back(static_cast<std::uint8_t>(std::ranges::lower_bound(made.limits, each) - made.limits.begin()));
  }

  /// Adds a test of divisibility, unless all examples give it the same answer.
  void add_divisor(size_test test) {
    split_feature& made = all_.emplace_back(split_feature{.test = std::move(test), .limits = {0}});
    for (const size_row& each : *examples_) made.bins.push_back(static_cast<std::uint8_t>(!made.test.holds(each)));
    if (std::ranges::count(made.bins, made.bins.front()) == std::ssize(made.bins)) all_.pop_back();
  }

  const std::vector<size_row>* examples_;
  int sms_;
  std::vector<split_feature> all_;
};

}  // namespace warptune::detail
