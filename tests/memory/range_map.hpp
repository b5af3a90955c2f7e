// Values for ranges of addresses that do not overlap.
#pragma once

#include <map>
#include <vector>
#include <warptune/memory/detail/source.hpp>

template <class Value>
class range_map {
 public:
  using extent = warptune::memory::detail::extent;
  struct entry {
    extent where;
    Value value;
  };

  /// Whole entries that touch `range`, in order.
  std::vector<entry> touching(extent range) const {
    std::vector<entry> found;
    for (auto each = by_end_.upper_bound(range.start); each != by_end_.end() && each->second.where.start < range.end;
         ++each)
      found.push_back(each->second);
    return found;
  }

  void erase(extent range) {
    for (const entry& old : touching(range)) {
      by_end_.erase(old.where.end);
      if (old.where.start < range.start) by_end_[range.start] = {{old.where.start, range.start}, old.value};
      if (old.where.end > range.end) by_end_[old.where.end] = {{range.end, old.where.end}, old.value};
    }
  }

  void set(extent range, Value value) {
    erase(range);
    by_end_[range.end] = {range, std::move(value)};
  }

  bool empty() const { return by_end_.empty(); }

 private:
  std::map<std::uintptr_t, entry> by_end_;
};
