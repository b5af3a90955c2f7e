// Blocks, and lists of the free ones by size: two-level segregated fit, with 32 bins for each doubling.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cassert>
#include <cstddef>
#include <cstdint>

namespace warptune::memory::detail {

inline constexpr std::size_t granule = 256;
inline constexpr std::size_t most_bytes = std::size_t{1} << 46U;

constexpr std::size_t round_up(std::size_t value, std::size_t power_of_two) {
  return (value + power_of_two - 1) & ~(power_of_two - 1);
}

/// An index into a heap's array of blocks. Block 0 is never free, and takes the writes meant for no block.
using block_id = std::uint32_t;

/// The pool's number for a stream. Timeline 0 is the host's, whose free blocks no queued work can touch.
using timeline_id = std::uint16_t;

/// Whose queued work may still touch a free block: a timeline, and one of its generations.
using owner_id = std::uint16_t;
inline constexpr std::size_t generations = 4;
inline constexpr owner_id settled = 0;
constexpr timeline_id timeline_of(owner_id owner) { return static_cast<timeline_id>(owner / generations); }

/// The timelines whose free blocks a search may use: one, the host's, and those for which `others` is not 0.
struct timeline_set {
  timeline_id own = 0;
  const std::uint8_t* others = nullptr;

  bool has(std::size_t timeline) const {
    return timeline == own || timeline == 0 || (others != nullptr && others[timeline] != 0);
  }
};

struct block {
  static constexpr std::uint16_t taken = 0xffff;
  static constexpr std::uint16_t at_end = 0xfffe;  // free, last in the range, and in no bin

  std::uintptr_t address = 0;
  std::size_t bytes = 0;
  block_id before = 0;  // the neighbours in memory
  block_id after = 0;
  block_id previous = 0;  // the neighbours in the bin
  block_id next = 0;
  std::uint32_t segment = 0;
  owner_id owner = settled;
  std::uint16_t bin = taken;

  bool is_free() const { return bin != taken; }
  std::uintptr_t end() const { return address + bytes; }
};

class bins {
 public:
  bool empty() const { return rows_ == 0; }

  void insert(block* blocks, block_id id) {
    block& added = blocks[id];
    assert(id != 0 && !added.is_free() && added.bytes % granule == 0);
    const unsigned bin = bin_of(added.bytes);
    added.bin = static_cast<std::uint16_t>(bin);
    added.previous = 0;
    added.next = heads_[bin];
    blocks[added.next].previous = id;
    heads_[bin] = id;
    columns_[bin / 32] |= 1U << (bin % 32);
    rows_ |= std::uint64_t{1} << (bin / 32);
  }

  void remove(block* blocks, block_id id) {
    const block& gone = blocks[id];
    const unsigned bin = gone.bin;
    assert(bin == bin_of(gone.bytes));
    blocks[gone.next].previous = gone.previous;
    (gone.previous != 0 ? blocks[gone.previous].next : heads_[bin]) = gone.next;
    columns_[bin / 32] &= ~(unsigned{heads_[bin] == 0} << (bin % 32));
    rows_ &= ~(std::uint64_t{columns_[bin / 32] == 0} << (bin / 32));
  }

  /// The tightest of the first few blocks in the request's own bin, or else one from the next bin that has any.
  block_id find(const block* blocks, std::size_t bytes) const {
    const unsigned bin = bin_of(bytes);
    block_id best = 0;
    int tries = 8;
    for (block_id id = heads_[bin]; id != 0 && tries-- > 0; id = blocks[id].next) {
      if (blocks[id].bytes == bytes) return id;
      if (blocks[id].bytes > bytes && (best == 0 || blocks[id].bytes < blocks[best].bytes)) best = id;
    }
    return best != 0 ? best : heads_[bin_above(bin)];
  }

  /// For powers of two: the lowest of the first few blocks of the least size that serves, which keeps pages together.
  block_id find_lowest(const block* blocks, std::size_t bytes) const {
    block_id best = heads_[bin_above(bin_of(bytes) - 1)];
    int tries = 8;
    for (block_id id = best; id != 0 && tries-- > 0; id = blocks[id].next) {
      if (blocks[id].address < blocks[best].address) best = id;
    }
    return best;
  }

  template <class Visit>
  void for_each(const block* blocks, Visit visit, std::size_t least_bytes = granule) const {
    for (unsigned bin = bin_above(bin_of(least_bytes) - 1); bin != 0; bin = bin_above(bin)) {
      for (block_id id = heads_[bin]; id != 0; id = blocks[id].next) visit(id);
    }
  }

  /// A few blocks of each size from `bytes` up, the smallest first, until `visit` returns false.
  template <class Visit>
  void sample_from(const block* blocks, std::size_t bytes, Visit visit) const {
    for (unsigned bin = bin_above(bin_of(std::max(bytes, granule)) - 1); bin != 0; bin = bin_above(bin)) {
      int tries = 16;
      for (block_id id = heads_[bin]; id != 0 && tries-- > 0; id = blocks[id].next) {
        if (!visit(id)) return;
      }
    }
  }

 private:
  static constexpr std::size_t row_count = 40;

  static unsigned bin_of(std::size_t bytes) {
    const std::size_t granules = bytes / granule;
    const auto shift = static_cast<unsigned>(58 - std::countl_zero(granules | 32U));
    return shift * 32 + static_cast<unsigned>(granules >> shift);
  }

  /// Bin 0 is always empty, and stands for none.
  unsigned bin_above(unsigned bin) const {
    const unsigned same_row = columns_[bin / 32] & (~1U << (bin % 32));
    if (same_row != 0) return bin / 32 * 32 + static_cast<unsigned>(std::countr_zero(same_row));
    const std::uint64_t higher = rows_ & (~std::uint64_t{1} << (bin / 32));
    if (higher == 0) return 0;
    const auto first = static_cast<unsigned>(std::countr_zero(higher));
    return first * 32 + static_cast<unsigned>(std::countr_zero(columns_[first]));
  }

  std::uint64_t rows_ = 0;
  std::array<std::uint32_t, row_count> columns_{};
  std::array<block_id, row_count * 32> heads_{};
};

}  // namespace warptune::memory::detail
