// Visits every config once in a seeded random order. Run to its end it is exhaustive search; cut short, random search.
#pragma once

#include <bit>

#include <warptune/search/strategy.hpp>

namespace warptune::detail {

/// Draws the configs of a space without repeats and without a list, through a Feistel permutation of its slots.
/// Its branches take turns, so that a small one is not lost among the configs of a large one.
class shuffled_points {
 public:
  shuffled_points(const search_space& space, std::uint64_t seed)
      : space_(&space),
        seed_(random_bits(seed, 0)),
        slots_(space.slots()),
        half_bits_(std::max(3U, (static_cast<unsigned>(std::bit_width(slots_)) + 1) / 2)) {
    for (const search_space& each : space.branches()) branches_.emplace_back(each, seed);
  }

  /// Nothing once all are drawn, or after `patience` empty slots in a row.
  std::optional<point> next(std::uint64_t patience = 1'000'000'000) {
    for (std::size_t tries = 0; tries < branches_.size(); ++tries) {
      shuffled_points& branch = branches_[turn_++ % branches_.size()];
      if (const auto found = branch.next(patience)) return found;
    }
    if (!branches_.empty()) return std::nullopt;
    for (; drawn_ < slots_ && patience > 0; --patience) {
      std::uint64_t slot = permuted(drawn_++);
      while (slot >= slots_) slot = permuted(slot);
      if (const auto found = space_->at(slot)) return found;
    }
    return std::nullopt;
  }

 private:
  std::uint64_t permuted(std::uint64_t slot) const {
    const std::uint64_t mask = (std::uint64_t{1} << half_bits_) - 1;
    std::uint64_t left = slot >> half_bits_;
    std::uint64_t right = slot & mask;
    for (std::uint64_t round = 0; round < 6; ++round) {
      const std::uint64_t mixed = left ^ (random_bits(seed_ + round, right) & mask);
      left = right;
      right = mixed;
    }
    return left << half_bits_ | right;
  }

  const search_space* space_;
  std::uint64_t seed_;
  std::uint64_t slots_;
  unsigned half_bits_;
  std::uint64_t drawn_ = 0;
  std::vector<shuffled_points> branches_;
  std::size_t turn_ = 0;
};

class sweep : public strategy {
 public:
  sweep(const search_space& space, std::uint64_t seed) : order_(space, seed) {}

  std::optional<point> ask() override { return order_.next(); }
  void tell(point /*config*/, std::optional<double> /*time_ms*/) override {}

 private:
  shuffled_points order_;
};

}  // namespace warptune::detail
