// A strategy that can weigh a config's expected gain against what it costs to try.
#pragma once

#include <warptune/search/strategy.hpp>

namespace warptune::detail {

/// A config's cost, in any unit in which none costs under 1. Infinity rules it out. `slowdown` is its expected time
/// over the best time so far, and at least 1.
using cost_function = std::function<double(point config, double slowdown)>;

class cost_aware_strategy {
 public:
  /// Whether it has enough results to score configs. Until then, only `ask` gives any.
  virtual bool can_score() const = 0;

  virtual bool has_priors() const = 0;

  /// The untried config with the most expected gain for its cost. It stays untried until it is marked as pending.
  virtual std::optional<point> best_per_cost(const cost_function& cost_of) = 0;

  /// Each config's expected gain for its cost. Only results count here, so pending configs may be scored too.
  virtual std::vector<double> scores_per_cost(const std::vector<point>& configs, const cost_function& cost_of) = 0;

  /// Notes that the config's result will come.
  virtual void mark_pending(point config) = 0;

  /// Notes that a pending config's result will not come after all. The config counts as untried again.
  virtual void unmark_pending(point config) = 0;

  /// Makes sure that `best_per_cost` scores the config, even where it scores only a sample of the space.
  virtual void keep_in_sample(point config) = 0;

 protected:
  ~cost_aware_strategy() = default;
};

}  // namespace warptune::detail
