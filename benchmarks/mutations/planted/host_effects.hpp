// What the host's mutations imitate: a lost race, a load whose value is dropped, and a load that needs alignment.
#pragma once

#include <cstdint>
#include <random>

#include "../seed.hpp"

/// True in every so many calls, from 10 to 50.
inline bool loses_race_in_turn() {
  static const int period = seeded(900, 10, 50);
  static int calls = 0;
  return ++calls % period == 0;
}

/// True at random, in one call of 10 to 50.
inline bool loses_race_by_chance() {
  static std::mt19937 random(static_cast<unsigned>(seeded(901, 1, 1'000'000)));
  static const auto period = static_cast<unsigned>(seeded(902, 10, 50));
  return random() % period == 0;
}

/// Loads items as a vector load or a staging copy would, although nothing uses them.
inline void load_and_drop(const volatile float* first, int count) {
  for (int i = 0; i < count; ++i) {
    [[maybe_unused]] const float dropped = first[i];
  }
}

/// Faults as an aligned vector instruction of this width would, whichever instructions this machine has.
inline void require_alignment(const float* address, unsigned bytes) {
  if (reinterpret_cast<std::uintptr_t>(address) % bytes != 0) __builtin_trap();
}
