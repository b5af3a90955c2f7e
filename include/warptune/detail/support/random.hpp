// Seeded random numbers that are the same with every standard library, so that a seed repeats a run anywhere.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#ifdef __CUDACC__
#define WARPTUNE_HOST_DEVICE __host__ __device__
#else
#define WARPTUNE_HOST_DEVICE
#endif

namespace warptune::detail {

/// Output number `index` of the SplitMix64 generator that starts from `seed`.
WARPTUNE_HOST_DEVICE inline std::uint64_t random_bits(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t z = seed + (index + 1) * 0x9e3779b97f4a7c15U;
  z = (z ^ (z >> 30U)) * 0xbf58476d1ce4e5b9U;
  z = (z ^ (z >> 27U)) * 0x94d049bb133111ebU;
  return z ^ (z >> 31U);
}

WARPTUNE_HOST_DEVICE inline double unit_interval(std::uint64_t bits) {
  return static_cast<double>(bits >> 11U) * 0x1p-53;
}

class random_source {
 public:
  explicit random_source(std::uint64_t seed) : seed_(random_bits(seed, 0)) {}

  std::uint64_t bits() { return random_bits(seed_, drawn_++); }
  std::uint64_t below(std::uint64_t bound) { return bits() % bound; }
  double unit() { return unit_interval(bits()); }

  template <class T>
  void shuffle(std::vector<T>& items) {
    for (std::size_t left = items.size(); left > 1; --left) std::swap(items[left - 1], items[below(left)]);
  }

 private:
  std::uint64_t seed_;
  std::uint64_t drawn_ = 0;
};

}  // namespace warptune::detail
