// A steady-state genetic algorithm: the fastest configs so far breed, with uniform crossover and mutation.
#pragma once

#include <warptune/detail/search/explorer.hpp>

namespace warptune::detail {

class genetic_search : public explorer {
 public:
  using explorer::explorer;

 private:
  static constexpr std::size_t population = 12;

  /// Tournament selection: the faster of two random members of the population.
  point parent() {
    const std::size_t members = std::min(population, ranked().size());
    const std::size_t first = random().below(members);
    const std::size_t second = random().below(members);
    return ranked()[std::min(first, second)].second;
  }

  std::optional<point> propose() override {
    if (tries() < population || ranked().size() < 2) return std::nullopt;
    for (int attempt = 0; attempt < 200; ++attempt) {
      point child = parent();
      const point other = parent();
      for (std::size_t d = 0; d < space().dimensions(); ++d) {
        if (random().below(2) == 0) child = space().moved(child, d, space().position(other, d));
      }
      while (random().below(2) == 0) child = mutated(child);
      if (!tried(child) && space().contains(child)) return child;
    }
    return std::nullopt;
  }
};

}  // namespace warptune::detail
