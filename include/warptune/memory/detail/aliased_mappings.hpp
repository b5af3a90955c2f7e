// Second addresses, at which scattered pieces of the range lie side by side. They are kept for the next time.
#pragma once

#include <unordered_map>
#include "arena.hpp"
#include "stream_timelines.hpp"

namespace warptune::memory::detail {

/// A block in an alias touches all its pieces. So an alias has one block at a time, whose free tells when it is unused;
/// and if any of its pieces is idle and settled, no work can touch the alias.
class aliased_mappings {
 public:
  static constexpr std::size_t most_pieces = 8192;

  struct alias {
    extent addresses;          // empty in an unused slot
    std::vector<extent> runs;  // of pieces in the range, in the alias's order
    std::size_t first_piece = 0;
    std::size_t last_piece = 0;
    std::size_t pieces = 0;
    std::uint64_t used_at = 0;
    fence freed;
    std::size_t block_bytes = 0;
    std::vector<block_id> parts;  // the arena's blocks under it, while it is live
  };

  /// A place for a block. Aliases are numbered from 1.
  struct alias_slot {
    std::uint32_t alias = 0;
    std::size_t offset = 0;

    explicit operator bool() const { return alias != 0; }
  };

  aliased_mappings(source& upstream, statistics& counts) : upstream_(upstream), counts_(counts) {}
  aliased_mappings(const aliased_mappings&) = delete;
  aliased_mappings& operator=(const aliased_mappings&) = delete;
  ~aliased_mappings() {
    for (const alias& each : all_) {
      if (each.pieces != 0) upstream_.unmap_again(each.addresses);
    }
  }

  alias& operator[](std::uint32_t id) { return all_[id]; }
  std::size_t pieces_ever_mapped() const { return ever_mapped_; }
  bool is_full() const { return mapped_ > most_pieces; }

  /// Maps the pieces under `parts`, which meet at edges of pieces.
  alias_slot add(const page_map& pages, const std::vector<free_range>& parts) {
    alias made;
    std::vector<extent> pieces;
    for (const free_range& part : parts) {
      const extent run = made.runs.emplace_back(extent{pages.floor(part.start), pages.ceiling(part.end)});
      for (std::uintptr_t at = run.start; at < run.end; at = pieces.back().end)
        pieces.push_back({at, pages.ceiling(at + 1)});
      made.addresses.end += run.bytes();
    }
    const auto slot = std::ranges::find(all_.begin() + 1, all_.end(), 0U, &alias::pieces) - all_.begin();
    if (slot == std::ssize(all_)) all_.emplace_back();
    ++counts_.upstream_calls;
    made.addresses.start = address_of(upstream_.map_again(pieces));
    if (made.addresses.start == 0) return {};
    made.addresses.end += made.addresses.start;
    made.first_piece = pieces.front().bytes();
    made.last_piece = pieces.back().bytes();
    made.pieces = pieces.size();
    mapped_ += made.pieces;
    ever_mapped_ += made.pieces;
    const alias_slot place{static_cast<std::uint32_t>(slot), parts.front().start - made.runs.front().start};
    all_[place.alias] = std::move(made);
    return place;
  }

  /// Lists the memory under a slot, without its blocks.
  void list_parts(alias_slot place, std::size_t bytes, std::vector<free_range>& parts) const {
    parts.clear();
    for (extent run : all_[place.alias].runs) {
      if (parts.empty()) run.start += place.offset;
      run.end = run.start + std::min(run.bytes(), bytes);
      bytes -= run.bytes();
      parts.push_back({run});
    }
  }

  /// A slot in an alias that exists, whose memory then is in `parts`. `idle` is sorted by address.
  alias_slot find(request wanted, const std::vector<free_range>& idle, std::vector<free_range>& parts) const {
    for (std::uint32_t id = 1; id < all_.size(); ++id) {
      const alias& each = all_[id];
      const std::size_t bytes = each.addresses.bytes();
      if (wanted.bytes > bytes || wanted.bytes + each.first_piece + each.last_piece <= bytes) continue;
      const extent opening = each.runs.front();
      const auto around = std::ranges::lower_bound(idle, opening.end, {}, &free_range::end);
      if (around == idle.end()) continue;
      const std::size_t to_last_piece = bytes - each.last_piece + granule;
      const std::size_t offset = round_up(std::max(around->start - std::min(around->start, opening.start),
                                                   to_last_piece - std::min(to_last_piece, wanted.bytes)),
                                          wanted.alignment);
      if (offset >= each.first_piece || offset + wanted.bytes > bytes) continue;
      list_parts({id, offset}, wanted.bytes, parts);
      // An alias may begin and end with the same piece.
      const bool overlap = parts.back().end > parts.front().start && parts.front().end > parts.back().start;
      if (!overlap && std::ranges::all_of(parts, [&](free_range& part) { return locate(part, idle); }))
        return {id, offset};
    }
    return {};
  }

  /// Work that repeats finds the range larger than it was, and would not stitch where it did. It would then need other
  /// aliases further on. So the pool remembers what it did for a request that would have gone to `place`.
  void cache_stitch(request wanted, placement place, alias_slot chosen) {
    if (stitch_cache_.size() >= most_cached_stitches) stitch_cache_.clear();
    stitch_cache_[key_of(wanted, place)] = chosen;
    least_cached_bytes_ = std::min(least_cached_bytes_, wanted.bytes);
  }
  bool may_have_cached(request wanted) const { return wanted.bytes >= least_cached_bytes_; }
  [[gnu::noinline]] alias_slot cached_stitch(request wanted, placement place) const {
    const auto found = stitch_cache_.find(key_of(wanted, place));
    return found != stitch_cache_.end() && found->second.offset % wanted.alignment == 0 ? found->second : alias_slot{};
  }

  void note_use(alias& used) { used.used_at = ++clock_; }

  /// Forgets the aliases that `goes` picks, and gives their addresses, which the caller has to unmap.
  template <class Goes>
  std::vector<extent> remove_if(Goes goes) {
    std::vector<extent> gone;
    gone.reserve(all_.size());
    for (alias& each : all_) {
      if (each.pieces == 0 || !each.parts.empty() || !goes(std::as_const(each))) continue;
      gone.push_back(each.addresses);
      mapped_ -= std::exchange(each, {}).pieces;
    }
    counts_.upstream_calls += gone.size();
    if (!gone.empty())
      std::erase_if(stitch_cache_, [&](const auto& each) { return all_[each.second.alias].pieces == 0; });
    return gone;
  }

  /// The same for a few that no work can touch and that were used longest ago.
  std::vector<extent> remove_oldest(const stream_timelines& timelines) {
    const auto unused = [&](const alias& each) { return each.parts.empty() && timelines.has_passed(each.freed); };
    std::vector<std::pair<std::uint64_t, std::size_t>> ages;
    for (const alias& each : all_) {
      if (each.pieces != 0 && unused(each)) ages.emplace_back(each.used_at, each.pieces);
    }
    std::ranges::sort(ages);
    std::uint64_t newest = 0;
    for (std::size_t at = 0, left = mapped_; at < ages.size() && left > most_pieces - most_pieces / 64; ++at) {
      newest = ages[at].first;
      left -= ages[at].second;
    }
    return remove_if([&](const alias& each) { return unused(each) && each.used_at <= newest; });
  }

 private:
  static constexpr std::size_t most_cached_stitches = 65536;

  /// The request's bytes, its usual address, and the live bytes, which tell one moment of the work from another.
  using stitch_key = std::array<std::size_t, 3>;
  struct stitch_key_hash {
    std::size_t operator()(const stitch_key& key) const noexcept { return (key[0] * 31 + key[1]) * 31 + key[2]; }
  };

  static bool locate(free_range& part, const std::vector<free_range>& idle) {
    const auto around = std::ranges::upper_bound(idle, part.start, {}, &free_range::end);
    if (around == idle.end() || around->start > part.start || around->end < part.end) return false;
    part.first = around->first;
    return true;
  }

  stitch_key key_of(request wanted, placement place) const { return {wanted.bytes, place.address, counts_.live_bytes}; }

  source& upstream_;
  statistics& counts_;
  std::vector<alias> all_ = std::vector<alias>(1);
  std::unordered_map<stitch_key, alias_slot, stitch_key_hash> stitch_cache_;
  std::size_t least_cached_bytes_ = SIZE_MAX;
  std::size_t mapped_ = 0;
  std::size_t ever_mapped_ = 0;
  std::uint64_t clock_ = 0;
};

}  // namespace warptune::memory::detail
