// The ways in which one request can get a block. Each keeps the order of streams.
#pragma once

#include "release.hpp"
#include "stitch_plan.hpp"

namespace warptune::memory::detail {

class taker {
 public:
  explicit taker(stock& all) : all_(all) {}

  /// Whether the client can be put behind other streams' work while the calling thread goes on.
  bool can_follow(client who) const { return who.lane != 0 && !all_.order.is_graph(who.lane); }

  /// A graph must not keep memory that it has never used.
  owner_id fresh_owner(client who) const { return can_follow(who) ? all_.order.owner(who.lane) : settled; }

  /// Takes a place in any lanes' blocks.
  placed take(std::uint8_t index, spot place, std::size_t bytes, client who) {
    if (!place) return {};
    heap& home = all_[index];
    std::vector<ticket> ahead;
    note_work_on(home, place, bytes, who, ahead);
    put_stream_behind(ahead, who);
    home.prepare();
    return once_done({home.take(place, bytes, fresh_owner(who)), index, place.address}, ahead);
  }

  /// A place that needs no more memory, in the blocks of `lanes`. One in a single block means the fewest waits, and an
  /// old one the shortest.
  spot held_place(std::uint8_t index, request wanted, reach lanes, heap::effort how = heap::effort::bounded) const {
    const heap& home = all_[index];
    const auto backed = [&](spot place) { return index != 0 || all_.main.is_backed(place, wanted.bytes); };
    if (const spot place = home.find(lanes.own, wanted); place && backed(place)) return place;
    // The free neighbours of one owner have merged, so there is no run to look for.
    if (lanes.others == nullptr && (lanes.own == 0 || (all_.order.count() == 2 && !home.holds_any(0)))) return {};
    spot best;
    std::uint64_t best_age = 0;
    for (lane_id lane = 0; lanes.others != nullptr && lane < all_.order.count(); ++lane) {
      const spot place = lanes.has(lane) ? home.in_bins(lane, wanted) : spot{};
      if (!place || !backed(place)) continue;
      const std::uint64_t age =
          all_.order.newest(lane).generation - all_.order.ticket_of(home[place.first].owner).generation;
      if (!best || age > best_age) std::tie(best, best_age) = std::tuple(place, age);
    }
    return best ? best : home.find_run(lanes, wanted, how, backed);
  }

  /// A place of the arena that the client may use at once, with more memory.
  spot new_place(request wanted, client who) {
    if (!all_.main.is_paged()) return all_.main.add_chunk(wanted, fresh_owner(who));
    const spot place = all_.main.find(who.lane, wanted);
    return place && all_.main.back(place, wanted.bytes) ? place : spot{};
  }

  /// The stitched block that such a request got before, if its memory is free again.
  placed stitch_as_before(request wanted, spot usual, client who) {
    const views::seat known = all_.seconds.recall(wanted, usual);
    if (!known) return {};
    all_.seconds.list_parts(known, wanted.bytes, parts_);
    const std::size_t least = std::ranges::min(parts_, {}, &stretch::bytes).bytes();
    const auto look_in = [&](block_id first, std::uintptr_t end) {
      for (stretch& part : parts_) {
        if (part.end <= end && part.start >= all_.main[first].address) part.first = first;
      }
    };
    all_.main.for_each_run({who.lane}, look_in, std::max(std::bit_floor(least), all_.main.pages().page_bytes() / 4));
    return std::ranges::count(parts_, 0U, &stretch::first) == 0 ? take_parts(known, wanted, who) : placed{};
  }

  /// A block from scattered memory in `lanes`, and from at most `most_growth` new bytes. Making room among the views
  /// lets go of the lock.
  placed stitch(request wanted, client who, bool from_all, std::size_t most_growth) {
    arena& main = all_.main;
    if (!main.pages().has_pieces()) return {};
    if (all_.seconds.is_full()) unmap_views(all_, all_.seconds.remove_oldest(all_.order));
    const reach lanes = from_all ? all_.order.all_from(who.lane) : reach{who.lane};
    main.list_stretches(lanes, idle_);
    views::seat chosen = all_.seconds.find(wanted, idle_, parts_);
    if (!chosen) {
      if (const std::size_t lacking = stitch_plan(main.pages(), idle_, wanted).lacking_bytes(); lacking > 0) {
        const std::uintptr_t end = main.pages().page_ceiling(main[main.free_end(lanes)].address);
        if (round_up(lacking, main.pages().page_bytes()) > most_growth || !main.grow(end, lacking)) return {};
        main.list_stretches(lanes, idle_);
      }
      parts_ = stitch_plan(main.pages(), idle_, wanted).parts();
      if (parts_.size() == 1) return take(0, {parts_[0].first, parts_[0].start}, wanted.bytes, who);
      chosen = all_.seconds.add(main.pages(), parts_);
    }
    if (!chosen) return {};
    all_.seconds.remember(wanted, main.find(who.lane, wanted), chosen);
    return take_parts(chosen, wanted, who);
  }

 private:
  void note_work_on(const heap& home, spot place, std::size_t bytes, client who, std::vector<ticket>& ahead) const {
    home.for_each_owner(place, bytes, [&](owner_id owner) {
      const ticket point = all_.order.ticket_of(owner);
      if (point.lane != who.lane && !all_.order.has_passed(point)) add_ticket(ahead, point);
    });
  }

  /// Leaves in `ahead` what the host has to wait for instead.
  void put_stream_behind(std::vector<ticket>& ahead, client who) {
    if (ahead.empty() || !can_follow(who)) return;
    for (; !ahead.empty(); ahead.pop_back(), ++all_.counts.stream_waits)
      all_.system.make_wait(who.stream, all_.order.event_of(ahead.back()));
    all_.order.mark(who.lane, who.stream);  // for the rest of a cache's segment
  }

  placed take_parts(views::seat place, request wanted, client who) {
    std::vector<ticket> ahead;
    for (const stretch& each : parts_) note_work_on(all_.main, {each.first, each.start}, each.bytes(), who, ahead);
    put_stream_behind(ahead, who);
    views::view& chosen = all_.seconds[place.view];
    all_.main.take_all(parts_, fresh_owner(who), chosen.parts);
    chosen.block_bytes = wanted.bytes;
    all_.seconds.note_use(chosen);
    ++all_.counts.stitched_allocations;
    return once_done({place.view, placed::stitched, chosen.addresses.start + place.offset}, ahead);
  }

  placed once_done(placed found, const std::vector<ticket>& ahead) {
    try {
      all_.wait_for(ahead);
      return found;
    } catch (...) {
      all_.hold({found, ahead});
      throw;
    }
  }

  stock& all_;
  std::vector<stretch> idle_;  // kept for their capacity
  std::vector<stretch> parts_;
};

}  // namespace warptune::memory::detail
