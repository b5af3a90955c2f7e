// A heap with memory behind it. Only this class calls the upstream for memory, so only it guards the budget.
#pragma once

#include "../statistics.hpp"
#include "heap.hpp"
#include "pages.hpp"
#include "source.hpp"

namespace warptune::memory::detail {

class arena : public heap {
 public:
  arena(source& system, bool buddy, statistics& counts) : heap(buddy), system_(system), counts_(counts) {
    const source::traits kind = system.describe();
    if (kind.page_bytes == 0) return;
    // Addresses cost nothing, and with plenty of them a hole never stands in the way: its pages move elsewhere.
    const std::size_t most =
        std::clamp(counts.budget_bytes, kind.page_bytes, std::max(kind.capacity_bytes, kind.page_bytes));
    for (std::size_t bytes = std::min(16 * std::bit_ceil(most), most_bytes); !paged_; bytes /= 2) {
      if (bytes < kind.page_bytes) throw out_of_memory(most, counts);
      const std::uintptr_t start = address_of(system.allocate(bytes));
      if (start == 0) continue;
      open_range(start, bytes);
      pages_ = page_map(start, kind.page_bytes);
      paged_ = true;
    }
  }
  arena(const arena&) = delete;
  arena& operator=(const arena&) = delete;

  ~arena() {
    for (const auto& each : segments()) {
      if (paged_) unmap(each.start, each.start + each.bytes);
      if (each.bytes != 0) system_.deallocate(pointer_to(each.start), each.bytes);
    }
  }

  bool is_paged() const { return paged_; }
  bool is_backed(spot place, std::size_t bytes) const { return pages_.covers(place.address, place.address + bytes); }

  /// The bytes that the pool would have to take to use a place.
  std::size_t missing_bytes(spot place, std::size_t bytes) const {
    std::size_t missing = 0;
    if (paged_)
      pages_.for_each_run(false, place.address, place.address + bytes,
                          [&](auto from, auto to) { missing += to - from; });
    return missing;
  }

  std::size_t room() const { return counts_.budget_bytes - counts_.reserved_bytes; }

  /// Maps the pages that a place lacks, if the budget and the upstream allow it.
  bool back(spot place, std::size_t bytes) {
    bool mapped = missing_bytes(place, bytes) <= room();
    if (!mapped || !paged_) return mapped;
    pages_.for_each_run(false, place.address, place.address + bytes,
                        [&](auto from, auto to) { mapped = mapped && map(from, to); });
    return mapped;
  }

  /// A place in a new chunk. Chunks grow with the pool, and shrink as it nears its budget.
  spot add_chunk(request wanted, owner_id owner) {
    if (paged_ || wanted.padded() > room()) return {};
    const std::size_t step = std::clamp(std::bit_floor(counts_.reserved_bytes / 8), least_chunk, most_step);
    const std::size_t generous = std::max(step, round_up(span(wanted), least_chunk));
    const std::size_t bytes = generous <= room() ? generous : std::max(wanted.padded(), std::bit_floor(room() / 2));
    block_id first = allocate_chunk(bytes, owner);
    if (first == 0 && bytes > wanted.padded()) first = allocate_chunk(wanted.padded(), owner);
    return {first, round_up((*this)[first].address, wanted.alignment)};
  }

  /// Takes memory until `bytes` are held, which is within the budget.
  bool reserve(std::size_t bytes) {
    if (bytes <= counts_.reserved_bytes) return true;
    if (!paged_) {
      const std::size_t missing =
          std::min(round_up(bytes - counts_.reserved_bytes, granule), room() / granule * granule);
      return missing == 0 || allocate_chunk(missing, settled) != 0;
    }
    const auto& range = segments().front();
    bool mapped = bytes <= range.bytes;
    pages_.for_each_run(false, range.start, range.start + range.bytes, [&](auto from, auto to) {
      if (!mapped || bytes <= counts_.reserved_bytes) return;
      const std::uintptr_t enough = pages_.ceiling(from + bytes - counts_.reserved_bytes);
      to = std::min({to, enough, pages_.floor(from + std::min(room(), range.bytes))});
      mapped = from == to || map(from, to);
    });
    return mapped;
  }

  /// Gives back idle memory, the highest first, until at most `bytes` are held. It spares the pages under `kept`.
  /// No queued work may touch any free block.
  void shrink_to(std::size_t bytes, spot kept = {}, std::size_t kept_bytes = 0) {
    if (!paged_) {
      return drop_idle_segments([&](const auto& chunk, owner_id) {
        if (counts_.reserved_bytes <= bytes) return false;
        system_.deallocate(pointer_to(chunk.start), chunk.bytes);
        note(counts_.reserved_bytes - chunk.bytes);
        return true;
      });
    }
    std::vector<std::pair<std::uintptr_t, std::uintptr_t>> idle;
    const auto add = [&](std::uintptr_t start, std::uintptr_t end) {
      pages_.for_each_run(true, pages_.ceiling(start), pages_.floor(end),
                          [&](auto from, auto to) { idle.emplace_back(from, to); });
    };
    const auto add_around_kept = [&](block_id first, std::uintptr_t end) {
      const std::uintptr_t start = (*this)[first].address;
      if (kept) add(start, std::min(end, kept.address));
      add(kept ? std::max(start, kept.address + kept_bytes) : start, end);
    };
    if (is_crowded()) {
      // All free blocks have one owner by now, and so have merged: a smaller one is part of no idle page.
      const auto add_block = [&](block_id id) {
        if ((*this)[id].after != top) add_around_kept(id, (*this)[id].end());
      };
      for (std::size_t lane = 0; lane < bins_.size(); ++lane)
        for_each_free(static_cast<lane_id>(lane), add_block, pages_.page_bytes());
      const block_id last = (*this)[top].before;
      add_around_kept((*this)[last].is_free() ? last : top, segments().front().start + segments().front().bytes);
    } else {
      for_each_run(any_lane, add_around_kept);
    }
    std::ranges::sort(idle);
    for (; !idle.empty() && counts_.reserved_bytes > bytes; idle.pop_back()) {
      const auto [from, to] = idle.back();
      unmap(pages_.floor(to - std::min(to - from, counts_.reserved_bytes - bytes)), to);
    }
  }

  /// Calls `visit` with the length of each stretch of free memory that is held.
  template <class Visit>
  void for_each_stretch(Visit visit) const {
    for_each_run(any_lane, [&](block_id first, std::uintptr_t end) {
      const std::uintptr_t start = (*this)[first].address;
      if (!paged_) return visit(end - start);
      pages_.for_each_run(true, start, end,
                          [&](auto from, auto to) { visit(std::min(to, end) - std::max(from, start)); });
    });
  }

 private:
  static constexpr std::size_t least_chunk = std::size_t{2} << 20U;
  static constexpr std::size_t most_step = std::size_t{1} << 30U;

  void note(std::size_t reserved_bytes) {
    counts_.reserved_bytes = reserved_bytes;
    counts_.peak_reserved_bytes = std::max(counts_.peak_reserved_bytes, reserved_bytes);
    ++counts_.upstream_calls;
  }

  block_id allocate_chunk(std::size_t bytes, owner_id owner) {
    const std::uintptr_t start = address_of(system_.allocate(bytes));
    note(counts_.reserved_bytes + (start != 0 ? bytes : 0));
    return start != 0 ? add_segment(start, bytes, owner) : 0;
  }

  bool map(std::uintptr_t from, std::uintptr_t to) {
    pages_.prepare(to);
    const bool mapped = system_.map(pointer_to(from), to - from);
    if (mapped) pages_.set(true, from, to);
    note(counts_.reserved_bytes + (mapped ? to - from : 0));
    return mapped;
  }

  void unmap(std::uintptr_t start, std::uintptr_t end) {
    pages_.for_each_run(true, start, end, [&](auto from, auto to) {
      system_.unmap(pointer_to(from), to - from);
      pages_.set(false, from, to);
      note(counts_.reserved_bytes - (to - from));
    });
  }

  source& system_;
  statistics& counts_;
  page_map pages_;
  bool paged_ = false;
};

}  // namespace warptune::memory::detail
