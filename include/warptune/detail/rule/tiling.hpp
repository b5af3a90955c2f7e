// Finds which parameters tile which sizes, so that a rule can know a launch's padding and its last wave.
//
// Recorded grids show it directly. Where there are none, it is the tiling whose waste explains the times best.
#pragma once

#include <functional>

#include <warptune/detail/rule/timings.hpp>
#include <warptune/detail/support/random.hpp>

namespace warptune::detail {

/// How a kernel goes through one size: across its grid or in a loop, in tiles that are a product of parameters.
struct size_tiling {
  bool in_grid = false;
  std::vector<std::size_t> parameters = {};

  double tile(const timed_config& config) const {
    double product = 1;
    for (const std::size_t each : parameters) product *= config.values[each];
    return product;
  }
};

using tiling = std::vector<size_tiling>;

struct tiled_launch {
  double blocks = 1;
  double padding = 1;  // the work in whole tiles, over the work that was asked for

  tiled_launch(const tiling& tiles, const size_row& sizes, const timed_config& config) {
    for (std::size_t i = 0; i < tiles.size(); ++i) {
      const double exact = static_cast<double>(std::max<std::int64_t>(sizes[i], 1)) / tiles[i].tile(config);
      blocks *= tiles[i].in_grid ? std::ceil(exact) : 1;
      padding *= std::ceil(exact) / exact;
    }
  }

  /// Whole waves of `at_once` blocks, over the blocks that there are.
  double wave_waste(int at_once) const { return at_once > 1 ? std::ceil(blocks / at_once) * at_once / blocks : 1; }
};

class tiling_search {
 public:
  explicit tiling_search(const timings& given) : given_(&given), best_(given.sizes.front().sizes.size()) {
    const std::vector<log_row> logs = log_sizes(given.sizes);
    for (std::size_t s = 0; s < logs.size(); s += 1 + logs.size() / 120) {
      for (const std::size_t other : nearest_to(logs[s], logs, 3)) add_steps(given.sizes[s], given.sizes[other]);
    }
    times_ = changes([](const timed_size& /*at*/, const timing& cell) { return std::log(cell.time_ms); });
    for (std::size_t p = 0; p < given.configs.front().values.size() && counts_.size() < 12; ++p) {
      const auto counts = [&](const timed_config& each) {
        return each.values[p] >= 1 && each.values[p] <= 0x1p20 && each.values[p] == std::floor(each.values[p]);
      };
      if (std::ranges::all_of(given.configs, counts)) counts_.push_back(p);
    }
  }

  tiling run() && {
    if (steps_.empty()) return std::move(best_);
    const auto by_times = [this] { return time_fit(); };
    const bool grids = std::ranges::all_of(steps_, [](const step& each) { return each.cells.front().first->grid > 0; });
    const auto by_grids = [this] { return grid_fit(); };
    if (grids) start_with_grid(by_grids);
    if (grids && climb(by_grids, {true, false}) > -0.05) {
      climb(by_times, {false});
      return std::move(best_);
    }
    best_.assign(best_.size(), {});
    if (given_->sms > 1) start_with_grid(by_times);
    given_->sms > 1 ? climb(by_times, {true, false}) : climb(by_times, {false});
    return std::move(best_);
  }

 private:
  /// Some configs' timings at two neighbouring sizes. Waste changes sharply between those, and all else changes little.
  struct step {
    const timed_size* from;
    const timed_size* to;
    std::vector<std::pair<const timing*, const timing*>> cells = {};
  };

  void add_steps(const timed_size& from, const timed_size& to) {
    step made{&from, &to};
    const double best = from.best_ms();
    for (const timing& each : from.timings) {
      const timing* other = to.find(each.config);
      if (other != nullptr && other->time_ms > 0 && loss_of(each, best) < 0.7) made.cells.emplace_back(&each, other);
    }
    random_source(steps_.size()).shuffle(made.cells);
    made.cells.resize(std::min<std::size_t>(made.cells.size(), 16));
    if (&from != &to && made.cells.size() > 1) steps_.push_back(std::move(made));
  }

  tiled_launch launch_of(const timed_size& at, const timing& cell) const {
    return {best_, at.sizes, given_->configs[cell.config]};
  }

  /// How a value of each config changes in each step, less the change that all configs share.
  template <class Value>
  std::vector<double> changes(Value value) const {
    std::vector<double> all;
    for (const step& each : steps_) {
      double sum = 0;
      for (const auto& [before, after] : each.cells)
        sum += all.emplace_back(value(*each.to, *after) - value(*each.from, *before));
      for (double& own : std::span(all).last(each.cells.size())) own -= sum / static_cast<double>(each.cells.size());
    }
    return all;
  }

  /// Minus the mean square of the grids' logarithmic errors.
  double grid_fit() const {
    double squares = 0;
    for (const step& each : steps_) {
      for (const auto& [cell, other] : each.cells) {
        const double error =
            std::log(launch_of(*each.from, *cell).blocks / std::max(1.0, static_cast<double>(cell->grid)));
        squares += error * error;
      }
    }
    return -squares / static_cast<double>(times_.size());
  }

  /// The correlation of the waste with the times. A simpler tiling wins a close race.
  double time_fit() const {
    const std::vector<double> waste = changes([this](const timed_size& at, const timing& cell) {
      const tiled_launch launch = launch_of(at, cell);
      return std::log(launch.padding * launch.wave_waste(given_->sms));
    });
    const auto dot = [](const auto& a, const auto& b) {
      return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
    };
    double fit = dot(waste, times_) / std::sqrt(1e-9 + dot(waste, waste) * dot(times_, times_));
    for (const size_tiling& each : best_) fit -= 0.01 * static_cast<double>(each.parameters.size());
    return fit;
  }

  /// A grid over two sizes shows only when both tiles are right.
  void start_with_grid(const std::function<double()>& fit) {
    std::pair<double, tiling> best = {fit(), best_};
    for (std::size_t a = 0; a < best_.size(); ++a) {
      for (std::size_t b = 0; b < a; ++b) {
        for (std::size_t both = 0; both < counts_.size() * counts_.size(); ++both) {
          best_.assign(best_.size(), {});
          best_[a] = {true, {counts_[both / counts_.size()]}};
          best_[b] = {true, {counts_[both % counts_.size()]}};
          if (const double now = fit(); now > best.first) best = {now, best_};
        }
      }
    }
    best_ = std::move(best.second);
  }

  /// Makes the change to one size that improves the fit most, for as long as one does. Without `true` among the
  /// choices of `in_grid`, the grid stays as it is.
  double climb(const std::function<double()>& fit, std::initializer_list<bool> in_grid) {
    std::vector<size_tiling> choices;
    for (const bool where : in_grid) {
      choices.push_back({where, {}});
      for (auto a = counts_.begin(); a != counts_.end(); ++a) {
        choices.push_back({where, {*a}});
        for (auto b = counts_.begin(); b != a; ++b) choices.push_back({where, {*b, *a}});
      }
    }
    for (double reached = fit();;) {
      tiling next;
      for (size_tiling& own : best_) {
        const size_tiling before = own;
        for (std::size_t i = 0; i < choices.size() && (*in_grid.begin() || !before.in_grid); ++i) {
          own = choices[i];
          if (const double now = fit(); now > reached + 1e-3) std::tie(reached, next) = std::pair(now, best_);
        }
        own = before;
      }
      if (next.empty()) return reached;
      best_ = std::move(next);
    }
  }

  const timings* given_;
  tiling best_;
  std::vector<step> steps_;
  std::vector<double> times_;
  std::vector<std::size_t> counts_;  // the parameters whose values could be a tile's
};

}  // namespace warptune::detail
