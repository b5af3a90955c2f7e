// The seed of a run of the mutation benchmark. It moves the planted faults and the tuned sizes.
#pragma once

#include <cstdlib>
#include <random>

/// A number from `low` to `high`, fixed by $MUTATION_SEED and by `salt`.
inline int seeded(unsigned salt, int low, int high) {
  const char* given = std::getenv("MUTATION_SEED");
  std::seed_seq seeds{given != nullptr ? static_cast<unsigned>(std::atoi(given)) : 1U, salt};
  return low + static_cast<int>(std::mt19937(seeds)() % static_cast<unsigned>(high - low + 1));
}
