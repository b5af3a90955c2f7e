// A heap with memory behind it. Only this class takes memory from the upstream, so only it guards the budget.
#pragma once

#include "../statistics.hpp"
#include "heap.hpp"
#include "pages.hpp"

namespace warptune::memory::detail {

class arena : public heap {
 public:
  arena(source& upstream, bool buddy, statistics& counts) : heap(buddy), upstream_(upstream), counts_(counts) {
    const source::traits kind = upstream.describe();
    if (kind.page_bytes == 0) return;
    // Addresses cost nothing, and with plenty of them a hole never stands in the way: its pages move elsewhere.
    const std::size_t most =
        std::clamp(counts.budget_bytes, kind.page_bytes, std::max(kind.capacity_bytes, kind.page_bytes));
    for (std::size_t bytes = std::min(16 * std::bit_ceil(most), most_bytes); !paged_; bytes /= 2) {
      if (bytes < kind.page_bytes) throw out_of_memory(most, counts);
      const std::uintptr_t start = address_of(upstream.allocate(bytes));
      if (start == 0) continue;
      open_range(start, bytes);
      pages_ = page_map(start, kind.page_bytes, kind.has_pieces);
      paged_ = true;
    }
  }
  arena(const arena&) = delete;
  arena& operator=(const arena&) = delete;

  ~arena() {
    for (const auto& each : segments()) {
      if (paged_)
        pages_.for_each_run(true, {each.start, each.start + each.bytes}, [&](extent run) { upstream_.unmap(run); });
      if (each.bytes != 0) upstream_.deallocate(pointer_to(each.start), each.bytes);
    }
  }

  bool is_paged() const { return paged_; }
  const page_map& pages() const { return pages_; }
  bool is_backed(placement place, std::size_t bytes) const {
    return pages_.covers(place.address, place.address + bytes);
  }

  /// What the budget still allows. It may have been lowered below what is held.
  std::size_t room() const { return counts_.budget_bytes - std::min(counts_.budget_bytes, counts_.reserved_bytes); }

  /// The bytes that the pool would have to take to use a place.
  std::size_t missing_bytes(placement place, std::size_t bytes) const {
    std::size_t missing = 0;
    if (paged_)
      pages_.for_each_run(false, {place.address, place.address + bytes}, [&](extent run) { missing += run.bytes(); });
    return missing;
  }

  /// Maps the pages that a place lacks, if the budget and the upstream allow it.
  bool back(placement place, std::size_t bytes) {
    const std::size_t missing = missing_bytes(place, bytes);
    if (missing == 0 || missing > room()) return missing == 0;
    if (stepped(missing) > missing && grow(place.address, stepped(missing))) return true;
    return grow(place.address, missing_bytes(place, bytes));
  }

  /// Maps `bytes` more, in the first pages from `start` on that have no memory.
  bool grow(std::uintptr_t start, std::size_t bytes) {
    bytes = round_up(bytes, pages_.page_bytes());
    bool mapped = bytes <= room();
    pages_.for_each_run(false, {start, range().end}, [&](extent run) {
      run.end = run.start + std::min(run.bytes(), bytes);
      bytes -= run.bytes();
      mapped = mapped && (run.bytes() == 0 || map(run));
    });
    return mapped && bytes == 0;
  }

  /// A place in a new chunk. Chunks grow with the pool, and shrink as it nears its budget.
  placement add_chunk(request wanted, owner_id owner) {
    const std::size_t least = wanted.alignment <= chunk_alignment_ ? wanted.bytes : wanted.padded();
    if (paged_ || least > room()) return {};
    const std::size_t step = std::clamp(std::bit_floor(counts_.reserved_bytes / 8), least_chunk, most_step);
    const std::size_t generous = std::max(step, round_up(span({least}), least_chunk));
    const std::size_t bytes = generous <= room() ? generous : std::max(least, std::bit_floor(room() / 2));
    block_id first = allocate_chunk(bytes, owner);
    if (first == 0 && bytes > least) first = allocate_chunk(least, owner);
    const placement place{first, round_up((*this)[first].address, wanted.alignment)};
    if (first == 0 || wanted.alignment > chunk_alignment_ || place.address == (*this)[first].address) return place;
    chunk_alignment_ = granule;
    const auto& chunk = segments()[(*this)[first].segment];
    return place.address + wanted.bytes <= chunk.start + chunk.bytes ? place : add_chunk(wanted, owner);
  }

  /// Takes memory until `bytes` are held, which is within the budget.
  bool reserve(std::size_t bytes) {
    if (bytes <= counts_.reserved_bytes) return true;
    const std::size_t unit = paged_ ? pages_.page_bytes() : granule;
    const std::size_t missing = std::min(round_up(bytes - counts_.reserved_bytes, unit), room() / unit * unit);
    return missing == 0 || (paged_ ? grow(range().start, missing) : allocate_chunk(missing, settled) != 0);
  }

  /// Gives a run of pieces or a chunk to the upstream. It may wait for the device, and changes nothing here.
  void release(extent idle) const noexcept {
    paged_ ? upstream_.unmap(idle) : upstream_.deallocate(pointer_to(idle.start), idle.bytes());
  }

  void note_released(extent idle) {
    assert(idle.bytes() <= counts_.reserved_bytes);
    if (paged_) pages_.remove(idle);
    ++counts_.upstream_calls;
    counts_.reserved_bytes -= idle.bytes();
  }

  /// Calls `visit` with each free range that is held, in blocks of `least_bytes` or next to them.
  template <class Visit>
  void for_each_free_range(timeline_set timelines, Visit visit, std::size_t least_bytes = granule) const {
    const auto in_run = [&](block_id first, std::uintptr_t end) {
      const extent run{(*this)[first].address, end};
      if (!paged_) return visit(free_range{run, first});
      pages_.for_each_run(true, run, [&](extent held) {
        visit(free_range{{std::max(held.start, run.start), std::min(held.end, run.end)}, first});
      });
    };
    for_each_run(timelines, in_run, least_bytes);
  }

  /// The free ranges that hold a whole page or the edge of one, by address. It skips those of small blocks alone, and
  /// in a crowded heap all that have no block of a page.
  void list_free_ranges(timeline_set timelines, std::vector<free_range>& all) const {
    all.clear();
    const auto add = [&](free_range each) {
      if (pages_.page_ceiling(each.start) <= each.end) all.push_back(each);
    };
    for_each_free_range(timelines, add, pages_.page_bytes() / (is_crowded() ? 1 : 4));
    std::ranges::sort(all, {}, &free_range::start);
  }

 private:
  static constexpr std::size_t least_chunk = std::size_t{2} << 20U;
  static constexpr std::size_t most_step = std::size_t{1} << 30U;
  static constexpr std::size_t usual_piece = std::size_t{16} << 20U;

  extent range() const { return {segments().front().start, segments().front().start + segments().front().bytes}; }

  /// A large pool does not grow by single pages, if it fills its range from the bottom.
  std::size_t stepped(std::size_t missing) const {
    if (!pages_.has_pieces() || buddy_) return missing;
    return std::max(missing, std::min(counts_.reserved_bytes / 256, room() / 2) & ~(pages_.page_bytes() - 1));
  }

  /// The driver's time goes with the number of pieces, and the memory that a small block pins with their size.
  std::size_t piece_bytes(std::size_t added) const {
    const std::size_t wanted = std::max(usual_piece, (counts_.reserved_bytes + added) / 128);
    return std::max(pages_.page_bytes(),
                    std::bit_floor(std::min(wanted, std::max(counts_.budget_bytes / 1024, added / 64))));
  }

  void note_taken(std::size_t bytes) {
    assert(bytes <= room());
    counts_.reserved_bytes += bytes;
    counts_.peak_reserved_bytes = std::max(counts_.peak_reserved_bytes, counts_.reserved_bytes);
  }

  block_id allocate_chunk(std::size_t bytes, owner_id owner) {
    const std::uintptr_t start = address_of(upstream_.allocate(bytes));
    ++counts_.upstream_calls;
    if (start == 0) return 0;
    note_taken(bytes);
    return add_segment(start, bytes, owner);
  }

  bool map(extent run) {
    const std::size_t piece = piece_bytes(run.bytes());
    pages_.prepare(run.end);
    ++counts_.upstream_calls;
    if (!upstream_.map(run, piece)) return false;
    pages_.add(run, piece);
    note_taken(run.bytes());
    return true;
  }

  source& upstream_;
  statistics& counts_;
  page_map pages_;
  bool paged_ = false;
  std::size_t chunk_alignment_ = 512;  // what cudaMalloc gives, though it promises less; until a chunk shows otherwise
};

}  // namespace warptune::memory::detail
