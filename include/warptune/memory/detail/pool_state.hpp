// All memory that a pool holds, and how freed blocks pass from their streams to everyone.
#pragma once

#include "aliased_mappings.hpp"
#include "deferred_frees.hpp"
#include "light_mutex.hpp"

namespace warptune::memory::detail {

/// Who asks. The timeline is 0 for the host.
struct requester {
  timeline_id timeline = 0;
  stream_handle stream = nullptr;
};

/// Its users hold `mutex`. What waits for the device lets go of it meanwhile, and says so.
class pool_state {
 public:
  pool_state(source& from, bool buddy, bool cached, statistics& totals)
      : upstream(from), counts(totals), main(from, buddy, totals), caches(cached ? 2 : 0) {}
  pool_state(const pool_state&) = delete;
  pool_state& operator=(const pool_state&) = delete;

  heap& operator[](std::size_t index) { return index == 0 ? main : caches[index - 1]; }

  std::size_t bytes_of(allocation taken) {
    if (taken.heap == 0) return main[taken.id].bytes;
    return taken.heap == allocation::stitched ? aliases[taken.id].block_bytes : (*this)[taken.heap][taken.id].bytes;
  }

  /// The timeline of a stream that is not being captured.
  timeline_id timeline_for(std::uint64_t id, stream_handle stream) {
    const timeline_id known = timelines.find(id);
    return known != stream_timelines::none ? known : add_timeline(id, stream);
  }

  timeline_id timeline_for(stream_identity who, stream_handle stream) {
    return who.capture == 0 ? timeline_for(who.stream, stream)
                            : graphs.timeline_for(who, stream, [&] { return vacant_timeline(); });
  }

  /// Frees a block into the open generation of a timeline, whose fence has been recorded or deferred.
  void free_block(allocation gone, timeline_id timeline) {
    if (gone.heap == allocation::stitched) [[unlikely]]
      return free_parts(aliases[gone.id], timeline);
    heap& home = (*this)[gone.heap];
    home.prepare();
    home.free_block(gone.id, timelines.owner(timeline));
  }

  void defer(deferred_free gone) {
    gone.bytes = bytes_of(gone.block);
    unpolled_bytes_ += gone.bytes;
    deferred.add(std::move(gone));
  }

  enum class urgency : bool { low, high };

  /// Settles what other timelines are done with. Only at high urgency are registered streams given an event for that.
  /// False if no block changed hands.
  bool poll(timeline_id own, urgency how) {
    bool any = false;
    const bool own_too = aliases.is_full() || deferred.wait_for_streams() || graphs.wait_for_streams();
    unpolled_bytes_ = 0;
    for (timeline_id timeline = 1; timeline < timelines.count(); ++timeline) {
      if ((timeline == own && !own_too) || timelines.is_vacant(timeline)) continue;
      if (how == urgency::high || own_too) timelines.flush(timeline);
      timelines.poll(timeline,
                     [&](owner_id done) { any |= transfer(done, timeline == own ? timelines.owner(own) : settled); });
    }
    return collect() || any;
  }

  /// The host and deferred frees cannot follow an event, but only wait until it is reached. Were timelines polled only
  /// once memory has run out, all that was freed since the last time would hang on the newest event, and the pool would
  /// grow.
  [[gnu::noinline]] void poll_now_and_then(timeline_id own, std::size_t more_bytes = 0) {
    unpolled_bytes_ += more_bytes;
    if (unpolled_bytes_ > counts.reserved_bytes / 16) poll(own, urgency::low);
  }

  /// Frees what waited for graphs that are gone, or for work that is known to be done. It makes no call.
  bool collect() {
    bool any = false;
    graphs.collect([&](owner_id done) { any |= transfer(done, settled); });
    return deferred.release([&](allocation block, timeline_id owner) { free_block(block, owner); }) || any;
  }

  /// Makes the calling thread wait, without the lock.
  void wait_for(const std::vector<fence>& points) {
    std::vector<event_handle> events;
    for (const fence each : points) {
      if (!timelines.has_passed(each) && !upstream.finished(timelines.event_of(each)))
        events.push_back(timelines.event_of(each));
    }
    counts.host_waits += events.size();
    if (events.empty()) return;
    const unlocked meanwhile(mutex);
    for (const event_handle each : events) upstream.wait_for(each);
  }

  /// Waits without the lock for all that streams have freed so far, and settles it.
  void wait_for_all() {
    poll(0, urgency::high);
    std::vector<fence> points;
    for (timeline_id timeline = 1; timeline < timelines.count(); ++timeline) {
      if (timelines.flush(timeline) && timelines.is_awaitable(timeline)) points.push_back(timelines.newest(timeline));
    }
    wait_for(points);
    poll(0, urgency::low);
  }

  /// False if `from` had no block.
  bool transfer(owner_id from, owner_id to) {
    bool any = false;
    for (std::size_t index = 0; index <= caches.size() && from != to; ++index) any |= (*this)[index].transfer(from, to);
    return any;
  }

  /// Returns the caches' idle segments to the arena.
  [[gnu::noinline]] void empty_caches() {
    for (heap& cache : caches) {
      cache.drop_idle_segments([&](const auto& idle, owner_id owner) {
        main.prepare();
        main.free_block(idle.parent, owner);
        return true;
      });
    }
  }

  /// Calls `visit` with each longest range of memory that is held, and free in one of these timelines.
  template <class Visit>
  void for_each_free_range(timeline_set usable, Visit visit) const {
    main.for_each_free_range(usable, visit);
    for (const heap& cache : caches)
      cache.for_each_run(usable, [&](block_id first, std::uintptr_t end) { visit(extent{cache[first].address, end}); });
  }

  /// The bytes in no live block that only graphs may use, apart from those in one timeline.
  std::size_t graph_bytes(timeline_id except = 0) {
    std::size_t bytes = 0;
    for (timeline_id timeline = 1; timeline < timelines.count() && !graphs.empty(); ++timeline) {
      if (timelines.is_graph(timeline) && timeline != except) bytes += main.free_bytes(timeline);
    }
    return bytes + deferred.graph_bytes();
  }

  source& upstream;
  statistics& counts;
  light_mutex mutex;
  arena main;
  std::vector<heap> caches;
  aliased_mappings aliases{upstream, counts};
  stream_timelines timelines{upstream};
  graph_timelines graphs{upstream, timelines};
  deferred_frees deferred{timelines, graphs};

 private:
  static constexpr timeline_id usual_timelines = 32;
  static constexpr timeline_id most_stream_timelines = 1024;

  [[gnu::noinline]] void free_parts(aliased_mappings::alias& gone, timeline_id timeline) {
    assert(!gone.parts.empty());
    gone.freed = timelines.newest(timeline);
    for (; !gone.parts.empty(); gone.parts.pop_back()) {
      main.prepare();
      main.free_block(gone.parts.back(), timelines.owner(timeline));
    }
  }

  /// Programs that make streams or graphs without end get the timelines of those that have finished. 0 if there is
  /// none.
  timeline_id finished_timeline() {
    collect();
    for (timeline_id timeline = 1; timeline < timelines.count(); ++timeline) {
      if (timelines.is_vacant(timeline)) return timeline;
    }
    if (timelines.of_streams() < usual_timelines) return 0;
    poll(0, urgency::low);
    for (timeline_id timeline = 1; timeline < timelines.count(); ++timeline) {
      if (timelines.is_movable(timeline) && timelines.is_idle(timeline)) return timeline;
    }
    return 0;
  }

  timeline_id new_timeline() {
    const timeline_id timeline = timelines.count();
    if (timeline >= stream_timelines::most)
      throw std::length_error("a pool serves at most 16,000 graphs and streams at a time");
    for (std::size_t index = 0; index <= caches.size(); ++index) (*this)[index].set_timelines(timeline + 1U);
    timelines.add();
    return timeline;
  }

  timeline_id vacant_timeline() {
    const timeline_id timeline = finished_timeline();
    return timeline != 0 ? timeline : new_timeline();
  }

  /// Among very many busy streams, a new one takes over the timeline of another, behind that one's work.
  [[gnu::noinline]] timeline_id add_timeline(std::uint64_t id, stream_handle stream) {
    timeline_id timeline = finished_timeline();
    for (timeline_id tries = timelines.of_streams() >= most_stream_timelines ? timelines.count() : 0;
         timeline == 0 && tries > 0; --tries) {
      last_taken_over_ = static_cast<timeline_id>(last_taken_over_ % (timelines.count() - 1) + 1);
      if (!timelines.is_movable(last_taken_over_)) continue;
      timeline = last_taken_over_;
      upstream.make_wait(stream, timelines.event_of(timelines.newest(timeline)));
      ++counts.stream_waits;
    }
    if (timeline == 0) timeline = new_timeline();
    timelines.assign(timeline, id);
    return timeline;
  }

  std::size_t unpolled_bytes_ = 0;
  timeline_id last_taken_over_ = 0;
};

}  // namespace warptune::memory::detail
