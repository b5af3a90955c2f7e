// The ask/tell interface of a search. A strategy knows no device and no file.
#pragma once

#include <memory>
#include <string>

#include <warptune/search/search_space.hpp>

namespace warptune {

/// A config's time, or nothing if it failed.
struct observation {
  point config = 0;
  std::optional<double> time_ms;
};

/// What a strategy may know before its first measurement. The space outlives the strategy.
struct search_context {
  const search_space* space = nullptr;
  std::uint64_t seed = 1;

  /// Results of the same kernel elsewhere: one list for each other device, size or version of the code.
  std::vector<std::vector<observation>> priors = {};

  /// Facts about a config that cost no measurement, such as its occupancy; NaN where one is not known. May be empty.
  std::function<std::vector<double>(point)> features = {};
};

class strategy {
 public:
  strategy() = default;
  strategy(const strategy&) = delete;
  strategy& operator=(const strategy&) = delete;
  virtual ~strategy() = default;

  /// The next config to measure, or nothing when the search is over. It may be called several times before the
  /// answers come, so that compiles can run ahead. Asking for a config twice costs nothing.
  virtual std::optional<point> ask() = 0;

  /// A config's time, or nothing if it failed. It may be one that was not asked for, such as the default config.
  virtual void tell(point config, std::optional<double> time_ms) = 0;
};

/// A strategy of your own, for `warptune::run` or `tune_options`.
struct named_strategy {
  std::string name;
  std::function<std::unique_ptr<strategy>(const search_context&)> make;
};

}  // namespace warptune
