// Finds a place for a request among free blocks, and takes it. It knows addresses, and nothing of memory.
#pragma once

#include <utility>
#include "block_list.hpp"
#include "source.hpp"

namespace warptune::memory::detail {

inline constexpr std::size_t most_rounding = 4096;

struct request {
  std::size_t bytes = 0;  // a multiple of the alignment, or of `most_rounding`
  std::size_t alignment = granule;

  /// What any stretch of this length can serve.
  std::size_t padded() const { return bytes + alignment - granule; }
};

/// A place that is free. It lies in `first` or in the free blocks that follow it.
struct placement {
  block_id first = 0;
  std::uintptr_t address = 0;

  explicit operator bool() const { return first != 0; }
};

/// Free addresses, which lie in `first` or in the free blocks that follow it.
struct free_range : extent {
  block_id first = 0;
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
    free_block(first, owner);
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
      remove_from_bin(each.first);
      while (blocks_[each.first].after != 0) absorb_next(each.first);
      destroy(each.first);
      unused_.push_back(blocks_[std::exchange(each, {}).first].segment);
    }
  }

  const std::vector<segment>& segments() const { return segments_; }
  std::size_t segment_count() const { return segments_.size() - unused_.size(); }

  std::size_t span(request wanted) const {
    return buddy_ ? std::bit_ceil(std::max(wanted.bytes, wanted.alignment)) : wanted.bytes;
  }

  /// A place among the holes of one timeline, in constant time. Only if the best hole is badly aligned does it take a
  /// larger.
  placement in_bins(timeline_id timeline, request wanted) const {
    block_id id = hole_for(timeline, wanted.bytes);
    if ((blocks_[id].address & (wanted.alignment - 1)) != 0) [[unlikely]] {
      if (round_up(blocks_[id].address, wanted.alignment) + wanted.bytes > blocks_[id].end())
        id = hole_for(timeline, wanted.padded());
    }
    return {id, round_up(blocks_[id].address, wanted.alignment)};
  }

  /// A place in the timeline's own blocks alone.
  placement in_own(timeline_id timeline, request wanted) const {
    if (const placement hole = in_bins(timeline, wanted)) return hole;
    const block_id last = free_at_end(timeline);
    if (last == 0) return {};
    const placement place{last, round_up(blocks_[last].address, wanted.alignment)};
    return place.address + wanted.bytes <= blocks_[last].end() ? place : placement{};
  }

  /// The first of the free blocks at the range's end.
  block_id free_end(timeline_set timelines) const {
    block_id first = top;
    while (usable(blocks_[first].before, timelines)) first = blocks_[first].before;
    return first;
  }

  /// A place that `timeline` may use at once: in its own or settled holes, or else at the range's free end.
  placement find(timeline_id timeline, request wanted) const {
    if (const placement hole = bins_[0].empty() ? in_bins(timeline, wanted) : in_own_or_settled(timeline, wanted))
      return hole;
    const block_id first = free_end({timeline});
    const std::uintptr_t address = range_end_ == 0 ? 0 : start_in(first, wanted);
    return address + wanted.bytes <= range_end_ ? placement{first, address} : placement{};
  }

  /// Whether a place that `find` gave is no hole.
  bool is_at_end(placement place, request wanted) const {
    return blocks_[place.first].bin >= block::at_end || blocks_[place.first].bytes < wanted.bytes;
  }

  enum class effort : bool { bounded, exhaustive };

  /// The tightest place that `accept` takes in a run of neighbours, which may differ in owner. A bounded search
  /// starts only from large blocks, and in a crowded heap from a few. With other timelines a buddy system waives its
  /// alignment.
  template <class Accept>
  placement find_run(timeline_set timelines, request wanted, effort how, Accept accept) const {
    placement best;
    std::size_t best_bytes = SIZE_MAX;
    const auto consider = [&](block_id first, std::uintptr_t end) {
      const bool anywhere = timelines.others != nullptr;
      const placement found{first,
                            anywhere ? round_up(blocks_[first].address, wanted.alignment) : start_in(first, wanted)};
      const std::size_t bytes = end - blocks_[first].address;
      if (found.address + wanted.bytes > end || bytes >= best_bytes || !accept(found)) return;
      best = found;
      best_bytes = bytes;
    };
    if (how == effort::bounded && is_crowded()) {
      for_some_runs(timelines, wanted.bytes / 2, consider);
    } else {
      for_each_run(timelines, consider,
                   how == effort::bounded ? std::max(granule, std::bit_floor(wanted.bytes / 4)) : granule);
    }
    return best;
  }

  /// Calls `visit(first block, end)` for each longest run of blocks in `timelines` of which one has `least_bytes`, a
  /// power of two. The last run of a range always counts, and reaches to its end.
  template <class Visit>
  void for_each_run(timeline_set timelines, Visit visit, std::size_t least_bytes = granule) const {
    const auto from = [&](block_id first) {
      block_id last = first;
      while (usable(blocks_[first].before, timelines)) {
        first = blocks_[first].before;
        if (blocks_[first].bytes >= least_bytes) return;
      }
      while (usable(blocks_[last].after, timelines)) last = blocks_[last].after;
      visit(first, last == top || blocks_[last].after == top ? range_end_ : blocks_[last].end());
    };
    for (std::size_t each = 0; each < bins_.size(); ++each) {
      if (timelines.has(each)) for_each_free(static_cast<timeline_id>(each), from, least_bytes);
    }
    if (range_end_ != 0) from(top);
  }

  /// Calls `visit` with the owner of each free block under a place.
  template <class Visit>
  void for_each_owner(placement place, std::size_t bytes, Visit visit) const {
    for (block_id id = place.first; id > top && blocks_[id].address < place.address + bytes; id = blocks_[id].after) {
      if (blocks_[id].end() > place.address) visit(blocks_[id].owner);
    }
  }

  /// What is left of the blocks under the place keeps its owner. Parts of the range that are new go to `fresh`.
  block_id take(placement place, std::size_t bytes, owner_id fresh) {
    const block& first = blocks_[place.first];
    if (first.address != place.address || first.bytes < bytes) [[unlikely]]
      return take_across(place, bytes, fresh);
    remove_from_bin(place.first);
    if (first.bytes > bytes) free_rest(split(place.first, bytes));
    return place.first;
  }

  /// Takes several places that were found together, and sorts them by address.
  void take_all(std::vector<free_range>& places, owner_id fresh, std::vector<block_id>& taken) {
    std::ranges::sort(places, {}, &free_range::start);
    taken.reserve(places.size());
    for (std::size_t at = 0; at < places.size(); ++at) {
      const bool same_run = at > 0 && places[at].first == places[at - 1].first;
      prepare();
      taken.push_back(take({same_run ? blocks_[taken.back()].after : places[at].first, places[at].start},
                           places[at].bytes(), fresh));
    }
  }

 private:
  block_id hole_for(timeline_id timeline, std::size_t bytes) const {
    return buddy_ ? bins_[timeline].find_lowest(blocks_.data(), std::bit_ceil(bytes))
                  : bins_[timeline].find(blocks_.data(), bytes);
  }

  /// The tighter of the two. Otherwise small blocks would cut up the large holes that their own stream has just left.
  [[gnu::noinline]] placement in_own_or_settled(timeline_id timeline, request wanted) const {
    const placement own = in_bins(timeline, wanted);
    if (timeline == 0 || blocks_[own.first].bytes == wanted.bytes) return own;
    const placement shared = in_bins(0, wanted);
    return !own || (shared && blocks_[shared.first].bytes < blocks_[own.first].bytes) ? shared : own;
  }

  /// Like `for_each_run`, for the near neighbours of a few blocks that have `bytes` or more.
  template <class Visit>
  void for_some_runs(timeline_set timelines, std::size_t bytes, Visit visit) const {
    constexpr int near = 16;
    for (std::size_t each = 0; each < bins_.size(); ++each) {
      if (!timelines.has(each)) continue;
      int tries = 48;
      bins_[each].sample_from(blocks_.data(), bytes, [&](block_id first) {
        block_id last = first;
        for (int step = 0; step < near && usable(blocks_[first].before, timelines); ++step)
          first = blocks_[first].before;
        for (int step = 0; step < near && usable(blocks_[last].after, timelines); ++step) last = blocks_[last].after;
        visit(first, blocks_[last].end());
        return --tries > 0;
      });
    }
  }

  [[gnu::noinline]] block_id take_across(placement place, std::size_t bytes, owner_id fresh) {
    block_id id = place.first;
    block_id passed = 0;
    if (range_end_ != 0 && place.address + bytes > blocks_[top].address) {
      const block_id last = blocks_[top].before;
      if (blocks_[last].is_free() && blocks_[last].end() <= place.address) remove_from_bin(passed = last);
      const block_id added = raise_top(place.address + bytes, fresh);
      if (id == top) id = added;
    }
    while (blocks_[id].end() <= place.address) id = blocks_[id].after;
    remove_from_bin(id);
    const block_id head = blocks_[id].address < place.address ? id : 0;
    if (head != 0) id = split(head, place.address - blocks_[head].address);
    while (blocks_[id].bytes < bytes) {
      blocks_[id].owner = blocks_[blocks_[id].after].owner;
      absorb_next(id);
    }
    if (blocks_[id].bytes > bytes) free_block(split(id, bytes), blocks_[id].owner);
    if (head != 0) free_block(head, blocks_[head].owner);
    if (passed != 0) free_block(passed, blocks_[passed].owner);
    return id;
  }

  bool usable(block_id id, timeline_set timelines) const {
    return blocks_[id].is_free() && timelines.has(timeline_of(blocks_[id].owner));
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
