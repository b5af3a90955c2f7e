// Finds a live block by its address, in an open-addressing table.
#pragma once

#include <utility>
#include <vector>
#include "bins.hpp"
#include "large_vector.hpp"

namespace warptune::memory::detail {

class live_table {
 public:
  struct entry {
    std::uintptr_t address = 0;  // 0 in an empty slot
    block_id id = 0;
    std::uint8_t heap = 0;
    bool has_users = false;     // freeing it takes more than its stream
    std::uint16_t padding = 0;  // the block's bytes less those requested
  };

  std::size_t size() const { return size_; }

  /// Makes room, so that the next `insert` cannot fail.
  void prepare() {
    if (size_ > most_) [[unlikely]]
      grow();
  }

  void insert(const entry& added) {
    assert(added.address != 0 && find(added.address) == nullptr);
    *slot_for(added.address) = added;
    ++size_;
  }

  entry* find(std::uintptr_t address) {
    entry* slot = slot_for(address);
    return slot->address != 0 ? slot : nullptr;
  }

  /// Later entries move up, so that no tombstones gather.
  void erase(entry* gone) {
    auto hole = static_cast<std::size_t>(gone - slots_.data());
    for (std::size_t at = (hole + 1) & mask_; slots_[at].address != 0; at = (at + 1) & mask_) {
      if (((at - home(slots_[at].address)) & mask_) >= ((at - hole) & mask_))
        slots_[std::exchange(hole, at)] = slots_[at];
    }
    slots_[hole].address = 0;
    --size_;
  }

 private:
  std::size_t home(std::uintptr_t address) const { return (address * 0x9e3779b97f4a7c15U) >> shift_; }

  entry* slot_for(std::uintptr_t address) {
    std::size_t at = home(address);
    while (slots_[at].address != address && slots_[at].address != 0) at = (at + 1) & mask_;
    return &slots_[at];
  }

  [[gnu::noinline]] void grow() {
    const large_vector<entry> old = std::exchange(slots_, large_vector<entry>(2 * slots_.size()));
    mask_ = slots_.size() - 1;
    --shift_;
    // Collisions cost mispredicted branches, so a table stays sparse while it fits a cache.
    most_ = slots_.size() / (slots_.size() <= 16384 ? 8 : 3);
    for (const entry& each : old) {
      if (each.address != 0) *slot_for(each.address) = each;
    }
  }

  large_vector<entry> slots_ = large_vector<entry>(1024);
  std::size_t mask_ = 1023;
  unsigned shift_ = 54;
  std::size_t most_ = 128;
  std::size_t size_ = 0;
};

}  // namespace warptune::memory::detail
