// Remembers which pages of a range are mapped.
#pragma once

#include <algorithm>
#include <vector>
#include "bins.hpp"

namespace warptune::memory::detail {

class page_map {
 public:
  page_map() = default;
  page_map(std::uintptr_t start, std::size_t page_bytes)
      : start_(start), dense_end_(start), shift_(static_cast<unsigned>(std::countr_zero(page_bytes))) {}

  std::size_t page_bytes() const { return std::size_t{1} << shift_; }
  std::uintptr_t floor(std::uintptr_t address) const { return address_of(page_of(address)); }
  std::uintptr_t ceiling(std::uintptr_t address) const { return floor(address + (std::size_t{1} << shift_) - 1); }

  /// Always true where there is no range.
  bool covers(std::uintptr_t from, std::uintptr_t to) const {
    return to <= dense_end_ || next(false, page_of(from), page_of(to - 1) + 1) > page_of(to - 1);
  }

  /// Calls `visit(from, to)` with each run of pages in that state that touches the addresses. It may change the run.
  template <class Visit>
  void for_each_run(bool mapped, std::uintptr_t from, std::uintptr_t to, Visit visit) const {
    if (from >= to) return;
    const std::size_t last = page_of(to - 1) + 1;
    for (std::size_t page = next(mapped, page_of(from), last); page < last;) {
      const std::size_t end = next(!mapped, page, last);
      visit(address_of(page), address_of(end));
      page = next(mapped, end, last);
    }
  }

  /// Makes room, so that `set` cannot fail.
  void prepare(std::uintptr_t to) { words_.resize(std::max(words_.size(), page_of(to) / 64 + 1)); }

  void set(bool mapped, std::uintptr_t from, std::uintptr_t to) {
    for (std::size_t page = page_of(from); page < page_of(to); ++page) {
      const std::uint64_t bit = std::uint64_t{1} << (page % 64);
      words_[page / 64] = mapped ? words_[page / 64] | bit : words_[page / 64] & ~bit;
    }
    dense_end_ = address_of(next(false, page_of(std::min(from, dense_end_)), SIZE_MAX));
  }

 private:
  std::size_t page_of(std::uintptr_t address) const { return (address - start_) >> shift_; }
  std::uintptr_t address_of(std::size_t page) const { return start_ + (page << shift_); }

  /// The first page in that state from `page` on, or `last`.
  std::size_t next(bool mapped, std::size_t page, std::size_t last) const {
    for (; page < last && page / 64 < words_.size(); page = (page | 63U) + 1) {
      const std::uint64_t word = (mapped ? words_[page / 64] : ~words_[page / 64]) >> (page % 64);
      if (word != 0) return std::min(last, page + static_cast<std::size_t>(std::countr_zero(word)));
    }
    return mapped ? last : std::min(page, last);
  }

  std::uintptr_t start_ = 0;
  std::uintptr_t dense_end_ = UINTPTR_MAX;  // every page below it is mapped
  unsigned shift_ = 0;
  std::vector<std::uint64_t> words_;
};

}  // namespace warptune::memory::detail
