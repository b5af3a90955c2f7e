// Decides where a request goes, trying ever more costly means.
#pragma once

#include "arena.hpp"
#include "lanes.hpp"

namespace warptune::memory::detail {

struct placed {
  block_id id = 0;
  std::uint16_t heap = 0;

  explicit operator bool() const { return id != 0; }
};

/// The means, in order: blocks that the stream may use at once; blocks whose streams have finished; more memory;
/// other streams' blocks, behind their events; and last, waiting on the host to give idle memory back and take it anew.
/// Growing comes before waiting so that independent streams stay independent.
///
/// Heap 0 is the arena. With caching, heaps 1 and 2 serve small and large requests from segments of the arena.
class placer {
 public:
  placer(source& system, strategy chosen, statistics& counts)
      : arena_(system, chosen == strategy::buddy || chosen == strategy::caching_buddy, counts),
        caches_(chosen == strategy::best_fit || chosen == strategy::buddy ? 0 : 2),
        lanes_(system, counts),
        counts_(counts),
        hoards_(chosen == strategy::caching),
        cached_(!caches_.empty()) {}
  placer(const placer&) = delete;
  placer& operator=(const placer&) = delete;

  ~placer() {
    try {
      lanes_.wait_for_all();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a lost device runs no more work
    }
  }

  heap& operator[](std::size_t index) { return !cached_ || index == 0 ? arena_ : caches_[index - 1]; }

  lane_id lane_for(std::uint64_t stream) {
    const lane_id known = lanes_.find(stream);
    return known < lanes_.count() ? known : add_lane(stream);
  }

  placed allocate(request wanted, lane_id lane, stream_handle stream) {
    const auto index = static_cast<std::uint16_t>(!cached_ ? 0 : wanted.padded() <= most_small ? 1 : 2);
    const spot place = (*this)[index].find(lane, wanted);
    if (place && (cached_ ? !would_pin(index, place, wanted) : arena_.is_backed(place, wanted.bytes))) [[likely]]
      return take(index, place, wanted, lane);
    return allocate_slowly(index, wanted, lane, stream);
  }

  /// If it throws, the block is still live.
  void deallocate(placed gone, lane_id lane, stream_handle stream) {
    heap& home = (*this)[gone.heap];
    home.prepare();
    lanes_.mark(lane, stream);
    home.give(gone.id, lanes_.owner(lane));
  }

  /// Tells that no block is live. The caches then start afresh, so that work which repeats lands where it did before.
  void note_idle() {
    if (!hoards_ && cached_ && caches_[0].segment_count() + caches_[1].segment_count() > 2) empty_caches();
  }

  bool reserve(std::size_t bytes) { return arena_.reserve(bytes); }

  void trim(std::size_t bytes) {
    if (counts_.reserved_bytes <= bytes) return;
    wait_and_merge(lanes_.count() == 2 ? 1 : 0);
    empty_caches();
    arena_.shrink_to(bytes);
  }

  template <class Visit>
  void for_each_stretch(Visit visit) const {
    arena_.for_each_stretch(visit);
    for (const heap& cache : caches_) {
      cache.for_each_run(heap::any_lane,
                         [&](block_id first, std::uintptr_t end) { visit(end - cache[first].address); });
    }
  }

 private:
  static constexpr std::size_t mebibyte = std::size_t{1} << 20U;
  static constexpr std::size_t most_small = mebibyte;
  static constexpr lane_id usual_lanes = 32;
  static constexpr lane_id most_lanes = 1024;

  static request segment_for(request wanted) {
    const std::size_t bytes = wanted.padded();
    return {bytes <= most_small ? 2 * mebibyte : bytes < 8 * mebibyte ? 16 * mebibyte : round_up(bytes, 2 * mebibyte)};
  }

  /// Whether a small block would hold on to an idle segment that is much of the budget.
  bool would_pin(std::uint16_t index, spot place, request wanted) const {
    const block& found = caches_[index - 1][place.first];
    return found.bytes > counts_.budget_bytes / 8 && found.before == 0 && found.after == 0 &&
           found.bytes / 4 > segment_for(wanted).bytes;
  }

  placed take(std::uint16_t index, spot place, request wanted, lane_id lane) {
    heap& home = (*this)[index];
    home.prepare();
    return {home.take(place, wanted.bytes, lanes_.owner(lane)), index};
  }

  [[gnu::noinline]] placed allocate_slowly(std::uint16_t index, request wanted, lane_id lane, stream_handle stream) {
    const auto from = [&](std::uint16_t home, spot place, request size) {
      if (place) follow_owners((*this)[home], place, size, lane, stream);
      return place ? take(home, place, size, lane) : placed{};
    };
    // With caching, what the arena gives becomes a new segment.
    const auto from_arena = [&](spot place, request size) {
      const placed found = from(0, place, size);
      if (!found || !cached_) return found;
      const block_id first = (*this)[index].add_segment(place.address, size.bytes, lanes_.owner(lane), found.id);
      return take(index, {first, round_up(place.address, wanted.alignment)}, wanted, lane);
    };
    const request whole = cached_ ? segment_for(wanted) : wanted;
    const request least = cached_ ? request{wanted.padded()} : wanted;

    poll_others(lane);
    if (const spot idle = cached_ ? (*this)[index].find(lane, wanted) : spot{}; idle && would_pin(index, idle, wanted))
      empty_caches();
    if (const placed found = from(index, cached_ ? at_hand(index, wanted, lane) : spot{}, wanted)) return found;
    if (!hoards_) empty_caches();
    if (const placed found = from_arena(at_hand(0, whole, lane), whole)) return found;
    if (const placed found = from_arena(grown(whole, lane), whole)) return found;

    if (wanted.bytes > counts_.budget_bytes - counts_.live_bytes) return {};
    if (const placed found = from(index, cached_ ? anywhere(index, wanted) : spot{}, wanted)) return found;
    empty_caches();
    if (const placed found = from_arena(anywhere(0, least), least)) return found;
    if (const placed found = from_arena(cached_ ? grown(least, lane) : spot{}, least)) return found;
    const auto other = static_cast<std::uint16_t>(3 - index);
    if (const placed found = from(other, cached_ ? anywhere(other, wanted) : spot{}, wanted)) return found;

    wait_and_merge(lanes_.count() == 2 ? lane : 0);
    empty_caches();
    return from_arena(regrown(least, lane), least);
  }

  /// A place that needs no wait and no more memory.
  spot at_hand(std::uint16_t index, request wanted, lane_id lane) {
    const heap& home = (*this)[index];
    const auto backed = [&](spot place) { return index != 0 || arena_.is_backed(place, wanted.bytes); };
    if (const spot place = home.find(lane, wanted); place && backed(place)) return place;
    const bool one_owner = lane == 0 || (lanes_.count() == 2 && !home.holds_any(0));
    return one_owner ? spot{} : home.find_run(lane, wanted, heap::effort::bounded, backed);
  }

  spot grown(request wanted, lane_id lane) {
    if (const spot place = arena_.find(lane, wanted)) return arena_.back(place, wanted.bytes) ? place : spot{};
    return arena_.add_chunk(wanted, lanes_.owner(lane));
  }

  /// A place among the blocks of all streams. One in a single block means the fewest waits.
  spot anywhere(std::uint16_t index, request wanted) {
    const heap& home = (*this)[index];
    const auto backed = [&](spot place) { return index != 0 || arena_.is_backed(place, wanted.bytes); };
    for (lane_id lane = 0; lane < lanes_.count(); ++lane) {
      if (const spot place = home.in_bins(lane, wanted); place && backed(place)) return place;
    }
    using enum heap::effort;
    if (const spot place = home.find_run(heap::any_lane, wanted, bounded, backed)) return place;
    // Pages can move to any place, so only a range loses nothing by a search that misses one.
    if (index != 0 || !arena_.is_paged())
      return home.is_crowded() ? home.find_run(heap::any_lane, wanted, exhaustive, backed) : spot{};
    const spot place = home.find_run(heap::any_lane, wanted, bounded, [&](spot each) {
      return arena_.missing_bytes(each, wanted.bytes) <= arena_.room();
    });
    return place && arena_.back(place, wanted.bytes) ? place : spot{};
  }

  /// Gives back just enough for the budget, and everything idle if the upstream itself is short.
  spot regrown(request wanted, lane_id lane) {
    spot place = arena_.find(lane, wanted);
    if (!place) place = arena_.find_run(heap::any_lane, wanted, heap::effort::exhaustive, [](spot) { return true; });
    const std::size_t missing = place ? arena_.missing_bytes(place, wanted.bytes) : wanted.padded();
    // Finding idle pages takes a visit to every free block, so a crowded heap makes room for many requests at once.
    const std::size_t room = missing + (arena_.is_paged() && arena_.is_crowded() ? counts_.reserved_bytes / 32 : 0);
    for (const std::size_t held : {counts_.budget_bytes - std::min(room, counts_.budget_bytes), std::size_t{0}}) {
      arena_.shrink_to(missing == 0 ? unlimited : held, place, wanted.bytes);
      if (place && arena_.back(place, wanted.bytes)) return place;
      if (const spot added = place ? spot{} : arena_.add_chunk(wanted, lanes_.owner(lane))) return added;
    }
    return {};
  }

  void follow_owners(const heap& home, spot place, request wanted, lane_id lane, stream_handle stream) {
    owner_id last = settled;
    home.for_each_owner(place, wanted.bytes, [&](owner_id owner) {
      if (owner != std::exchange(last, owner)) lanes_.follow(lane, stream, owner);
    });
  }

  void hand_over(owner_id from, owner_id to) {
    if (from == to) return;
    arena_.hand_over(from, to);
    for (heap& cache : caches_) cache.hand_over(from, to);
  }

  void poll_others(lane_id own) {
    for (lane_id lane = 1; lane < lanes_.count(); ++lane) {
      if (lane != own) lanes_.poll(lane, [&](owner_id done) { hand_over(done, settled); });
    }
  }

  /// Waits for every stream's freed blocks, and gives them all to one lane. A lone stream keeps its own, so that they
  /// go on merging with those that it frees.
  void wait_and_merge(lane_id heir) {
    lanes_.wait_for_all();
    hand_over(settled, lanes_.owner(heir));
    for (owner_id owner = 2; owner < 2 * lanes_.count(); ++owner) hand_over(owner, lanes_.owner(heir));
  }

  /// Returns the caches' idle segments to the arena, and says whether there were any.
  [[gnu::noinline]] bool empty_caches() {
    bool any = false;
    for (heap& cache : caches_) {
      cache.drop_idle_segments([&](const auto& idle, owner_id owner) {
        arena_.prepare();
        arena_.give(idle.parent, owner);
        return any = true;
      });
    }
    return any;
  }

  /// Programs that make streams without end get the lanes of those that have finished.
  [[gnu::noinline]] lane_id add_lane(std::uint64_t stream) {
    lane_id lane = lanes_.count();
    if (lane >= usual_lanes) {
      lane < most_lanes ? poll_others(0) : wait_and_merge(0);
      for (lane = 1; lane < lanes_.count() && !lanes_.is_quiet(lane);) ++lane;
    }
    for (std::size_t index = 0; index <= caches_.size(); ++index)
      (*this)[index].set_lanes(std::max<std::size_t>(lanes_.count(), lane + 1U));
    lanes_.assign(lane, stream);
    return lane;
  }

  arena arena_;
  std::vector<heap> caches_;

  lanes lanes_;
  statistics& counts_;
  bool hoards_;
  bool cached_;
};

}  // namespace warptune::memory::detail
