// Draws synthetic sizes that lie between known ones, and are aligned as those are.
#pragma once

#include <bit>

#include <warptune/detail/rule/timings.hpp>
#include <warptune/detail/support/random.hpp>

namespace warptune::detail {

class size_sampler {
 public:
  size_sampler(std::vector<size_row> known, std::uint64_t seed)
      : known_(std::move(known)), neighbours_(known_.size()), random_(seed) {
    for (const size_row& each : known_) logs_.push_back(log_sizes(each));
  }

  /// Draws sizes on the way from one known row to one of its neighbours. With an `overshoot` above 0, they may lie that
  /// far beyond both, as a share of the way. Three draws in ten instead take each size from one of the two rows, as in
  /// a grid of sizes.
  size_row near(std::size_t from, double overshoot) {
    if (neighbours_[from].empty()) neighbours_[from] = nearest_to(logs_[from], logs_, 12);
    const std::size_t to = neighbours_[from][random_.below(neighbours_[from].size())];
    const bool is_crossover = random_.unit() < 0.3;
    size_row made = known_[from];
    for (std::size_t i = 0; i < made.size(); ++i) {
      if (is_crossover) {
        if (random_.below(2) == 1) made[i] = known_[to][i];
      } else {
        const double way = (1 + 2 * overshoot) * random_.unit() - overshoot;
        made[i] = interpolated(from, to, i, way);
      }
    }
    return made;
  }

 private:
  /// Size `i` at a share of the `way` from one row to another, on a logarithmic scale. It is a multiple of every power
  /// of two that divides both ends. It also keeps the first row's alignment, up to 128 and up to a quarter of itself.
  std::int64_t interpolated(std::size_t from, std::size_t to, std::size_t i, double way) const {
    const std::int64_t start = known_[from][i];
    const std::int64_t end = known_[to][i];
    if (way == 1) return end;
    if (start == end || start == 0 || end == 0) return start;
    const double value = std::exp2(std::min(62.0, logs_[from][i] + way * (logs_[to][i] - logs_[from][i])));
    const int shared_zeros = std::countr_zero(static_cast<std::uint64_t>(start | end));
    const int own_zeros = std::countr_zero(static_cast<std::uint64_t>(start));
    const int kept_zeros = std::min({own_zeros, 7, static_cast<int>(std::log2(value)) - 2});
    const std::int64_t step = std::int64_t{1} << std::max(shared_zeros, kept_zeros);
    return step * std::max<std::int64_t>(1, std::llround(value / static_cast<double>(step)));
  }

  std::vector<size_row> known_;
  std::vector<log_row> logs_;
  std::vector<std::vector<std::size_t>> neighbours_;
  random_source random_;
};

}  // namespace warptune::detail
