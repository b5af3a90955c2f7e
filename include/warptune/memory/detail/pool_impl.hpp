// The inside of a pool: it takes the lock and keeps the books of live blocks.
#pragma once

#include "allocation_policy.hpp"
#include "block_users.hpp"
#include "live_table.hpp"
#include "recorder.hpp"

namespace warptune::memory::detail {

class pool_impl {
 public:
  static constexpr std::size_t most_alignment = std::size_t{2} << 20U;

  pool_impl(source& upstream, const settings& chosen)
      : first_budget_bytes_(chosen.budget_bytes),
        counts_{.budget_bytes = chosen.budget_bytes},
        policy_(upstream, chosen.strategy, counts_) {}
  pool_impl(const pool_impl&) = delete;
  pool_impl& operator=(const pool_impl&) = delete;

  ~pool_impl() {
    try {
      const std::scoped_lock lock(state().mutex);
      state().wait_for_all();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a lost device runs no more work
    }
    const bool has_waited = state().upstream.describe().may_wait_for_events;
    if (live_.size() > 0 || !state().graphs.empty() || !has_waited) state().upstream.wait_for_device();
  }

  // Each of these four is one function with no call on its usual path, whatever the compiler makes of its caller.

  [[gnu::flatten, gnu::noinline]] void* allocate(stream_identity who, stream_handle stream, std::size_t bytes,
                                                 std::size_t alignment) {
    const std::scoped_lock lock(state().mutex);
    if (who.capture != 0) [[unlikely]]
      return allocate_in_capture(who, stream, bytes, alignment);
    const timeline_id timeline = state().timeline_for(who.stream, stream);
    if (timeline == 0 && state().timelines.count() > 1) [[unlikely]]
      state().poll_now_and_then(0, bytes);
    return allocate_in({timeline, stream}, bytes, alignment);
  }

  [[gnu::flatten, gnu::noinline]] void deallocate(stream_identity who, stream_handle stream, void* block) {
    const std::scoped_lock lock(state().mutex);
    live_table::entry& found = entry_of(block);
    if (who.capture != 0 || found.has_users) [[unlikely]]
      return deallocate_with_users(who, stream, found);
    const timeline_id timeline = state().timeline_for(who.stream, stream);
    state().timelines.record_fence(timeline, stream);
    erase_live(found, timeline, [&](allocation gone) { state().free_block(gone, timeline); });
  }

  /// For a registered stream. Null if a capture may be under way, so that the stream has to be asked.
  [[gnu::flatten, gnu::noinline]] void* try_allocate(requester who, std::size_t bytes, std::size_t alignment) {
    const std::scoped_lock lock(state().mutex);
    return state().graphs.has_open_scope() ? nullptr : allocate_in(who, bytes, alignment);
  }

  [[gnu::flatten, gnu::noinline]] bool try_deallocate(requester who, void* block) {
    const std::scoped_lock lock(state().mutex);
    live_table::entry& found = entry_of(block);
    if (state().graphs.has_open_scope() || found.has_users) [[unlikely]]
      return false;
    state().timelines.defer_fence(who.timeline, who.stream);
    erase_live(found, who.timeline, [&](allocation gone) { state().free_block(gone, who.timeline); });
    return true;
  }

  void record_stream(stream_identity who, stream_handle stream, void* block) {
    const std::scoped_lock lock(state().mutex);
    live_table::entry& found = entry_of(block);
    users_.note_use(found.address, {state().timeline_for(who, stream), stream});
    found.has_users = true;
  }

  bool owns(const void* block) {
    const std::scoped_lock lock(state().mutex);
    return live_.find(address_of(block)) != nullptr;
  }

  void reserve(std::size_t bytes) {
    const std::scoped_lock lock(state().mutex);
    if (bytes > std::min(counts_.budget_bytes, most_bytes) || !state().main.reserve(bytes)) refuse(bytes);
  }

  void trim(std::size_t bytes) {
    const std::scoped_lock lock(state().mutex);
    policy_.trim(bytes);
  }

  /// The range of addresses was sized for the first budget, so no later one may be higher.
  void limit_budget(std::size_t bytes) {
    const std::scoped_lock lock(state().mutex);
    counts_.budget_bytes = std::min(first_budget_bytes_, bytes);
  }

  /// The memory behind a live block. It lies at other addresses than the block's if that is stitched.
  std::vector<extent> memory_of(const void* block) {
    const std::scoped_lock lock(state().mutex);
    const live_table::entry& found = entry_of(block);
    const allocation live{found.id, found.heap, found.address};
    if (live.heap != allocation::stitched) return {{live.address, live.address + state().bytes_of(live)}};
    std::vector<extent> parts;
    for (const block_id each : state().aliases[live.id].parts)
      parts.push_back({state().main[each].address, state().main[each].end()});
    return parts;
  }

  /// All memory that is held and free, whichever stream's work may still touch it.
  std::vector<extent> free_ranges() {
    const std::scoped_lock lock(state().mutex);
    const std::vector<std::uint8_t> every(state().timelines.count(), 1);
    std::vector<extent> ranges;
    state().for_each_free_range({.others = every.data()}, [&](extent each) { ranges.push_back(each); });
    return ranges;
  }

  statistics stats() {
    const std::scoped_lock lock(state().mutex);
    return measured();
  }

  void record(std::ostream* trace) {
    const std::scoped_lock lock(state().mutex);
    recorder_ = trace != nullptr ? std::make_unique<recorder>(*trace) : nullptr;
  }

  /// Calls `work` with the state, under the lock.
  template <class Work>
  auto with_state(Work work) {
    const std::scoped_lock lock(state().mutex);
    return work(state());
  }

 private:
  pool_state& state() { return policy_.state(); }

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

  void* allocate_in(requester who, std::size_t bytes, std::size_t alignment) {
    const request wanted = request_for(bytes, alignment);
    return insert_live(policy_.allocate(wanted, who), wanted, bytes, who.timeline);
  }

  [[gnu::noinline]] void* allocate_in_capture(stream_identity who, stream_handle stream, std::size_t bytes,
                                              std::size_t alignment) {
    const request wanted = request_for(bytes, alignment);
    const timeline_id timeline = state().timeline_for(who, stream);
    void* block = insert_live(policy_.allocate_for_graph(wanted, {timeline, stream}), wanted, bytes, timeline);
    users_.note_birth(address_of(block), timeline);
    entry_of(block).has_users = true;
    return block;
  }

  void* insert_live(allocation found, request wanted, std::size_t bytes, timeline_id timeline) {
    if (!found) [[unlikely]]
      refuse(bytes);
    const std::uintptr_t address = found.address;
    assert(address % wanted.alignment == 0);
    assert(state().bytes_of(found) == wanted.bytes);
    live_.insert({address, found.id, found.heap, false, static_cast<std::uint16_t>(wanted.bytes - bytes)});
    counts_.live_bytes += bytes;
    counts_.peak_live_bytes = std::max(counts_.peak_live_bytes, counts_.live_bytes);
    ++counts_.allocations;
    if (recorder_) [[unlikely]]
      recorder_->allocated(address, bytes, state(), timeline, wanted.alignment);
    return pointer_to(address);
  }

  template <class Free>
  void erase_live(live_table::entry& found, timeline_id timeline, Free free) {
    const allocation gone{found.id, found.heap, found.address};
    const std::size_t bytes = state().bytes_of(gone) - found.padding;
    free(gone);
    live_.erase(&found);
    if (live_.size() == 0) policy_.note_idle();
    assert(bytes <= counts_.live_bytes);
    counts_.live_bytes -= bytes;
    if (recorder_) [[unlikely]]
      recorder_->freed(gone.address, bytes, state(), timeline);
  }

  /// A failed capture makes no graph, and does not tell which it was. A graph's block then just goes back to its own.
  [[gnu::noinline]] void deallocate_with_users(stream_identity who, stream_handle stream, live_table::entry& found) {
    if (who.capture == stream_identity::failed_capture && users_.is_in_graph(found.address)) who = {};
    const timeline_id timeline = state().timeline_for(who, stream);
    erase_live(found, timeline, [&](allocation gone) { users_.free(gone, {timeline, stream}); });
    if (timeline != 0) state().poll_now_and_then(timeline);
  }

  statistics measured() {
    state().collect();
    statistics now = counts_;
    now.live_blocks = live_.size();
    now.graph_bytes = state().graph_bytes();
    const auto add = [&](extent idle) {
      now.free_bytes += idle.bytes();
      now.largest_free_bytes = std::max(now.largest_free_bytes, idle.bytes());
    };
    state().for_each_free_range(state().timelines.all_from(0), add);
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

  std::size_t first_budget_bytes_;
  statistics counts_;
  allocation_policy policy_;
  live_table live_;
  block_users users_{policy_.state()};
  std::unique_ptr<recorder> recorder_;
};

}  // namespace warptune::memory::detail
