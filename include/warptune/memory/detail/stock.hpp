// All memory that a pool holds, and how freed blocks pass from their streams to everyone.
#pragma once

#include "held_blocks.hpp"
#include "light_mutex.hpp"
#include "views.hpp"

namespace warptune::memory::detail {

/// Who asks. The lane is 0 for the host.
struct client {
  lane_id lane = 0;
  stream_handle stream = nullptr;
};

/// Its users hold `mutex`. What waits for the device lets go of it meanwhile, and says so.
class stock {
 public:
  stock(source& upstream, bool buddy, bool cached, statistics& totals)
      : system(upstream), counts(totals), main(upstream, buddy, totals), caches(cached ? 2 : 0) {}
  stock(const stock&) = delete;
  stock& operator=(const stock&) = delete;

  heap& operator[](std::size_t index) { return index == 0 ? main : caches[index - 1]; }

  std::size_t bytes_of(placed taken) {
    if (taken.heap == 0) return main[taken.id].bytes;
    return taken.heap == placed::stitched ? seconds[taken.id].block_bytes : (*this)[taken.heap][taken.id].bytes;
  }

  /// The lane of a stream that is not being captured.
  lane_id lane_for(std::uint64_t id, stream_handle stream) {
    const lane_id known = order.find(id);
    return known != lanes::none ? known : add_lane(id, stream);
  }

  lane_id lane_for(stream_identity who, stream_handle stream) {
    return who.capture == 0 ? lane_for(who.stream, stream)
                            : graphs.lane_for(who, stream, [&] { return vacant_lane(); });
  }

  /// Frees a block into the open generation of a lane, which has been marked.
  void give(placed gone, lane_id lane) {
    if (gone.heap == placed::stitched) [[unlikely]]
      return give_parts(seconds[gone.id], lane);
    heap& home = (*this)[gone.heap];
    home.prepare();
    home.give(gone.id, order.owner(lane));
  }

  void hold(held_block gone) {
    gone.bytes = bytes_of(gone.block);
    unpolled_bytes_ += gone.bytes;
    held.add(std::move(gone));
  }

  enum class urgency : bool { low, high };

  /// Settles what other lanes are done with. Only at high urgency are registered streams given an event for that.
  /// False if no block changed hands.
  bool poll(lane_id own, urgency how) {
    bool any = false;
    const bool own_too = seconds.is_full() || held.wait_for_streams() || graphs.wait_for_streams();
    unpolled_bytes_ = 0;
    for (lane_id lane = 1; lane < order.count(); ++lane) {
      if ((lane == own && !own_too) || order.is_vacant(lane)) continue;
      if (how == urgency::high || own_too) order.flush(lane);
      order.poll(lane, [&](owner_id done) { any |= hand_over(done, lane == own ? order.owner(own) : settled); });
    }
    return collect() || any;
  }

  /// The host and held blocks cannot follow an event, but only wait until it is reached. Were lanes polled only once
  /// memory has run out, all that was freed since the last time would hang on the newest event, and the pool would
  /// grow.
  [[gnu::noinline]] void poll_now_and_then(lane_id own, std::size_t more_bytes = 0) {
    unpolled_bytes_ += more_bytes;
    if (unpolled_bytes_ > counts.reserved_bytes / 16) poll(own, urgency::low);
  }

  /// Frees what waited for graphs that are gone, or for work that is known to be done. It makes no call.
  bool collect() {
    bool any = false;
    graphs.collect([&](owner_id done) { any |= hand_over(done, settled); });
    return held.release([&](placed block, lane_id heir) { give(block, heir); }) || any;
  }

  /// Makes the calling thread wait, without the lock.
  void wait_for(const std::vector<ticket>& points) {
    std::vector<event_handle> events;
    for (const ticket each : points) {
      if (!order.has_passed(each) && !system.finished(order.event_of(each))) events.push_back(order.event_of(each));
    }
    counts.host_waits += events.size();
    if (events.empty()) return;
    const unlocked meanwhile(mutex);
    for (const event_handle each : events) system.wait_for(each);
  }

  /// Waits without the lock for all that streams have freed so far, and settles it.
  void wait_for_all() {
    poll(0, urgency::high);
    std::vector<ticket> points;
    for (lane_id lane = 1; lane < order.count(); ++lane) {
      if (order.flush(lane)) points.push_back(order.newest(lane));
    }
    wait_for(points);
    poll(0, urgency::low);
  }

  /// False if `from` had no block.
  bool hand_over(owner_id from, owner_id to) {
    bool any = false;
    for (std::size_t index = 0; index <= caches.size() && from != to; ++index)
      any |= (*this)[index].hand_over(from, to);
    return any;
  }

  /// Returns the caches' idle segments to the arena.
  [[gnu::noinline]] void empty_caches() {
    for (heap& cache : caches) {
      cache.drop_idle_segments([&](const auto& idle, owner_id owner) {
        main.prepare();
        main.give(idle.parent, owner);
        return true;
      });
    }
  }

  /// The bytes in no live block that only graphs may use, apart from those in one lane.
  std::size_t graph_bytes(lane_id except = 0) {
    std::size_t bytes = 0;
    for (lane_id lane = 1; lane < order.count() && !graphs.empty(); ++lane) {
      if (order.is_graph(lane) && lane != except) bytes += main.free_bytes(lane);
    }
    return bytes + held.graph_bytes();
  }

  source& system;
  statistics& counts;
  light_mutex mutex;
  arena main;
  std::vector<heap> caches;
  views seconds{system, counts};
  lanes order{system};
  graph_lanes graphs{system, order};
  held_blocks held{order, graphs};

 private:
  static constexpr lane_id usual_lanes = 32;
  static constexpr lane_id most_stream_lanes = 1024;

  [[gnu::noinline]] void give_parts(views::view& gone, lane_id lane) {
    gone.freed = order.newest(lane);
    for (; !gone.parts.empty(); gone.parts.pop_back()) {
      main.prepare();
      main.give(gone.parts.back(), order.owner(lane));
    }
  }

  /// Programs that make streams or graphs without end get the lanes of those that have finished. 0 if there is none.
  lane_id finished_lane() {
    collect();
    for (lane_id lane = 1; lane < order.count(); ++lane) {
      if (order.is_vacant(lane)) return lane;
    }
    if (order.of_streams() < usual_lanes) return 0;
    poll(0, urgency::low);
    for (lane_id lane = 1; lane < order.count(); ++lane) {
      if (order.is_movable(lane) && order.is_quiet(lane)) return lane;
    }
    return 0;
  }

  lane_id new_lane() {
    const lane_id lane = order.count();
    if (lane >= lanes::most) throw std::length_error("a pool serves at most 16,000 graphs and streams at a time");
    for (std::size_t index = 0; index <= caches.size(); ++index) (*this)[index].set_lanes(lane + 1U);
    order.add();
    return lane;
  }

  lane_id vacant_lane() {
    const lane_id lane = finished_lane();
    return lane != 0 ? lane : new_lane();
  }

  /// Among very many busy streams, a new one takes over the lane of another, behind that one's work.
  [[gnu::noinline]] lane_id add_lane(std::uint64_t id, stream_handle stream) {
    lane_id lane = finished_lane();
    for (lane_id tries = order.of_streams() >= most_stream_lanes ? order.count() : 0; lane == 0 && tries > 0; --tries) {
      last_taken_over_ = static_cast<lane_id>(last_taken_over_ % (order.count() - 1) + 1);
      if (!order.is_movable(last_taken_over_)) continue;
      lane = last_taken_over_;
      system.make_wait(stream, order.event_of(order.newest(lane)));
      ++counts.stream_waits;
    }
    if (lane == 0) lane = new_lane();
    order.assign(lane, id);
    return lane;
  }

  std::size_t unpolled_bytes_ = 0;
  lane_id last_taken_over_ = 0;
};

}  // namespace warptune::memory::detail
