// Remembers which pages of a range are mapped, and where its pieces begin.
#pragma once

#include <algorithm>
#include <vector>
#include "bins.hpp"
#include "source.hpp"

namespace warptune::memory::detail {

/// A piece is a run of pages that was mapped as one. Without pieces, and where nothing is mapped, each page is one.
class page_map {
 public:
  page_map() = default;
  page_map(std::uintptr_t start, std::size_t page_bytes, bool has_pieces)
      : start_(start),
        dense_end_(start),
        shift_(static_cast<unsigned>(std::countr_zero(page_bytes))),
        has_pieces_(has_pieces) {}

  bool has_pieces() const { return has_pieces_; }
  std::size_t page_bytes() const { return std::size_t{1} << shift_; }
  std::uintptr_t page_ceiling(std::uintptr_t address) const { return address_of(page_of(address + page_bytes() - 1)); }

  /// The nearest edge of a piece.
  std::uintptr_t floor(std::uintptr_t address) const {
    std::size_t page = page_of(address);
    while (page / 64 < inner_.size() && (inner_[page / 64] >> (page % 64) & 1U) != 0) --page;
    return address_of(page);
  }
  std::uintptr_t ceiling(std::uintptr_t address) const {
    return address_of(next(inner_, false, page_of(page_ceiling(address)), SIZE_MAX));
  }

  /// Always true where there is no range.
  bool covers(std::uintptr_t from, std::uintptr_t to) const {
    return to <= dense_end_ || next(mapped_, false, page_of(from), page_of(to - 1) + 1) > page_of(to - 1);
  }

  /// Calls `visit` with each run of pages in that state that touches the addresses. It may change the run.
  template <class Visit>
  void for_each_run(bool mapped, extent within, Visit visit) const {
    if (within.start >= within.end) return;
    const std::size_t last = page_of(within.end - 1) + 1;
    if (mapped && within.end <= dense_end_) return visit(extent{address_of(page_of(within.start)), address_of(last)});
    for (std::size_t page = next(mapped_, mapped, page_of(within.start), last); page < last;) {
      const std::size_t end = next(mapped_, !mapped, page, last);
      visit(extent{address_of(page), address_of(end)});
      page = next(mapped_, mapped, end, last);
    }
  }

  /// Makes room, so that `add` cannot fail.
  void prepare(std::uintptr_t to) {
    inner_.resize(std::max(inner_.size(), page_of(to) / 64 + 1));
    mapped_.resize(inner_.size());
  }

  void add(extent run, std::size_t piece_bytes) { set(run, true, has_pieces_ ? piece_bytes : page_bytes()); }
  void remove(extent run) { set(run, false, page_bytes()); }

 private:
  using bits = std::vector<std::uint64_t>;

  std::size_t page_of(std::uintptr_t address) const { return (address - start_) >> shift_; }
  std::uintptr_t address_of(std::size_t page) const { return start_ + (page << shift_); }

  void set(extent run, bool mapped, std::size_t piece_bytes) {
    for (std::size_t page = page_of(run.start); page < page_of(run.end); ++page) {
      const auto put = [&](bits& all, bool value) {
        all[page / 64] = (all[page / 64] & ~(std::uint64_t{1} << (page % 64))) | (std::uint64_t{value} << (page % 64));
      };
      put(mapped_, mapped);
      put(inner_, (address_of(page) - run.start) % piece_bytes != 0);
    }
    dense_end_ = address_of(next(mapped_, false, page_of(std::min(run.start, dense_end_)), SIZE_MAX));
  }

  /// The first page with that value from `page` on, or `last`.
  static std::size_t next(const bits& all, bool value, std::size_t page, std::size_t last) {
    for (; page < last && page / 64 < all.size(); page = (page | 63U) + 1) {
      const std::uint64_t word = (value ? all[page / 64] : ~all[page / 64]) >> (page % 64);
      if (word != 0) return std::min(last, page + static_cast<std::size_t>(std::countr_zero(word)));
    }
    return value ? last : std::min(page, last);
  }

  std::uintptr_t start_ = 0;
  std::uintptr_t dense_end_ = UINTPTR_MAX;  // every page below it is mapped
  unsigned shift_ = 0;
  bool has_pieces_ = false;
  bits mapped_;
  bits inner_;  // pages that are not the first of their piece
};

}  // namespace warptune::memory::detail
