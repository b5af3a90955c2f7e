// Finds a place for a request among free blocks, and takes it. It knows addresses, and nothing of memory.
#pragma once

#include <utility>
#include "block_list.hpp"

namespace warptune::memory::detail {

struct request {
  std::size_t bytes = 0;  // a multiple of the granule
  std::size_t alignment = granule;

  /// What any stretch of this length can serve.
  std::size_t padded() const { return bytes + alignment - granule; }
};

/// A place that is free. It lies in `first` or in the free blocks that follow it.
struct spot {
  block_id first = 0;
  std::uintptr_t address = 0;

  explicit operator bool() const { return first != 0; }
};

/// Its space is either separate segments, or one range that is used from the bottom.
class heap : public block_list {
 public:
  explicit heap(bool buddy = false) : block_list(buddy) {}

  void open_range(std::uintptr_t start, std::size_t bytes) {
    segments_.push_back({start, bytes});
    blocks_[top].address = start;
    range_end_ = start + bytes;
  }

  block_id add_segment(std::uintptr_t start, std::size_t bytes, owner_id owner, block_id parent = 0) {
    prepare();
    if (unused_.empty()) {
      unused_.push_back(static_cast<std::uint32_t>(segments_.size()));
      segments_.emplace_back();
    }
    const std::uint32_t index = unused_.back();
    unused_.pop_back();
    const block_id first = create({.address = start, .bytes = bytes, .segment = index});
    segments_[index] = {start, bytes, first, parent};
    give(first, owner);
    return first;
  }

  /// Offers `release` each segment that is wholly free, with one owner, and forgets it if that returns true.
  template <class Release>
  void drop_idle_segments(Release release) {
    for (segment& each : segments_) {
      if (each.first == 0) continue;
      const owner_id owner = blocks_[each.first].owner;
      block_id id = each.first;
      while (blocks_[id].is_free() && blocks_[id].owner == owner) id = blocks_[id].after;
      if (id != 0 || !release(each, owner)) continue;
      unfile(each.first);
      while (blocks_[each.first].after != 0) absorb_next(each.first);
      destroy(each.first);
      unused_.push_back(blocks_[std::exchange(each, {}).first].segment);
    }
  }

  const std::vector<segment>& segments() const { return segments_; }
  std::size_t segment_count() const { return segments_.size() - unused_.size(); }

  std::size_t span(request wanted) const { return buddy_ ? std::bit_ceil(wanted.padded()) : wanted.padded(); }

  /// A place among the holes of one lane, in constant time.
  spot in_bins(lane_id lane, request wanted) const {
    const block_id id = buddy_ ? bins_[lane].find_lowest(blocks_.data(), span(wanted))
                               : bins_[lane].find(blocks_.data(), wanted.padded());
    return {id, round_up(blocks_[id].address, wanted.alignment)};
  }

  /// A place that `lane` may use at once: in its own holes, in settled ones, or last at the range's free end.
  spot find(lane_id lane, request wanted) const {
    if (const spot own = in_bins(lane, wanted)) return own;
    if (const spot shared = bins_[0].empty() ? spot{} : in_bins(0, wanted)) return shared;
    block_id first = top;
    while (usable(blocks_[first].before, lane)) first = blocks_[first].before;
    const std::uintptr_t address = range_end_ == 0 ? 0 : start_in(first, wanted);
    return address + wanted.bytes <= range_end_ ? spot{first, address} : spot{};
  }

  static constexpr lane_id any_lane = 0xffff;

  enum class effort : bool { bounded, exhaustive };

  /// The tightest place that `accept` takes in a run of neighbours, which may differ in owner. It visits every free
  /// block, unless the effort is bounded and the heap is crowded. For `any_lane` a buddy system waives its alignment.
  template <class Accept>
  spot find_run(lane_id lane, request wanted, effort how, Accept accept) const {
    spot best;
    std::size_t best_bytes = SIZE_MAX;
    const auto consider = [&](block_id first, std::uintptr_t end) {
      const bool anywhere = lane == any_lane;
      const spot found{first, anywhere ? round_up(blocks_[first].address, wanted.alignment) : start_in(first, wanted)};
      const std::size_t bytes = end - blocks_[first].address;
      if (found.address + wanted.bytes > end || bytes >= best_bytes || !accept(found)) return;
      best = found;
      best_bytes = bytes;
    };
    if (how == effort::bounded && is_crowded()) {
      for_some_runs(lane, wanted.bytes / 2, consider);
    } else {
      for_each_run(lane, consider);
    }
    return best;
  }

  /// Calls `visit(first block, end)` for each longest run of blocks that `lane` may use. The last run of a range
  /// reaches to its end.
  template <class Visit>
  void for_each_run(lane_id lane, Visit visit) const {
    const auto from = [&](block_id first) {
      if (usable(blocks_[first].before, lane)) return;
      block_id last = first;
      while (usable(blocks_[last].after, lane)) last = blocks_[last].after;
      visit(first, first == top || blocks_[last].after == top ? range_end_ : blocks_[last].end());
    };
    for (std::size_t each = 0; each < bins_.size(); ++each) {
      if (lane == any_lane || each == lane || each == 0) for_each_free(static_cast<lane_id>(each), from);
    }
    if (range_end_ != 0) from(top);
  }

  /// Calls `visit` with the owner of each free block under a place.
  template <class Visit>
  void for_each_owner(spot place, std::size_t bytes, Visit visit) const {
    for (block_id id = place.first; id > top && blocks_[id].address < place.address + bytes; id = blocks_[id].after) {
      if (blocks_[id].end() > place.address) visit(blocks_[id].owner);
    }
  }

  /// What is left of the blocks under the place keeps its owner. Parts of the range that are new go to `fresh`.
  block_id take(spot place, std::size_t bytes, owner_id fresh) {
    const block& first = blocks_[place.first];
    if (first.address != place.address || first.bytes < bytes) [[unlikely]]
      return take_across(place, bytes, fresh);
    unfile(place.first);
    if (first.bytes > bytes) give_rest(split(place.first, bytes));
    return place.first;
  }

 private:
  /// Like `for_each_run`, for the near neighbours of a few blocks that have `bytes` or more.
  template <class Visit>
  void for_some_runs(lane_id lane, std::size_t bytes, Visit visit) const {
    constexpr int reach = 16;
    for (std::size_t each = 0; each < bins_.size(); ++each) {
      if (lane != any_lane && each != lane && each != 0) continue;
      int tries = 48;
      bins_[each].sample_from(blocks_.data(), bytes, [&](block_id first) {
        block_id last = first;
        for (int step = 0; step < reach && usable(blocks_[first].before, lane); ++step) first = blocks_[first].before;
        for (int step = 0; step < reach && usable(blocks_[last].after, lane); ++step) last = blocks_[last].after;
        visit(first, blocks_[last].end());
        return --tries > 0;
      });
    }
  }

  [[gnu::noinline]] block_id take_across(spot place, std::size_t bytes, owner_id fresh) {
    block_id id = place.first;
    block_id passed = 0;
    if (range_end_ != 0 && place.address + bytes > blocks_[top].address) {
      const block_id last = blocks_[top].before;
      if (blocks_[last].is_free() && blocks_[last].end() <= place.address) unfile(passed = last);
      const block_id added = raise_top(place.address + bytes, fresh);
      if (id == top) id = added;
    }
    while (blocks_[id].end() <= place.address) id = blocks_[id].after;
    unfile(id);
    const block_id head = blocks_[id].address < place.address ? id : 0;
    if (head != 0) id = split(head, place.address - blocks_[head].address);
    while (blocks_[id].bytes < bytes) {
      blocks_[id].owner = blocks_[blocks_[id].after].owner;
      absorb_next(id);
    }
    if (blocks_[id].bytes > bytes) give(split(id, bytes), blocks_[id].owner);
    if (head != 0) give(head, blocks_[head].owner);
    if (passed != 0) give(passed, blocks_[passed].owner);
    return id;
  }

  bool usable(block_id id, lane_id lane) const {
    const block& each = blocks_[id];
    return each.is_free() && (lane_of(each.owner) == lane || each.owner == settled || lane == any_lane);
  }

  std::uintptr_t start_in(block_id first, request wanted) const {
    std::uintptr_t address = blocks_[first].address;
    if (buddy_) {
      const std::uintptr_t start = segments_[blocks_[first].segment].start;
      address = start + round_up(address - start, span(wanted));
    }
    return round_up(address, wanted.alignment);
  }

  block_id raise_top(std::uintptr_t end, owner_id owner) {
    block& mark = blocks_[top];
    const block_id added = create(
        {.address = mark.address, .bytes = end - mark.address, .before = mark.before, .after = top, .owner = owner});
    blocks_[mark.before].after = added;
    mark.before = added;
    mark.address = end;
    blocks_[0].after = 0;
    return added;
  }

  std::uintptr_t range_end_ = 0;
  std::vector<std::uint32_t> unused_;  // of `segments_`
};

}  // namespace warptune::memory::detail
