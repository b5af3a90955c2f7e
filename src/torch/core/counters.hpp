// A device's statistics, with the meanings of torch.cuda.memory_stats.
#pragma once

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <warptune/memory/detail/bins.hpp>

namespace warptune::pytorch {

/// PyTorch rounds every block up to this, and aligns it so.
inline constexpr std::size_t block_alignment = 512;

constexpr std::size_t rounded(std::size_t bytes) { return memory::detail::round_up(bytes, block_alignment); }

/// PyTorch counts blocks of up to 1 MiB under "small_pool", and the others under "large_pool".
enum class size_class : bool { small, large };

constexpr size_class class_of(std::size_t bytes) {
  return bytes <= std::size_t{1} << 20U ? size_class::small : size_class::large;
}

struct counter {
  std::size_t current = 0;
  std::size_t peak = 0;
  std::size_t added = 0;
  std::size_t removed = 0;

  void add(std::size_t amount) {
    current += amount;
    peak = std::max(peak, current);
    added += amount;
  }

  void remove(std::size_t amount) {
    assert(amount <= current);
    current -= amount;
    removed += amount;
  }
};

struct classed_counter {
  counter all;
  counter small;
  counter large;

  void add(size_class kind, std::size_t amount) {
    all.add(amount);
    of(kind).add(amount);
  }

  void remove(size_class kind, std::size_t amount) {
    all.remove(amount);
    of(kind).remove(amount);
  }

  counter& of(size_class kind) { return kind == size_class::small ? small : large; }

  void reset_peaks() {
    for (counter* each : {&all, &small, &large}) each->peak = each->current;
  }

  void reset_totals() {
    for (counter* each : {&all, &small, &large}) each->added = each->removed = 0;
  }
};

struct device_counters {
  // A block is allocated until its tensor frees it. It is active until the streams of `record_stream` are done too.
  classed_counter allocated_blocks;
  classed_counter allocated_bytes;
  classed_counter active_blocks;
  classed_counter active_bytes;
  classed_counter requested_bytes;  // of the active blocks, before rounding
  classed_counter reserved_bytes;   // small and large blocks share the pool's memory, which counts as large

  // Of private pools alone. PyTorch leaves its expandable segments out of these too.
  classed_counter segments;
  classed_counter inactive_split_blocks;  // free, in a segment that has active blocks
  classed_counter inactive_split_bytes;

  struct event_counts {
    std::size_t retries = 0;
    std::size_t out_of_memory = 0;
    std::size_t waits_for_all_streams = 0;
    std::size_t upstream_allocations = 0;
    std::size_t upstream_frees = 0;
  } events;

  template <class Visit>
  void for_each(Visit visit) {
    for (classed_counter* each : {&allocated_blocks, &allocated_bytes, &active_blocks, &active_bytes, &requested_bytes,
                                  &reserved_bytes, &segments, &inactive_split_blocks, &inactive_split_bytes})
      visit(*each);
  }
};

}  // namespace warptune::pytorch
