// Finds which parameters tile which sizes, so that a rule can know a launch's padding and its last wave.
//
// Recorded grids show the tiling directly. Without them, or if no tiling explains them, the search takes the tiling
// whose waste explains the times best. Waste is the padding of partial tiles, and the idle part of the last wave. A
// wave is as many blocks as the device runs at once.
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
      if (tiles[i].in_grid) blocks *= std::ceil(exact);
      padding *= std::ceil(exact) / exact;
    }
  }

  /// The number of blocks rounded up to whole waves of `at_once`, divided by the number of blocks. 1 is no waste.
  double wave_waste(int at_once) const {
    if (at_once <= 1) return 1;
    return std::ceil(blocks / at_once) * at_once / blocks;
  }
};

class tiling_search {
 public:
  explicit tiling_search(const timings& given) : given_(&given), best_(given.sizes.front().sizes.size()) {
    const std::vector<log_row> logs = log_sizes(given.sizes);
    for (std::size_t s = 0; s < logs.size(); s += 1 + logs.size() / 120) {
      for (const std::size_t other : nearest_to(logs[s], logs, 3)) add_steps(given.sizes[s], given.sizes[other]);
    }
    time_changes_ =
        changes([](const timed_size& /*at*/, const timing& cell) { return std::log(cell.time_ms.value()); });
    for (std::size_t p = 0; p < given.configs.front().values.size() && tile_parameters_.size() < 12; ++p) {
      const auto may_be_tile = [&](const timed_config& each) {
        return each.values[p] >= 1 && each.values[p] <= 0x1p20 && each.values[p] == std::floor(each.values[p]);
      };
      if (std::ranges::all_of(given.configs, may_be_tile)) tile_parameters_.push_back(p);
    }
  }

  tiling run() && {
    if (steps_.empty()) return std::move(best_);
    const auto by_times = [this] { return time_fit(); };
    const auto by_grids = [this] { return grid_fit(); };
    const auto has_grid = [](const step& each) { return each.cells.front().first->grid > 0; };
    if (std::ranges::all_of(steps_, has_grid)) {
      start_with_grid(by_grids);
      const bool explains_grids = hill_climb(by_grids, scope::grid_and_loops) > -0.05;
      if (explains_grids) {
        hill_climb(by_times, scope::loops);
        return std::move(best_);
      }
    }
    best_.assign(best_.size(), {});
    // A grid shows in the times only through its waves, which need the device's number of SMs.
    if (given_->sms > 1) {
      start_with_grid(by_times);
      hill_climb(by_times, scope::grid_and_loops);
    } else {
      hill_climb(by_times, scope::loops);
    }
    return std::move(best_);
  }

 private:
  /// What a hill climb may change.
  enum class scope : std::uint8_t { loops, grid_and_loops };

  /// Some configs' timings at two neighbouring sizes. Waste changes sharply between those, and all else changes little.
  struct step {
    const timed_size* from;
    const timed_size* to;
    std::vector<std::pair<const timing*, const timing*>> cells = {};
  };

  /// Adds a step of up to 16 configs that have a time at both sizes, and under twice the best time at `from`.
  void add_steps(const timed_size& from, const timed_size& to) {
    step made{.from = &from, .to = &to};
    const double best = from.best_ms();
    for (const timing& each : from.timings) {
      const timing* other = to.find(each.config);
      if (other != nullptr && other->time_ms && loss_of(each.time_ms, best) < 0.7)
        made.cells.emplace_back(&each, other);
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
    return -squares / static_cast<double>(time_changes_.size());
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
    double fit = dot(waste, time_changes_) / std::sqrt(1e-9 + dot(waste, waste) * dot(time_changes_, time_changes_));
    for (const size_tiling& each : best_) fit -= 0.01 * static_cast<double>(each.parameters.size());
    return fit;
  }

  /// Tries every grid over two sizes. Such a grid fits only when both tiles are right, so a hill climb would miss it.
  void start_with_grid(const std::function<double()>& fit) {
    std::pair<double, tiling> best = {fit(), best_};
    for (std::size_t a = 0; a < best_.size(); ++a) {
      for (std::size_t b = 0; b < a; ++b) {
        for (std::size_t both = 0; both < tile_parameters_.size() * tile_parameters_.size(); ++both) {
          best_.assign(best_.size(), {});
          best_[a] = {.in_grid = true, .parameters = {tile_parameters_[both / tile_parameters_.size()]}};
          best_[b] = {.in_grid = true, .parameters = {tile_parameters_[both % tile_parameters_.size()]}};
          if (const double now = fit(); now > best.first) best = {now, best_};
        }
      }
    }
    best_ = std::move(best.second);
  }

  /// Adds each way to tile a size with at most two parameters.
  void add_choices(std::vector<size_tiling>& choices, bool in_grid) const {
    choices.push_back({.in_grid = in_grid});
    for (auto a = tile_parameters_.begin(); a != tile_parameters_.end(); ++a) {
      choices.push_back({.in_grid = in_grid, .parameters = {*a}});
      for (auto b = tile_parameters_.begin(); b != a; ++b)
        choices.push_back({.in_grid = in_grid, .parameters = {*b, *a}});
    }
  }

  /// Makes the change to one size that improves the fit most, for as long as one does. Returns the fit at the end.
  double hill_climb(const std::function<double()>& fit, scope changed) {
    std::vector<size_tiling> choices;
    if (changed == scope::grid_and_loops) add_choices(choices, /*in_grid=*/true);
    add_choices(choices, /*in_grid=*/false);
    double reached = fit();
    while (true) {
      tiling next;
      for (size_tiling& own : best_) {
        if (own.in_grid && changed == scope::loops) continue;
        const size_tiling before = own;
        for (const size_tiling& choice : choices) {
          own = choice;
          const double now = fit();
          if (now > reached + 1e-3) {
            reached = now;
            next = best_;
          }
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
  std::vector<double> time_changes_;
  std::vector<std::size_t> tile_parameters_;  // the parameters whose values could be a tile's
};

}  // namespace warptune::detail
