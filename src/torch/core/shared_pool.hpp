// A device's memory pool, with the counters and the trace of the memory that it holds.
#pragma once

#include "counters.hpp"
#include "synchronising_source.hpp"

namespace warptune::pytorch {

/// Serves ordinary tensors, and lends segments to private pools.
///
/// The trace shows each byte at one address at a time. So the parts of a stitched block leave their own addresses while
/// it lives, and a lent segment leaves the shared pool.
class shared_pool {
 public:
  shared_pool(const memory::settings& chosen, memory::detail::source& device, device_counters& counters,
              const trace_sink& trace)
      : counters_(counters),
        trace_(trace),
        source_(new synchronising_source(device)),
        pool_(chosen, memory::upstream(source_)) {
    count_changes();
  }

  /// Null if there is no memory that this stream may use.
  void* allocate(std::size_t bytes, stream_handle stream) {
    void* block = unless_out_of_memory([&] { return pool_.allocate(bytes, stream, block_alignment); });
    if (block != nullptr && trace_) trace_stitching(block, bytes, action::unmapped, action::mapped);
    return block;
  }

  void deallocate(void* block, std::size_t bytes, stream_handle stream) {
    if (trace_) trace_stitching(block, bytes, action::mapped, action::unmapped);
    pool_.deallocate(block, stream);
  }

  /// Afterwards any stream may have the blocks that are free now. No capture may be under way.
  void wait_for_device() {
    source_->wait_for_device();
    ++counters_.events.waits_for_all_streams;
  }

  /// Whether so many second addresses have gathered that the pool should get to unmap the old ones.
  bool wants_wait() const {
    return source_->pieces_aliased_since_wait() > memory::detail::aliased_mappings::most_pieces;
  }

  /// Memory that no queued work can touch, or null.
  void* lend(std::size_t bytes) {
    void* segment = unless_out_of_memory([&] { return pool_.allocate_sync(bytes, block_alignment); });
    if (segment != nullptr && trace_) trace_all(action::unmapped, impl().memory_of(segment));
    return segment;
  }

  /// No queued work may touch the segment.
  void take_back(void* segment) {
    if (trace_) trace_all(action::mapped, impl().memory_of(segment));
    pool_.deallocate_sync(segment);
  }

  /// Only what was free at the last wait can go back.
  void trim(std::size_t bytes) {
    pool_.trim(bytes);
    count_changes();
  }

  void limit_budget(std::size_t bytes) { pool_.limit_budget(bytes); }
  void allow_peer(int device) { pool_.allow_peer(device); }
  void record(std::ostream* trace) { pool_.record(trace); }
  memory::statistics stats() const { return pool_.stats(); }
  std::vector<extent> free_ranges() { return impl().free_ranges(); }

 private:
  using action = trace_event::action;

  memory::detail::pool_impl& impl() { return memory::detail::impl_of(pool_); }

  template <class Allocate>
  void* unless_out_of_memory(Allocate allocate) {
    void* block = nullptr;
    try {
      block = allocate();
    } catch (const memory::out_of_memory&) {
      block = nullptr;
    }
    if (source_->has_changes()) count_changes();
    return block;
  }

  void count_changes() {
    for (const auto& [memory, is_taken] : source_->take_changes()) {
      if (is_taken) {
        counters_.reserved_bytes.add(size_class::large, memory.bytes());
        ++counters_.events.upstream_allocations;
      } else {
        counters_.reserved_bytes.remove(size_class::large, memory.bytes());
        ++counters_.events.upstream_frees;
      }
      if (trace_) trace_all(is_taken ? action::mapped : action::unmapped, {memory});
    }
  }

  void trace_stitching(void* block, std::size_t bytes, action of_parts, action of_block) {
    const std::vector<extent> parts = impl().memory_of(block);
    const std::uintptr_t start = address_of(block);
    if (parts.front().start == start) return;
    const extent whole{start, start + rounded(bytes)};
    // The memory leaves one place before it appears in the other.
    if (of_block == action::unmapped) trace_all(of_block, {whole});
    trace_all(of_parts, parts);
    if (of_block == action::mapped) trace_all(of_block, {whole});
  }

  void trace_all(action what, const std::vector<extent>& ranges) const {
    for (const extent each : ranges) trace_({.what = what, .address = each.start, .bytes = each.bytes()});
  }

  device_counters& counters_;
  const trace_sink& trace_;
  synchronising_source* source_;  // the pool owns it
  memory::pool pool_;
};

}  // namespace warptune::pytorch
