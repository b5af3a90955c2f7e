// The inside of a pool: it takes the lock and keeps the books of live blocks.
#pragma once

#include "block_users.hpp"
#include "live_table.hpp"
#include "placer.hpp"
#include "recorder.hpp"

namespace warptune::memory::detail {

class ledger {
 public:
  static constexpr std::size_t most_alignment = std::size_t{2} << 20U;

  ledger(source& system, const settings& chosen)
      : counts_{.budget_bytes = chosen.budget_bytes}, placer_(system, chosen.strategy, counts_) {}
  ledger(const ledger&) = delete;
  ledger& operator=(const ledger&) = delete;

  ~ledger() {
    try {
      const std::scoped_lock lock(all().mutex);
      all().wait_for_all();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a lost device runs no more work
    }
    if (live_.size() > 0 || !all().graphs.empty()) all().system.wait_for_device();
  }

  // Each of these four is one function with no call on its usual path, whatever the compiler makes of its caller.

  [[gnu::flatten, gnu::noinline]] void* allocate(stream_identity who, stream_handle stream, std::size_t bytes,
                                                 std::size_t alignment) {
    const std::scoped_lock lock(all().mutex);
    if (who.capture != 0) [[unlikely]]
      return allocate_in_capture(who, stream, bytes, alignment);
    const lane_id lane = all().lane_for(who.stream, stream);
    if (lane == 0 && all().order.count() > 1) [[unlikely]]
      all().poll_now_and_then(0, bytes);
    return allocate_in({lane, stream}, bytes, alignment);
  }

  [[gnu::flatten, gnu::noinline]] void deallocate(stream_identity who, stream_handle stream, void* block) {
    const std::scoped_lock lock(all().mutex);
    live_table::entry& found = entry_of(block);
    if (who.capture != 0 || found.noted) [[unlikely]]
      return deallocate_with_users(who, stream, found);
    const lane_id lane = all().lane_for(who.stream, stream);
    all().order.mark(lane, stream);
    strike(found, lane, [&](placed gone) { all().give(gone, lane); });
  }

  /// For a registered stream. Null if a capture may be under way, so that the stream has to be asked.
  [[gnu::flatten, gnu::noinline]] void* try_allocate(client who, std::size_t bytes, std::size_t alignment) {
    const std::scoped_lock lock(all().mutex);
    return all().graphs.has_open_scope() ? nullptr : allocate_in(who, bytes, alignment);
  }

  [[gnu::flatten, gnu::noinline]] bool try_deallocate(client who, void* block) {
    const std::scoped_lock lock(all().mutex);
    live_table::entry& found = entry_of(block);
    if (all().graphs.has_open_scope() || found.noted) [[unlikely]]
      return false;
    all().order.mark_later(who.lane, who.stream);
    strike(found, who.lane, [&](placed gone) { all().give(gone, who.lane); });
    return true;
  }

  void record_stream(stream_identity who, stream_handle stream, void* block) {
    const std::scoped_lock lock(all().mutex);
    live_table::entry& found = entry_of(block);
    users_.note_use(found.address, {all().lane_for(who, stream), stream});
    found.noted = true;
  }

  bool owns(const void* block) {
    const std::scoped_lock lock(all().mutex);
    return live_.find(address_of(block)) != nullptr;
  }

  void reserve(std::size_t bytes) {
    const std::scoped_lock lock(all().mutex);
    if (bytes > std::min(counts_.budget_bytes, most_bytes) || !all().main.reserve(bytes)) refuse(bytes);
  }

  void trim(std::size_t bytes) {
    const std::scoped_lock lock(all().mutex);
    placer_.trim(bytes);
  }

  statistics stats() {
    const std::scoped_lock lock(all().mutex);
    return measured();
  }

  void record(std::ostream* trace) {
    const std::scoped_lock lock(all().mutex);
    recorder_ = trace != nullptr ? std::make_unique<recorder>(*trace) : nullptr;
  }

  /// Calls `work` with the stock, under the lock.
  template <class Work>
  auto with_stock(Work work) {
    const std::scoped_lock lock(all().mutex);
    return work(all());
  }

 private:
  stock& all() { return placer_.all(); }

  live_table::entry& entry_of(const void* block) {
    live_table::entry* found = live_.find(address_of(block));
    if (found == nullptr) [[unlikely]]
      refuse_unknown(block);
    return *found;
  }

  /// Blocks whose sizes are multiples of their alignment leave no gaps between each other.
  request request_for(std::size_t bytes, std::size_t alignment) {
    if ((alignment & (alignment - 1)) != 0 || alignment > most_alignment) [[unlikely]]
      refuse_alignment(alignment);
    if (bytes > most_bytes) [[unlikely]]
      refuse(bytes);
    live_.prepare();
    alignment = std::max(alignment, granule);
    return {round_up(bytes, std::min(alignment, most_rounding)), alignment};
  }

  void* allocate_in(client who, std::size_t bytes, std::size_t alignment) {
    const request wanted = request_for(bytes, alignment);
    return enter(placer_.allocate(wanted, who), wanted, bytes, who.lane);
  }

  [[gnu::noinline]] void* allocate_in_capture(stream_identity who, stream_handle stream, std::size_t bytes,
                                              std::size_t alignment) {
    const request wanted = request_for(bytes, alignment);
    const lane_id lane = all().lane_for(who, stream);
    void* block = enter(placer_.allocate_for_graph(wanted, {lane, stream}), wanted, bytes, lane);
    users_.note_birth(address_of(block), lane);
    entry_of(block).noted = true;
    return block;
  }

  void* enter(placed found, request wanted, std::size_t bytes, lane_id lane) {
    if (!found) [[unlikely]]
      refuse(bytes);
    const std::uintptr_t address = found.address;
    live_.insert({address, found.id, found.heap, false, static_cast<std::uint16_t>(wanted.bytes - bytes)});
    counts_.live_bytes += bytes;
    counts_.peak_live_bytes = std::max(counts_.peak_live_bytes, counts_.live_bytes);
    ++counts_.allocations;
    if (recorder_) [[unlikely]]
      recorder_->allocated(address, bytes, all(), lane, wanted.alignment);
    return pointer_to(address);
  }

  template <class Free>
  void strike(live_table::entry& found, lane_id lane, Free free) {
    const placed gone{found.id, found.heap, found.address};
    const std::size_t bytes = all().bytes_of(gone) - found.padding;
    free(gone);
    live_.erase(&found);
    if (live_.size() == 0) placer_.note_idle();
    counts_.live_bytes -= bytes;
    if (recorder_) [[unlikely]]
      recorder_->freed(gone.address, bytes, all(), lane);
  }

  /// A failed capture makes no graph, and does not tell which it was. A graph's block then just goes back to its own.
  [[gnu::noinline]] void deallocate_with_users(stream_identity who, stream_handle stream, live_table::entry& found) {
    if (who.capture == stream_identity::failed_capture && users_.is_in_graph(found.address)) who = {};
    const lane_id lane = all().lane_for(who, stream);
    strike(found, lane, [&](placed gone) { users_.free(gone, {lane, stream}); });
    if (lane != 0) all().poll_now_and_then(lane);
  }

  statistics measured() {
    all().collect();
    statistics now = counts_;
    now.live_blocks = live_.size();
    now.graph_bytes = all().graph_bytes();
    const auto add = [&](extent idle) {
      now.free_bytes += idle.bytes();
      now.largest_free_bytes = std::max(now.largest_free_bytes, idle.bytes());
    };
    const reach lanes = all().order.all_from(0);
    all().main.for_each_stretch(lanes, add);
    for (const heap& cache : all().caches)
      cache.for_each_run(lanes, [&](block_id first, std::uintptr_t end) { add({cache[first].address, end}); });
    return now;
  }

  [[noreturn, gnu::noinline]] void refuse(std::size_t bytes) {
    ++counts_.failed_allocations;
    throw out_of_memory(bytes, measured());
  }

  [[noreturn, gnu::noinline]] static void refuse_alignment(std::size_t alignment) {
    throw std::invalid_argument("an alignment is a power of two up to 2 MiB, and not " + std::to_string(alignment));
  }

  [[noreturn, gnu::noinline]] static void refuse_unknown(const void* block) {
    char address[32];
    std::snprintf(address, sizeof address, "%p", block);
    throw std::invalid_argument(std::string(address) +
                                " is no live block of this pool: it was freed already, or it came from elsewhere");
  }

  statistics counts_;
  placer placer_;
  live_table live_;
  block_users users_{placer_.all()};
  std::unique_ptr<recorder> recorder_;
};

}  // namespace warptune::memory::detail
