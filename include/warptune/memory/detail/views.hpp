// Second addresses, at which scattered pieces of the range lie side by side. They are kept for the next time.
#pragma once

#include <unordered_map>
#include "arena.hpp"
#include "lanes.hpp"

namespace warptune::memory::detail {

/// A block in a view touches all its pieces. So a view has one block at a time, whose free tells when it is unused; and
/// if any of its pieces is idle and settled, no work can touch the view.
class views {
 public:
  struct view {
    extent addresses;          // empty in an unused slot
    std::vector<extent> runs;  // of pieces in the range, in the view's order
    std::size_t first_piece = 0;
    std::size_t last_piece = 0;
    std::size_t pieces = 0;
    std::uint64_t used_at = 0;
    ticket freed;
    std::size_t block_bytes = 0;
    std::vector<block_id> parts;  // the arena's blocks under it, while it is live
  };

  /// A place for a block. Views are numbered from 1.
  struct seat {
    std::uint32_t view = 0;
    std::size_t offset = 0;

    explicit operator bool() const { return view != 0; }
  };

  views(source& system, statistics& counts) : system_(system), counts_(counts) {}
  views(const views&) = delete;
  views& operator=(const views&) = delete;
  ~views() {
    for (const view& each : all_) {
      if (each.pieces != 0) system_.unmap_again(each.addresses);
    }
  }

  view& operator[](std::uint32_t id) { return all_[id]; }
  std::size_t pieces_ever_mapped() const { return ever_mapped_; }
  bool is_full() const { return mapped_ > most_pieces; }

  /// Maps the pieces under `parts`, which meet at edges of pieces.
  seat add(const page_map& pages, const std::vector<stretch>& parts) {
    view made;
    std::vector<extent> pieces;
    for (const stretch& part : parts) {
      const extent run = made.runs.emplace_back(extent{pages.floor(part.start), pages.ceiling(part.end)});
      for (std::uintptr_t at = run.start; at < run.end; at = pieces.back().end)
        pieces.push_back({at, pages.ceiling(at + 1)});
      made.addresses.end += run.bytes();
    }
    const auto slot = std::ranges::find(all_.begin() + 1, all_.end(), 0U, &view::pieces) - all_.begin();
    if (slot == std::ssize(all_)) all_.emplace_back();
    ++counts_.upstream_calls;
    made.addresses.start = address_of(system_.map_again(pieces));
    if (made.addresses.start == 0) return {};
    made.addresses.end += made.addresses.start;
    made.first_piece = pieces.front().bytes();
    made.last_piece = pieces.back().bytes();
    made.pieces = pieces.size();
    mapped_ += made.pieces;
    ever_mapped_ += made.pieces;
    const seat place{static_cast<std::uint32_t>(slot), parts.front().start - made.runs.front().start};
    all_[place.view] = std::move(made);
    return place;
  }

  /// Lists the memory under a seat, without its blocks.
  void list_parts(seat place, std::size_t bytes, std::vector<stretch>& parts) const {
    parts.clear();
    for (extent run : all_[place.view].runs) {
      if (parts.empty()) run.start += place.offset;
      run.end = run.start + std::min(run.bytes(), bytes);
      bytes -= run.bytes();
      parts.push_back({run});
    }
  }

  /// A seat in a view that exists, whose memory then is in `parts`. `idle` is sorted by address.
  seat find(request wanted, const std::vector<stretch>& idle, std::vector<stretch>& parts) const {
    for (std::uint32_t id = 1; id < all_.size(); ++id) {
      const view& each = all_[id];
      const std::size_t bytes = each.addresses.bytes();
      if (wanted.bytes > bytes || wanted.bytes + each.first_piece + each.last_piece <= bytes) continue;
      const extent opening = each.runs.front();
      const auto around = std::ranges::lower_bound(idle, opening.end, {}, &stretch::end);
      if (around == idle.end()) continue;
      const std::size_t to_last_piece = bytes - each.last_piece + granule;
      const std::size_t offset = round_up(std::max(around->start - std::min(around->start, opening.start),
                                                   to_last_piece - std::min(to_last_piece, wanted.bytes)),
                                          wanted.alignment);
      if (offset >= each.first_piece || offset + wanted.bytes > bytes) continue;
      list_parts({id, offset}, wanted.bytes, parts);
      // A view may begin and end with the same piece.
      const bool overlap = parts.back().end > parts.front().start && parts.front().end > parts.back().start;
      if (!overlap && std::ranges::all_of(parts, [&](stretch& part) { return locate(part, idle); }))
        return {id, offset};
    }
    return {};
  }

  /// Work that repeats finds the range larger than it was, and would not stitch where it did. It would then need other
  /// views further on. So the pool remembers what it did for a request that would have gone to `place`.
  void remember(request wanted, spot place, seat chosen) {
    if (habits_.size() >= most_habits) habits_.clear();
    habits_[occasion(wanted, place)] = chosen;
    least_habit_ = std::min(least_habit_, wanted.bytes);
  }
  bool may_recall(request wanted) const { return wanted.bytes >= least_habit_; }
  [[gnu::noinline]] seat recall(request wanted, spot place) const {
    const auto found = habits_.find(occasion(wanted, place));
    return found != habits_.end() && found->second.offset % wanted.alignment == 0 ? found->second : seat{};
  }

  void note_use(view& used) { used.used_at = ++clock_; }

  /// Forgets the views that `goes` picks, and gives their addresses, which the caller has to unmap.
  template <class Goes>
  std::vector<extent> remove_if(Goes goes) {
    std::vector<extent> gone;
    gone.reserve(all_.size());
    for (view& each : all_) {
      if (each.pieces == 0 || !each.parts.empty() || !goes(std::as_const(each))) continue;
      gone.push_back(each.addresses);
      mapped_ -= std::exchange(each, {}).pieces;
    }
    counts_.upstream_calls += gone.size();
    if (!gone.empty()) std::erase_if(habits_, [&](const auto& each) { return all_[each.second.view].pieces == 0; });
    return gone;
  }

  /// The same for a few that no work can touch and that were used longest ago.
  std::vector<extent> remove_oldest(const lanes& order) {
    const auto unused = [&](const view& each) { return each.parts.empty() && order.has_passed(each.freed); };
    std::vector<std::pair<std::uint64_t, std::size_t>> ages;
    for (const view& each : all_) {
      if (each.pieces != 0 && unused(each)) ages.emplace_back(each.used_at, each.pieces);
    }
    std::ranges::sort(ages);
    std::uint64_t newest = 0;
    for (std::size_t at = 0, left = mapped_; at < ages.size() && left > most_pieces - most_pieces / 64; ++at) {
      newest = ages[at].first;
      left -= ages[at].second;
    }
    return remove_if([&](const view& each) { return unused(each) && each.used_at <= newest; });
  }

 private:
  static constexpr std::size_t most_pieces = 8192;
  static constexpr std::size_t most_habits = 65536;

  /// The request's bytes, its usual address, and the live bytes, which tell one moment of the work from another.
  using occasion_key = std::array<std::size_t, 3>;
  struct occasion_hash {
    std::size_t operator()(const occasion_key& key) const noexcept { return (key[0] * 31 + key[1]) * 31 + key[2]; }
  };

  static bool locate(stretch& part, const std::vector<stretch>& idle) {
    const auto around = std::ranges::upper_bound(idle, part.start, {}, &stretch::end);
    if (around == idle.end() || around->start > part.start || around->end < part.end) return false;
    part.first = around->first;
    return true;
  }

  occasion_key occasion(request wanted, spot place) const { return {wanted.bytes, place.address, counts_.live_bytes}; }

  source& system_;
  statistics& counts_;
  std::vector<view> all_ = std::vector<view>(1);
  std::unordered_map<occasion_key, seat, occasion_hash> habits_;
  std::size_t least_habit_ = SIZE_MAX;
  std::size_t mapped_ = 0;
  std::size_t ever_mapped_ = 0;
  std::uint64_t clock_ = 0;
};

}  // namespace warptune::memory::detail
