// Decides where a request goes, trying ever more costly means.
#pragma once

#include <mutex>
#include "block_acquirer.hpp"

namespace warptune::memory::detail {

/// The means, in order: blocks that the stream may use at once; blocks whose streams have finished; more memory, while
/// the pool holds little more than was ever live; other streams' blocks, behind their events; scattered memory,
/// stitched together; more memory within the budget; and last, waiting on the host to give idle memory back and take it
/// anew.
class allocation_policy {
 public:
  allocation_policy(source& upstream, strategy chosen, statistics& counts)
      : state_(upstream, chosen == strategy::buddy || chosen == strategy::caching_buddy,
               chosen != strategy::best_fit && chosen != strategy::buddy, counts),
        chosen_(chosen),
        cached_(!state_.caches.empty()) {}

  pool_state& state() { return state_; }

  /// For the host and for streams that are not being captured. It may let go of the lock.
  allocation allocate(request wanted, requester who) {
    if (cached_) return allocate_cached(wanted, who);
    arena& main = state_.main;
    const placement place = main.find(who.timeline, wanted);
    if (!place || !main.is_backed(place, wanted.bytes) ||
        (main.is_at_end(place, wanted) && state_.aliases.may_have_cached(wanted) &&
         state_.aliases.cached_stitch(wanted, place))) [[unlikely]]
      return allocate_slowly(0, wanted, who);
    main.prepare();
    return {main.take(place, wanted.bytes, state_.timelines.owner(who.timeline)), 0, place.address};
  }

  /// A graph keeps all that it has ever used. So its own holes come first, and it takes none of the caches' segments.
  allocation allocate_for_graph(request wanted, requester who) {
    placement own = state_.main.in_own(who.timeline, wanted);
    if (!own && state_.collect()) own = state_.main.in_own(who.timeline, wanted);
    return own && state_.main.is_backed(own, wanted.bytes) ? acquirer_.take(0, own, wanted.bytes, who)
                                                           : allocate_slowly(0, wanted, who);
  }

  /// Tells that no block is live. The caches then start afresh, so that work which repeats lands where it did before.
  void note_idle() {
    if (cached_ && chosen_ != strategy::caching && state_[1].segment_count() + state_[2].segment_count() > 2)
      state_.empty_caches();
  }

  void trim(std::size_t bytes) {
    if (state_.counts.reserved_bytes <= bytes) return;
    const auto turn = turn_to_release();
    state_.wait_for_all();
    state_.empty_caches();
    release_idle(state_, bytes);
    leave_to_lone_stream();
  }

 private:
  static constexpr std::size_t mebibyte = std::size_t{1} << 20U;
  static constexpr std::size_t most_small = mebibyte;
  static constexpr int most_rounds = 32;

  static request segment_for(request wanted) {
    const std::size_t bytes = wanted.bytes;
    return {bytes <= most_small    ? 2 * mebibyte
            : bytes < 8 * mebibyte ? 16 * mebibyte
                                   : round_up(bytes, 2 * mebibyte),
            wanted.alignment};
  }

  /// Whether a small block would hold on to an idle segment that is much of the budget.
  bool would_pin(std::uint8_t index, placement place, request wanted) {
    const block& found = state_[index][place.first];
    return found.bytes > state_.counts.budget_bytes / 8 && found.before == 0 && found.after == 0 &&
           found.bytes / 4 > segment_for(wanted).bytes;
  }

  [[gnu::flatten, gnu::noinline]] allocation allocate_cached(request wanted, requester who) {
    const std::uint8_t index = wanted.bytes <= most_small ? 1 : 2;
    heap& home = state_[index];
    const placement place = home.find(who.timeline, wanted);
    if (!place || would_pin(index, place, wanted)) [[unlikely]]
      return allocate_slowly(index, wanted, who);
    home.prepare();
    return {home.take(place, wanted.bytes, state_.timelines.owner(who.timeline)), index, place.address};
  }

  [[gnu::noinline]] allocation allocate_slowly(std::uint8_t index, request wanted, requester who) {
    const timeline_pin pinned(state_.timelines, who.timeline);
    if (const placement usual = index == 0 && state_.aliases.may_have_cached(wanted)
                                    ? state_.main.find(who.timeline, wanted)
                                    : placement{}) {
      if (const allocation found = acquirer_.stitch_from_cache(wanted, usual, who)) return found;
    }
    if (const placement idle = index != 0 ? state_[index].find(who.timeline, wanted) : placement{};
        idle && would_pin(index, idle, wanted))
      state_.empty_caches();
    if (const allocation found = from_held(index, wanted, who, {who.timeline})) return found;

    const request whole = index != 0 ? segment_for(wanted) : wanted;
    const bool near_limit = excess_bytes(whole, who) > sharing_slack() / 2 || !acquirer_.can_wait_in_stream(who);
    const bool settled_any =
        state_.poll(who.timeline, near_limit ? pool_state::urgency::high : pool_state::urgency::low);
    if (const allocation found = settled_any ? from_held(index, wanted, who, {who.timeline}) : allocation{})
      return found;
    if (const allocation found = without_growing(index, wanted, who)) return found;
    if (const allocation found = from_arena(index, acquirer_.new_place(whole, who), wanted, who)) return found;
    // A budget that was lowered stops growth, and what is still held may serve.
    const statistics& now = state_.counts;
    if (now.live_bytes + wanted.bytes > std::max(now.budget_bytes, now.reserved_bytes)) return {};
    return under_pressure(wanted, who);
  }

  /// With caching, what the arena gives becomes a new segment.
  allocation from_arena(std::uint8_t index, placement place, request wanted, requester who) {
    const std::size_t bytes = index != 0 ? segment_for(wanted).bytes : wanted.bytes;
    const allocation found = acquirer_.take(0, place, bytes, who);
    if (!found || index == 0) return found;
    const block_id first =
        state_[index].add_segment(place.address, bytes, state_.timelines.owner(who.timeline), found.id);
    return acquirer_.take(index, {first, place.address}, wanted.bytes, who);
  }

  allocation from_held(std::uint8_t index, request wanted, requester who, timeline_set timelines) {
    if (const placement place = index != 0 ? acquirer_.held_place(index, wanted, timelines) : placement{})
      return acquirer_.take(index, place, wanted.bytes, who);
    if (chosen_ != strategy::caching || index == 0) state_.empty_caches();
    return from_arena(index, acquirer_.held_place(0, index != 0 ? segment_for(wanted) : wanted, timelines), wanted,
                      who);
  }

  std::size_t growth_for(request wanted, requester who) const {
    const placement place = state_.main.is_paged() ? state_.main.find(who.timeline, wanted) : placement{};
    return place ? state_.main.missing_bytes(place, wanted.bytes) : wanted.bytes;
  }

  /// By how much growing would leave the pool above what it ever needed.
  std::size_t excess_bytes(request wanted, requester who) {
    const statistics& now = state_.counts;
    const std::size_t needed =
        std::max(now.peak_live_bytes, now.live_bytes + wanted.bytes + state_.graph_bytes(who.timeline));
    return std::max(now.reserved_bytes + growth_for(wanted, who), needed) - needed;
  }

  /// The excess that keeps streams independent of each other.
  std::size_t sharing_slack() const { return state_.counts.peak_live_bytes / 10 + 32 * mebibyte; }

  /// The excess that saves stitching. It rises with the time spent on that, so work that never repeats stops paying.
  std::size_t stitching_slack() const {
    const std::size_t doublings = std::min<std::size_t>(state_.aliases.pieces_ever_mapped() / 2048, 4);
    return (state_.counts.peak_live_bytes / 128) << doublings;
  }

  allocation without_growing(std::uint8_t index, request wanted, requester who) {
    bool shares = false;
    for (timeline_id timeline = 1; timeline < state_.timelines.count() && !shares; ++timeline)
      shares =
          timeline != who.timeline && state_.timelines.is_awaitable(timeline) && !state_.timelines.is_idle(timeline);
    const std::size_t slack = std::max(shares ? sharing_slack() : 0, stitching_slack());
    if (excess_bytes(index != 0 ? segment_for(wanted) : wanted, who) <= slack) return {};
    const bool borrows = shares && acquirer_.can_wait_in_stream(who);
    if (const allocation found =
            borrows ? from_held(index, wanted, who, state_.timelines.all_from(who.timeline)) : allocation{})
      return found;
    const std::size_t growth = growth_for(wanted, who);
    const std::size_t least_saving = std::max(state_.main.pages().page_bytes(), state_.counts.peak_live_bytes / 256);
    if (chosen_ != strategy::best_fit || growth < least_saving || wanted.bytes < least_saving) return {};
    return acquirer_.stitch(wanted, who, borrows, growth - least_saving);
  }

  /// Any idle memory, and any new memory that the budget allows. The caches get no new segment.
  allocation by_any_means(request wanted, requester who) {
    arena& main = state_.main;
    state_.empty_caches();
    const timeline_set timelines = state_.timelines.all_from(who.timeline);
    // Pages can move to any place, so only a range loses nothing by a search that misses one.
    const auto effort = [&](std::size_t index) {
      return index == 0 && main.is_paged() ? heap::effort::bounded : heap::effort::exhaustive;
    };
    for (std::size_t index = acquirer_.can_wait_in_stream(who) || who.timeline == 0 ? state_.caches.size() + 1 : 1;
         index-- > 0;) {
      if (const placement place =
              acquirer_.held_place(static_cast<std::uint8_t>(index), wanted, timelines, effort(index)))
        return acquirer_.take(static_cast<std::uint8_t>(index), place, wanted.bytes, who);
    }
    if (const placement place = acquirer_.new_place(wanted, who)) return acquirer_.take(0, place, wanted.bytes, who);
    if (!main.is_paged()) return {};
    const auto affordable = [&](placement each) { return main.missing_bytes(each, wanted.bytes) <= main.room(); };
    if (const placement place = main.find_run(timelines, wanted, heap::effort::bounded, affordable);
        place && main.back(place, wanted.bytes))
      return acquirer_.take(0, place, wanted.bytes, who);
    return acquirer_.stitch(wanted, who, true, main.room());
  }

  /// Gives back just enough for the budget, and then all that is idle, for an upstream that is short itself.
  allocation under_pressure(request wanted, requester who) {
    state_.poll(who.timeline, pool_state::urgency::high);
    if (const allocation found = by_any_means(wanted, who)) return found;
    const auto turn = turn_to_release();
    allocation found;
    // While this thread waits, others may free blocks that it has to wait for in turn.
    for (int round = 0; !found && (round < 2 || (round < most_rounds && state_.deferred.wait_for_streams())); ++round) {
      state_.wait_for_all();
      found = by_any_means(wanted, who);
      if (found || round >= 2) continue;
      const statistics& now = state_.counts;
      // Finding idle pages takes a visit to every large block, so a crowded heap makes room for many requests at once.
      const std::size_t room = growth_for(wanted, who) + (state_.main.is_crowded() ? now.reserved_bytes / 32 : 0);
      const placement place =
          round == 0 && state_.main.is_paged() ? state_.main.find(who.timeline, wanted) : placement{};
      release_idle(state_, round == 0 ? now.budget_bytes - std::min(room, now.budget_bytes) : 0,
                   place ? extent{place.address, place.address + wanted.bytes} : extent{});
      found =
          place && round == 0 ? acquirer_.take(0, acquirer_.new_place(wanted, who), wanted.bytes, who) : allocation{};
      if (!found) found = by_any_means(wanted, who);
    }
    leave_to_lone_stream();
    return found;
  }

  /// One thread at a time gives memory back, so that none fails for lack of what another has on its way back.
  std::unique_lock<std::mutex> turn_to_release() {
    const unlocked meanwhile(state_.mutex);
    return std::unique_lock(releasing_);
  }

  /// Settled blocks do not merge with those that a stream frees.
  void leave_to_lone_stream() {
    if (state_.timelines.count() == 2 && acquirer_.can_wait_in_stream({1}) && !state_.timelines.is_vacant(1))
      state_.transfer(settled, state_.timelines.owner(1));
  }

  pool_state state_;
  block_acquirer acquirer_{state_};
  strategy chosen_;
  bool cached_;
  std::mutex releasing_;
};

}  // namespace warptune::memory::detail
