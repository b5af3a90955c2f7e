// Makes up sizes that lie between known ones, and are aligned as those are.
#pragma once

#include <bit>

#include <warptune/detail/rule/timings.hpp>
#include <warptune/detail/support/random.hpp>

namespace warptune::detail {

class sizes_between {
 public:
  sizes_between(std::vector<size_row> known, std::uint64_t seed)
      : known_(std::move(known)), neighbours_(known_.size()), random_(seed) {
    for (const size_row& each : known_) logs_.push_back(log_sizes(each));
  }

  /// Sizes on the way from one known row to a neighbour. Some take single values from either, as in a grid of sizes.
  /// With a `reach` above 0, they may lie that far beyond both, as a share of the way.
  size_row near(std::size_t from, double reach) {
    if (neighbours_[from].empty()) neighbours_[from] = nearest_to(logs_[from], logs_, 12);
    const std::size_t to = neighbours_[from][random_.below(neighbours_[from].size())];
    const bool crosses = random_.unit() < 0.3;
    size_row made = known_[from];
    for (std::size_t i = 0; i < made.size(); ++i) {
      const double way = crosses ? static_cast<double>(random_.below(2)) : (1 + 2 * reach) * random_.unit() - reach;
      if (way == 1) made[i] = known_[to][i];
      if (crosses || made[i] == known_[to][i] || made[i] == 0 || known_[to][i] == 0) continue;
      const double value = std::exp2(std::min(62.0, logs_[from][i] + way * (logs_[to][i] - logs_[from][i])));
      const int zeros = std::countr_zero(static_cast<std::uint64_t>(known_[from][i] | known_[to][i]));
      const int own = std::countr_zero(static_cast<std::uint64_t>(made[i]));
      const std::int64_t step = std::int64_t{1}
                                << std::max(zeros, std::min({own, 7, static_cast<int>(std::log2(value)) - 2}));
      made[i] = step * std::max<std::int64_t>(1, std::llround(value / static_cast<double>(step)));
    }
    return made;
  }

 private:
  std::vector<size_row> known_;
  std::vector<log_row> logs_;
  std::vector<std::vector<std::size_t>> neighbours_;
  random_source random_;
};

}  // namespace warptune::detail
