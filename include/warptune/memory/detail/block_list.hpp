// Blocks in the order of their addresses, in one array: how they split and merge, and how free ones are filed.
#pragma once

#include <algorithm>
#include <vector>
#include "bins.hpp"
#include "large_vector.hpp"

namespace warptune::memory::detail {

/// Free neighbours merge only if they have the same owner. In a buddy system free blocks are powers of two, at
/// multiples of their size from the start of their segment, and merge only with their buddy.
class block_list {
 public:
  /// An empty block that marks how far the range has ever been used.
  static constexpr block_id top = 1;

  const block& operator[](block_id id) const { return blocks_[id]; }
  void set_timelines(std::size_t count) { bins_.resize(count); }
  bool holds_any(timeline_id timeline) const {
    const block& last = blocks_[blocks_[top].before];
    return !bins_[timeline].empty() || (last.is_free() && timeline_of(last.owner) == timeline);
  }

  std::size_t free_bytes(timeline_id timeline) const {
    std::size_t bytes = 0;
    for_each_free(timeline, [&](block_id id) { bytes += blocks_[id].bytes; });
    return bytes;
  }

  /// Whether there are too many blocks to visit them all for one request.
  bool is_crowded() const { return blocks_.size() - spare_count_ > 2048; }

  /// Frees a taken block.
  void free_block(block_id id, owner_id owner) {
    assert(id > top && !blocks_[id].is_free());
    blocks_[id].owner = owner;
    if (buddy_) return insert_as_buddies(id);
    if (mergeable(blocks_[id].after, owner)) absorb_next(id);
    if (mergeable(blocks_[id].before, owner)) id = join_previous(id);
    insert_into_bin(id);
  }

  /// Gives the free blocks of one owner to another, and says whether there were any.
  bool transfer(owner_id from, owner_id to) {
    moving_.clear();
    for_each_free(timeline_of(from), [&](block_id id) {
      if (blocks_[id].owner == from) moving_.push_back(id);
    });
    for (const block_id id : moving_) remove_from_bin(id);
    for (const block_id id : moving_) free_block(id, to);
    return !moving_.empty();
  }

  /// Makes room for all that one `take` or `free_block` can add, so that neither fails halfway.
  void prepare() {
    if (spare_count_ < most_new_blocks) [[unlikely]]
      add_spares();
  }

 protected:
  struct segment {
    std::uintptr_t start = 0;
    std::size_t bytes = 0;
    block_id first = 0;   // a merge keeps the lower block, so this never changes
    block_id parent = 0;  // the block of another heap that it came from
  };

  explicit block_list(bool buddy) : buddy_(buddy) {}

  /// The timeline's free block at the range's end, which is in no bin, or 0.
  block_id free_at_end(timeline_id timeline) const {
    const block_id last = blocks_[top].before;
    return blocks_[last].is_free() && timeline_of(blocks_[last].owner) == timeline ? last : 0;
  }

  template <class Visit>
  void for_each_free(timeline_id timeline, Visit visit, std::size_t least_bytes = granule) const {
    bins_[timeline].for_each(blocks_.data(), visit, least_bytes);
    if (const block_id last = free_at_end(timeline); last != 0 && blocks_[last].bytes >= least_bytes) visit(last);
  }

  block_id create(const block& value) {
    assert(spare_count_ > 0);  // `prepare` comes first
    const block_id id = spare_;
    spare_ = blocks_[id].next;
    --spare_count_;
    blocks_[id] = value;
    return id;
  }

  void destroy(block_id id) {
    blocks_[id].next = spare_;
    spare_ = id;
    ++spare_count_;
  }

  /// Cuts a block after `bytes`, and returns the rest, which is not filed.
  block_id split(block_id id, std::size_t bytes) {
    block& whole = blocks_[id];
    assert(bytes > 0 && bytes < whole.bytes);
    const block_id rest =
        create({whole.address + bytes, whole.bytes - bytes, id, whole.after, 0, 0, whole.segment, whole.owner});
    blocks_[whole.after].before = rest;
    whole.after = rest;
    whole.bytes = bytes;
    return rest;
  }

  void remove_from_bin(block_id id) {
    if (blocks_[id].bin < block::at_end) bins_[timeline_of(blocks_[id].owner)].remove(blocks_.data(), id);
    blocks_[id].bin = block::taken;
  }

  /// Frees the end of what was one free block, and so has no neighbour to merge with.
  void free_rest(block_id id) { buddy_ ? insert_as_buddies(id) : insert_into_bin(id); }

  void absorb_next(block_id id) {
    const block_id next = blocks_[id].after;
    assert(next > top && blocks_[next].address == blocks_[id].end() && blocks_[next].segment == blocks_[id].segment);
    remove_from_bin(next);
    blocks_[id].bytes += blocks_[next].bytes;
    blocks_[id].after = blocks_[next].after;
    blocks_[blocks_[id].after].before = id;
    destroy(next);
  }

  bool buddy_;
  large_vector<block> blocks_ = large_vector<block>(2);
  std::vector<bins> bins_ = std::vector<bins>(1);
  std::vector<segment> segments_;

 private:
  static constexpr std::size_t most_new_blocks = 256;

  bool mergeable(block_id id, owner_id owner) const { return blocks_[id].is_free() && blocks_[id].owner == owner; }

  block_id join_previous(block_id id) {
    const block_id previous = blocks_[id].before;
    remove_from_bin(previous);
    absorb_next(previous);
    return previous;
  }

  /// The range's free end stays out of the bins, so that it is used last.
  void insert_into_bin(block_id id) {
    if (blocks_[id].after == top) {
      blocks_[id].bin = block::at_end;
    } else {
      bins_[timeline_of(blocks_[id].owner)].insert(blocks_.data(), id);
    }
  }

  [[gnu::noinline]] void insert_as_buddies(block_id id) {
    const owner_id owner = blocks_[id].owner;
    if (blocks_[blocks_[id].after].bin == block::at_end && mergeable(blocks_[id].after, owner)) absorb_next(id);
    if (blocks_[id].after == top) {
      while (mergeable(blocks_[id].before, owner)) id = join_previous(id);
      return insert_into_bin(id);
    }
    const std::uintptr_t start = segments_[blocks_[id].segment].start;
    for (block_id rest = 0; id != 0; id = rest) {
      const std::size_t limits = (blocks_[id].address - start) | std::bit_floor(blocks_[id].bytes);
      std::size_t bytes = limits & (~limits + 1);
      rest = bytes < blocks_[id].bytes ? split(id, bytes) : 0;
      for (;; bytes *= 2) {
        const bool upper = ((blocks_[id].address - start) & bytes) != 0;
        const block& buddy = blocks_[upper ? blocks_[id].before : blocks_[id].after];
        if (buddy.bin >= block::at_end || buddy.owner != owner || buddy.bytes != bytes) break;
        if (upper) id = blocks_[id].before;
        remove_from_bin(id);
        absorb_next(id);
      }
      insert_into_bin(id);
    }
  }

  [[gnu::noinline]] void add_spares() {
    const std::size_t had = blocks_.size();
    blocks_.resize(had + 4 * most_new_blocks);
    for (std::size_t id = blocks_.size(); id-- > had;) destroy(static_cast<block_id>(id));
  }

  block_id spare_ = 0;
  std::size_t spare_count_ = 0;
  std::vector<block_id> moving_;
};

}  // namespace warptune::memory::detail
