// The ways in which one request can get a block. Each keeps the order of streams.
#pragma once

#include "release.hpp"
#include "stitch_plan.hpp"

namespace warptune::memory::detail {

class block_acquirer {
 public:
  explicit block_acquirer(pool_state& state) : state_(state) {}

  /// Whether the requester can be put behind other streams' work while the calling thread goes on.
  bool can_wait_in_stream(requester who) const { return who.timeline != 0 && !state_.timelines.is_graph(who.timeline); }

  /// A graph must not keep memory that it has never used.
  owner_id fresh_owner(requester who) const {
    return can_wait_in_stream(who) ? state_.timelines.owner(who.timeline) : settled;
  }

  /// Takes a place in any timelines' blocks.
  allocation take(std::uint8_t index, placement place, std::size_t bytes, requester who) {
    if (!place) return {};
    heap& home = state_[index];
    std::vector<fence> ahead;
    note_work_on(home, place, bytes, who, ahead);
    make_stream_wait(ahead, who);
    home.prepare();
    return once_done({home.take(place, bytes, fresh_owner(who)), index, place.address}, ahead);
  }

  /// A place that needs no more memory, in the blocks of `timelines`. One in a single block means the fewest waits, and
  /// an old one the shortest.
  placement held_place(std::uint8_t index, request wanted, timeline_set timelines,
                       heap::effort how = heap::effort::bounded) const {
    const heap& home = state_[index];
    const auto backed = [&](placement place) { return index != 0 || state_.main.is_backed(place, wanted.bytes); };
    if (const placement place = home.find(timelines.own, wanted); place && backed(place)) return place;
    // The free neighbours of one owner have merged, so there is no run to look for.
    if (timelines.others == nullptr && (timelines.own == 0 || (state_.timelines.count() == 2 && !home.holds_any(0))))
      return {};
    placement best;
    std::uint64_t best_age = 0;
    for (timeline_id timeline = 0; timelines.others != nullptr && timeline < state_.timelines.count(); ++timeline) {
      const placement place = timelines.has(timeline) ? home.in_bins(timeline, wanted) : placement{};
      if (!place || !backed(place)) continue;
      const std::uint64_t age =
          state_.timelines.newest(timeline).generation - state_.timelines.fence_of(home[place.first].owner).generation;
      if (!best || age > best_age) std::tie(best, best_age) = std::tuple(place, age);
    }
    return best ? best : home.find_run(timelines, wanted, how, backed);
  }

  /// A place of the arena that the requester may use at once, with more memory.
  placement new_place(request wanted, requester who) {
    if (!state_.main.is_paged()) return state_.main.add_chunk(wanted, fresh_owner(who));
    const placement place = state_.main.find(who.timeline, wanted);
    return place && state_.main.back(place, wanted.bytes) ? place : placement{};
  }

  /// The stitched block that such a request got before, if its memory is free again.
  allocation stitch_from_cache(request wanted, placement usual, requester who) {
    const aliased_mappings::alias_slot known = state_.aliases.cached_stitch(wanted, usual);
    if (!known) return {};
    state_.aliases.list_parts(known, wanted.bytes, parts_);
    const std::size_t least = std::ranges::min(parts_, {}, &free_range::bytes).bytes();
    const auto look_in = [&](block_id first, std::uintptr_t end) {
      for (free_range& part : parts_) {
        if (part.end <= end && part.start >= state_.main[first].address) part.first = first;
      }
    };
    state_.main.for_each_run({who.timeline}, look_in,
                             std::max(std::bit_floor(least), state_.main.pages().page_bytes() / 4));
    return std::ranges::count(parts_, 0U, &free_range::first) == 0 ? take_parts(known, wanted, who) : allocation{};
  }

  /// A block from scattered memory in `timelines`, and from at most `most_growth` new bytes. Making room among the
  /// aliases lets go of the lock.
  allocation stitch(request wanted, requester who, bool from_all, std::size_t most_growth) {
    arena& main = state_.main;
    if (!main.pages().has_pieces()) return {};
    if (state_.aliases.is_full()) unmap_aliases(state_, state_.aliases.remove_oldest(state_.timelines));
    const timeline_set timelines = from_all ? state_.timelines.all_from(who.timeline) : timeline_set{who.timeline};
    main.list_free_ranges(timelines, idle_);
    aliased_mappings::alias_slot chosen = state_.aliases.find(wanted, idle_, parts_);
    if (!chosen) {
      if (const std::size_t lacking = stitch_plan(main.pages(), idle_, wanted).lacking_bytes(); lacking > 0) {
        const std::uintptr_t end = main.pages().page_ceiling(main[main.free_end(timelines)].address);
        if (round_up(lacking, main.pages().page_bytes()) > most_growth || !main.grow(end, lacking)) return {};
        main.list_free_ranges(timelines, idle_);
      }
      parts_ = stitch_plan(main.pages(), idle_, wanted).parts();
      if (parts_.size() == 1) return take(0, {parts_[0].first, parts_[0].start}, wanted.bytes, who);
      chosen = state_.aliases.add(main.pages(), parts_);
    }
    if (!chosen) return {};
    state_.aliases.cache_stitch(wanted, main.find(who.timeline, wanted), chosen);
    return take_parts(chosen, wanted, who);
  }

 private:
  void note_work_on(const heap& home, placement place, std::size_t bytes, requester who,
                    std::vector<fence>& ahead) const {
    home.for_each_owner(place, bytes, [&](owner_id owner) {
      const fence point = state_.timelines.fence_of(owner);
      if (point.timeline != who.timeline && !state_.timelines.has_passed(point)) add_fence(ahead, point);
    });
  }

  /// Leaves in `ahead` what the host has to wait for instead.
  void make_stream_wait(std::vector<fence>& ahead, requester who) {
    if (ahead.empty() || !can_wait_in_stream(who)) return;
    for (; !ahead.empty(); ahead.pop_back(), ++state_.counts.stream_waits)
      state_.upstream.make_wait(who.stream, state_.timelines.event_of(ahead.back()));
    state_.timelines.record_fence(who.timeline, who.stream);  // for the rest of a cache's segment
  }

  allocation take_parts(aliased_mappings::alias_slot place, request wanted, requester who) {
    std::vector<fence> ahead;
    for (const free_range& each : parts_) note_work_on(state_.main, {each.first, each.start}, each.bytes(), who, ahead);
    make_stream_wait(ahead, who);
    aliased_mappings::alias& chosen = state_.aliases[place.alias];
    state_.main.take_all(parts_, fresh_owner(who), chosen.parts);
    assert(chosen.parts.size() == parts_.size());  // an alias has one block at a time
    chosen.block_bytes = wanted.bytes;
    state_.aliases.note_use(chosen);
    ++state_.counts.stitched_allocations;
    return once_done({place.alias, allocation::stitched, chosen.addresses.start + place.offset}, ahead);
  }

  allocation once_done(allocation found, const std::vector<fence>& ahead) {
    try {
      state_.wait_for(ahead);
      return found;
    } catch (...) {
      state_.defer({found, ahead});
      throw;
    }
  }

  pool_state& state_;
  std::vector<free_range> idle_;  // kept for their capacity
  std::vector<free_range> parts_;
};

}  // namespace warptune::memory::detail
