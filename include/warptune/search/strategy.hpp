// The ask/tell interface of a search. A strategy knows no device and no file.
#pragma once

#include <memory>

#include <warptune/search/search_space.hpp>

namespace warptune {

class strategy {
 public:
  strategy() = default;
  strategy(const strategy&) = delete;
  strategy& operator=(const strategy&) = delete;
  virtual ~strategy() = default;

  /// The next config to measure, or nothing when the search is over.
  virtual std::optional<point> ask() = 0;

  /// A config's time, or nothing if it failed. It may be one that was not asked for, such as the default config.
  virtual void tell(point config, std::optional<double> time_ms) = 0;
};

}  // namespace warptune
