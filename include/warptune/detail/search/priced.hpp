// A strategy that can weigh what a config promises against what it costs to try.
#pragma once

#include <warptune/search/strategy.hpp>

namespace warptune::detail {

/// A config's cost, in any unit in which none costs under 1. Infinity rules it out. `slowness` is its expected time
/// over the best time so far, and at least 1.
using price_list = std::function<double(point config, double slowness)>;

class priced_strategy {
 public:
  /// Whether it knows enough to compare configs. Until then, only `ask` gives any.
  virtual bool informed() const = 0;

  virtual bool has_priors() const = 0;

  /// The untried config with the best expected gain for its price. Looking does not count as trying it.
  virtual std::optional<point> best_buy(const price_list& price) = 0;

  /// The expected gain of each config for its price, by the results alone. They may be configs that are expected.
  virtual std::vector<double> appraise(const std::vector<point>& configs, const price_list& price) = 0;

  /// Takes note that the config's result will come.
  virtual void expect(point config) = 0;

  /// Takes note that an expected result will not come after all. The config counts as untried again.
  virtual void forget(point config) = 0;

  /// Makes sure that `best_buy` looks at the config, even where it only samples the space.
  virtual void consider(point config) = 0;

 protected:
  ~priced_strategy() = default;
};

}  // namespace warptune::detail
