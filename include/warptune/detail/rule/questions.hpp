// The tests that a rule may ask of the sizes, each with the round limits that it may use.
#pragma once

#include <set>

#include <warptune/detail/rule/tiling.hpp>
#include <warptune/detail/support/format.hpp>

namespace warptune::detail {

/// One quantity, and for each example the first of the `limits` that it is within.
struct question {
  size_test test;
  std::vector<double> limits = {};
  std::vector<std::uint8_t> bins = {};
};

class question_list {
 public:
  /// Simpler questions come first, so that they win ties.
  question_list(const std::vector<size_row>& examples, const tiling& tiles, const std::vector<timed_config>& configs,
                int sms)
      : examples_(&examples), sms_(sms) {
    std::vector<size_term> varied;
    for (std::size_t i = 0; i < tiles.size(); ++i) {
      if (std::ranges::any_of(examples, [&](const size_row& each) { return each[i] != examples.front()[i]; }))
        varied.push_back({i});
    }
    add_products(varied);
    std::set<std::vector<size_term>> grids;
    for (const timed_config& config : configs) {
      std::vector<size_term> blocks;
      for (std::size_t i = 0; i < tiles.size(); ++i) {
        if (tiles[i].in_grid) blocks.push_back({i, static_cast<std::int64_t>(tiles[i].tile(config))});
      }
      if (blocks.size() > 1) grids.insert(std::move(blocks));
    }
    for (const std::vector<size_term>& each : grids) add({each}, true);
    for (const size_term& each : varied) {
      for (std::int64_t divisor = 2; divisor <= 128; divisor *= 2) add_divisor({{each}, {}, 0, divisor});
    }
  }

  const std::vector<question>& all() const { return all_; }

 private:
  static constexpr std::size_t quantiles = 96;

  void add_products(const std::vector<size_term>& sizes) {
    for (const size_term& a : sizes) add({{a}});
    for (auto a = sizes.begin(); a != sizes.end(); ++a) {
      for (auto b = a + 1; b != sizes.end(); ++b) {
        add({{*a, *b}});
        add({{*a}, {*b}});
      }
    }
    if (sizes.size() > 2) add({sizes});
    for (std::size_t last = 0; sizes.size() > 2 && last < sizes.size(); ++last) {
      std::vector<size_term> others = sizes;
      std::erase(others, sizes[last]);
      add({others, {sizes[last]}});
      if (others.size() > 2) add({others});
    }
  }

  /// A size changes its character at powers of two, and a grid at whole waves.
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
    question& made = all_.emplace_back(question{std::move(test), {limits.begin(), limits.end()}});
    for (const double each : values)
      made.bins.push_back(static_cast<std::uint8_t>(std::ranges::lower_bound(made.limits, each) - made.limits.begin()));
  }

  void add_divisor(size_test test) {
    question& made = all_.emplace_back(question{std::move(test), {0}});
    for (const size_row& each : *examples_) made.bins.push_back(made.test.holds(each) ? 0 : 1);
    if (std::ranges::count(made.bins, made.bins.front()) == std::ssize(made.bins)) all_.pop_back();
  }

  const std::vector<size_row>* examples_;
  int sms_;
  std::vector<question> all_;
};

}  // namespace warptune::detail
