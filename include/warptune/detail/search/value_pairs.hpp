// Features from the products and ratios of two parameters.
//
// Times follow such things as threads in a block, a tile's area, or items for each thread, and no one parameter shows
// those.
#pragma once

#include <warptune/detail/search/covariance.hpp>
#include <warptune/detail/search/sweep.hpp>

namespace warptune::detail {

class value_pairs {
 public:
  value_pairs(const search_space& space, std::uint64_t seed) : space_(&space), logs_(space.dimensions()) {
    const std::vector<std::size_t> paired = counting_dimensions();
    for (std::size_t i = 0; i < paired.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        for (const float sign : {1.0F, -1.0F})
          pairs_.push_back({.first = paired[i], .second = paired[j], .sign = sign});
      }
    }
    if (pairs_.empty()) return;
    shuffled_points order(space, seed);
    std::optional<point> next = order.next();
    for (int i = 0; i < 300 && next; ++i, next = order.next(1'000'000)) {
      const feature_row logs = logs_of(*next);
      for (pair& each : pairs_) {
        each.low = std::min(each.low, each.of(logs));
        each.high = std::max(each.high, each.of(logs));
      }
    }
    std::erase_if(pairs_, [](const pair& each) { return !(each.low + 1e-3F < each.high); });
  }

  std::size_t size() const { return pairs_.size(); }

  void append_to(feature_row& encoded, point config) const {
    const feature_row logs = logs_of(config);
    for (const pair& each : pairs_) encoded.push_back((each.of(logs) - each.low) / (each.high - each.low));
  }

 private:
  static constexpr std::size_t most_paired = 8;  // the features grow with its square

  struct pair {
    std::size_t first;
    std::size_t second;
    float sign;  // 1 for the product, and -1 for the ratio
    float low = HUGE_VALF;
    float high = -HUGE_VALF;

    float of(const feature_row& logs) const { return logs[first] + sign * logs[second]; }
  };

  /// The dimensions with three or more values, all positive. The rest are more likely switches than amounts.
  std::vector<std::size_t> counting_dimensions() {
    std::vector<std::size_t> all;
    for (std::size_t d = 0; d < space_->dimensions(); ++d) {
      bool counts = space_->count(d) > 2;
      for (std::size_t i = 0; i < space_->count(d); ++i) {
        const std::int64_t value = space_->value(space_->moved(0, d, i), d);
        counts = counts && value > 0;
        logs_[d].push_back(std::log2(static_cast<float>(std::max<std::int64_t>(value, 1))));
      }
      if (counts) all.push_back(d);
    }
    std::ranges::stable_sort(all, std::greater{}, [&](std::size_t d) { return space_->count(d); });
    all.resize(std::min(all.size(), most_paired));
    std::ranges::sort(all);
    return all;
  }

  feature_row logs_of(point config) const {
    feature_row logs(logs_.size());
    for (std::size_t d = 0; d < logs.size(); ++d) logs[d] = logs_[d][space_->position(config, d)];
    return logs;
  }

  const search_space* space_;
  std::vector<feature_row> logs_;  // of each dimension's values
  std::vector<pair> pairs_;
};

}  // namespace warptune::detail
