// Decides where a request goes, trying ever more costly means.
#pragma once

#include <mutex>
#include "taker.hpp"

namespace warptune::memory::detail {

/// The means, in order: blocks that the stream may use at once; blocks whose streams have finished; more memory, while
/// the pool holds little more than was ever live; other streams' blocks, behind their events; scattered memory,
/// stitched together; more memory within the budget; and last, waiting on the host to give idle memory back and take it
/// anew.
class placer {
 public:
  placer(source& system, strategy chosen, statistics& counts)
      : all_(system, chosen == strategy::buddy || chosen == strategy::caching_buddy,
             chosen != strategy::best_fit && chosen != strategy::buddy, counts),
        chosen_(chosen),
        cached_(!all_.caches.empty()) {}

  stock& all() { return all_; }

  /// For the host and for streams that are not being captured. It may let go of the lock.
  placed allocate(request wanted, client who) {
    if (cached_) return allocate_cached(wanted, who);
    arena& main = all_.main;
    const spot place = main.find(who.lane, wanted);
    if (!place || !main.is_backed(place, wanted.bytes) ||
        (main.is_at_end(place, wanted) && all_.seconds.may_recall(wanted) && all_.seconds.recall(wanted, place)))
        [[unlikely]]
      return allocate_slowly(0, wanted, who);
    main.prepare();
    return {main.take(place, wanted.bytes, all_.order.owner(who.lane)), 0, place.address};
  }

  /// A graph keeps all that it has ever used. So its own holes come first, and it takes none of the caches' segments.
  placed allocate_for_graph(request wanted, client who) {
    spot own = all_.main.in_own(who.lane, wanted);
    if (!own && all_.collect()) own = all_.main.in_own(who.lane, wanted);
    return own && all_.main.is_backed(own, wanted.bytes) ? taker_.take(0, own, wanted.bytes, who)
                                                         : allocate_slowly(0, wanted, who);
  }

  /// Tells that no block is live. The caches then start afresh, so that work which repeats lands where it did before.
  void note_idle() {
    if (cached_ && chosen_ != strategy::caching && all_[1].segment_count() + all_[2].segment_count() > 2)
      all_.empty_caches();
  }

  void trim(std::size_t bytes) {
    if (all_.counts.reserved_bytes <= bytes) return;
    const auto turn = turn_to_release();
    all_.wait_for_all();
    all_.empty_caches();
    release_idle(all_, bytes);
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
  bool would_pin(std::uint8_t index, spot place, request wanted) {
    const block& found = all_[index][place.first];
    return found.bytes > all_.counts.budget_bytes / 8 && found.before == 0 && found.after == 0 &&
           found.bytes / 4 > segment_for(wanted).bytes;
  }

  [[gnu::flatten, gnu::noinline]] placed allocate_cached(request wanted, client who) {
    const std::uint8_t index = wanted.bytes <= most_small ? 1 : 2;
    heap& home = all_[index];
    const spot place = home.find(who.lane, wanted);
    if (!place || would_pin(index, place, wanted)) [[unlikely]]
      return allocate_slowly(index, wanted, who);
    home.prepare();
    return {home.take(place, wanted.bytes, all_.order.owner(who.lane)), index, place.address};
  }

  [[gnu::noinline]] placed allocate_slowly(std::uint8_t index, request wanted, client who) {
    const lane_pin pinned(all_.order, who.lane);
    if (const spot usual = index == 0 && all_.seconds.may_recall(wanted) ? all_.main.find(who.lane, wanted) : spot{}) {
      if (const placed found = taker_.stitch_as_before(wanted, usual, who)) return found;
    }
    if (const spot idle = index != 0 ? all_[index].find(who.lane, wanted) : spot{};
        idle && would_pin(index, idle, wanted))
      all_.empty_caches();
    if (const placed found = from_held(index, wanted, who, {who.lane})) return found;

    const request whole = index != 0 ? segment_for(wanted) : wanted;
    const bool near_limit = excess_bytes(whole, who) > sharing_slack() / 2 || !taker_.can_follow(who);
    const bool settled_any = all_.poll(who.lane, near_limit ? stock::urgency::high : stock::urgency::low);
    if (const placed found = settled_any ? from_held(index, wanted, who, {who.lane}) : placed{}) return found;
    if (const placed found = without_growing(index, wanted, who)) return found;
    if (const placed found = from_arena(index, taker_.new_place(whole, who), wanted, who)) return found;
    return wanted.bytes > all_.counts.budget_bytes - all_.counts.live_bytes ? placed{} : under_pressure(wanted, who);
  }

  /// With caching, what the arena gives becomes a new segment.
  placed from_arena(std::uint8_t index, spot place, request wanted, client who) {
    const std::size_t bytes = index != 0 ? segment_for(wanted).bytes : wanted.bytes;
    const placed found = taker_.take(0, place, bytes, who);
    if (!found || index == 0) return found;
    const block_id first = all_[index].add_segment(place.address, bytes, all_.order.owner(who.lane), found.id);
    return taker_.take(index, {first, place.address}, wanted.bytes, who);
  }

  placed from_held(std::uint8_t index, request wanted, client who, reach lanes) {
    if (const spot place = index != 0 ? taker_.held_place(index, wanted, lanes) : spot{})
      return taker_.take(index, place, wanted.bytes, who);
    if (chosen_ != strategy::caching || index == 0) all_.empty_caches();
    return from_arena(index, taker_.held_place(0, index != 0 ? segment_for(wanted) : wanted, lanes), wanted, who);
  }

  std::size_t growth_for(request wanted, client who) const {
    const spot place = all_.main.is_paged() ? all_.main.find(who.lane, wanted) : spot{};
    return place ? all_.main.missing_bytes(place, wanted.bytes) : wanted.bytes;
  }

  /// By how much growing would leave the pool above what it ever needed.
  std::size_t excess_bytes(request wanted, client who) {
    const statistics& now = all_.counts;
    const std::size_t needed =
        std::max(now.peak_live_bytes, now.live_bytes + wanted.bytes + all_.graph_bytes(who.lane));
    return std::max(now.reserved_bytes + growth_for(wanted, who), needed) - needed;
  }

  /// The excess that keeps streams independent of each other.
  std::size_t sharing_slack() const { return all_.counts.peak_live_bytes / 10 + 32 * mebibyte; }

  /// The excess that saves stitching. It rises with the time spent on that, so work that never repeats stops paying.
  std::size_t stitching_slack() const {
    const std::size_t doublings = std::min<std::size_t>(all_.seconds.pieces_ever_mapped() / 2048, 4);
    return (all_.counts.peak_live_bytes / 128) << doublings;
  }

  placed without_growing(std::uint8_t index, request wanted, client who) {
    bool shares = false;
    for (lane_id lane = 1; lane < all_.order.count() && !shares; ++lane)
      shares = lane != who.lane && !all_.order.is_graph(lane) && !all_.order.is_quiet(lane);
    const std::size_t slack = std::max(shares ? sharing_slack() : 0, stitching_slack());
    if (excess_bytes(index != 0 ? segment_for(wanted) : wanted, who) <= slack) return {};
    const bool borrows = shares && taker_.can_follow(who);
    if (const placed found = borrows ? from_held(index, wanted, who, all_.order.all_from(who.lane)) : placed{})
      return found;
    const std::size_t growth = growth_for(wanted, who);
    const std::size_t least_saving = std::max(all_.main.pages().page_bytes(), all_.counts.peak_live_bytes / 256);
    if (chosen_ != strategy::best_fit || growth < least_saving || wanted.bytes < least_saving) return {};
    return taker_.stitch(wanted, who, borrows, growth - least_saving);
  }

  /// Any idle memory, and any new memory that the budget allows. The caches get no new segment.
  placed by_any_means(request wanted, client who) {
    arena& main = all_.main;
    all_.empty_caches();
    const reach lanes = all_.order.all_from(who.lane);
    // Pages can move to any place, so only a range loses nothing by a search that misses one.
    const auto effort = [&](std::size_t index) {
      return index == 0 && main.is_paged() ? heap::effort::bounded : heap::effort::exhaustive;
    };
    for (std::size_t index = taker_.can_follow(who) || who.lane == 0 ? all_.caches.size() + 1 : 1; index-- > 0;) {
      if (const spot place = taker_.held_place(static_cast<std::uint8_t>(index), wanted, lanes, effort(index)))
        return taker_.take(static_cast<std::uint8_t>(index), place, wanted.bytes, who);
    }
    if (const spot place = taker_.new_place(wanted, who)) return taker_.take(0, place, wanted.bytes, who);
    if (!main.is_paged()) return {};
    const auto affordable = [&](spot each) { return main.missing_bytes(each, wanted.bytes) <= main.room(); };
    if (const spot place = main.find_run(lanes, wanted, heap::effort::bounded, affordable);
        place && main.back(place, wanted.bytes))
      return taker_.take(0, place, wanted.bytes, who);
    return taker_.stitch(wanted, who, true, main.room());
  }

  /// Gives back just enough for the budget, and then all that is idle, for an upstream that is short itself.
  placed under_pressure(request wanted, client who) {
    all_.poll(who.lane, stock::urgency::high);
    if (const placed found = by_any_means(wanted, who)) return found;
    const auto turn = turn_to_release();
    placed found;
    // While this thread waits, others may free blocks that it has to wait for in turn.
    for (int round = 0; !found && (round < 2 || (round < most_rounds && all_.held.wait_for_streams())); ++round) {
      all_.wait_for_all();
      found = by_any_means(wanted, who);
      if (found || round >= 2) continue;
      const statistics& now = all_.counts;
      // Finding idle pages takes a visit to every large block, so a crowded heap makes room for many requests at once.
      const std::size_t room = growth_for(wanted, who) + (all_.main.is_crowded() ? now.reserved_bytes / 32 : 0);
      const spot place = round == 0 && all_.main.is_paged() ? all_.main.find(who.lane, wanted) : spot{};
      release_idle(all_, round == 0 ? now.budget_bytes - std::min(room, now.budget_bytes) : 0,
                   place ? extent{place.address, place.address + wanted.bytes} : extent{});
      found = place && round == 0 ? taker_.take(0, taker_.new_place(wanted, who), wanted.bytes, who) : placed{};
      if (!found) found = by_any_means(wanted, who);
    }
    leave_to_lone_stream();
    return found;
  }

  /// One thread at a time gives memory back, so that none fails for lack of what another has on its way back.
  std::unique_lock<std::mutex> turn_to_release() {
    const unlocked meanwhile(all_.mutex);
    return std::unique_lock(releasing_);
  }

  /// Settled blocks do not merge with those that a stream frees.
  void leave_to_lone_stream() {
    if (all_.order.count() == 2 && taker_.can_follow({1}) && !all_.order.is_vacant(1))
      all_.hand_over(settled, all_.order.owner(1));
  }

  stock all_;
  taker taker_{all_};
  strategy chosen_;
  bool cached_;
  std::mutex releasing_;
};

}  // namespace warptune::memory::detail
