// Knows which streams' queued work may still touch freed blocks, by two events for each stream.
#pragma once

#include <vector>
#include "../statistics.hpp"
#include "bins.hpp"
#include "source.hpp"

namespace warptune::memory::detail {

/// Each free records the event of its lane's open generation. It cannot be left until later, when the stream may be
/// gone. A stream that is always busy never reaches its newest event, so a poll closes the generation and opens the
/// other; the closed one's blocks settle once its event is reached.
class lanes {
 public:
  lanes(source& system, statistics& counts) : system_(system), counts_(counts) {}
  lanes(const lanes&) = delete;
  lanes& operator=(const lanes&) = delete;
  ~lanes() {
    for (const lane& each : all_) {
      for (const event_handle event : each.events) {
        if (event != nullptr) system_.destroy_event(event);
      }
    }
  }

  lane_id count() const { return static_cast<lane_id>(all_.size()); }
  owner_id owner(lane_id id) const { return static_cast<owner_id>(2 * id + all_[id].open); }
  bool is_quiet(lane_id id) const { return !all_[id].pending[0] && !all_[id].pending[1]; }

  /// The stream's lane, or `count()` if it has none.
  lane_id find(std::uint64_t stream) {
    if (all_[recent_].stream == stream) return recent_;
    lane_id id = 0;
    while (id < count() && all_[id].stream != stream) ++id;
    if (id < count()) recent_ = id;
    return id;
  }

  /// Gives a stream a new lane, or a quiet one that holds no blocks.
  void assign(lane_id id, std::uint64_t stream) {
    if (id == count()) all_.emplace_back();
    for (event_handle& event : all_[id].events) {
      if (event == nullptr) event = system_.create_event();
    }
    all_[id].stream = stream;
  }

  /// Notes that all work now on the stream may touch the blocks of the lane's open generation.
  void mark(lane_id id, stream_handle stream) {
    if (id == 0) return;
    lane& own = all_[id];
    system_.record(own.events[own.open], stream);
    own.pending[own.open] = true;
  }

  /// Calls `settle` with each of the lane's owners whose work is done. It never waits.
  template <class Settle>
  void poll(lane_id id, Settle settle) {
    lane& own = all_[id];
    for (const unsigned generation : {own.open ^ 1U, own.open}) {
      if (own.pending[generation] && !system_.finished(own.events[generation])) {
        own.open = generation ^ 1U;
        return;
      }
      own.pending[generation] = false;
      settle(static_cast<owner_id>(2 * id + generation));
    }
  }

  /// Puts the stream's later work, or for lane 0 the calling thread, behind the work of `other`.
  void follow(lane_id id, stream_handle stream, owner_id other) {
    if (lane_of(other) == id) return;
    const lane& theirs = all_[lane_of(other)];
    const unsigned generation = theirs.pending[other % 2] ? other % 2U : theirs.open ^ 1U;
    if (!theirs.pending[generation]) return;
    if (id == 0) return wait_on_host(theirs.events[generation]);
    system_.make_wait(stream, theirs.events[generation]);
    ++counts_.stream_waits;
    mark(id, stream);
  }

  void wait_for_all() {
    for (lane& each : all_) {
      for (const unsigned generation : {0U, 1U}) {
        if (each.pending[generation]) wait_on_host(each.events[generation]);
        each.pending[generation] = false;
      }
    }
  }

 private:
  struct lane {
    std::uint64_t stream = source::no_stream;
    std::array<event_handle, 2> events{};
    std::array<bool, 2> pending{};
    unsigned open = 0;
  };

  void wait_on_host(event_handle event) {
    if (system_.finished(event)) return;
    system_.wait_for(event);
    ++counts_.host_waits;
  }

  source& system_;
  statistics& counts_;
  std::vector<lane> all_ = std::vector<lane>(1);
  lane_id recent_ = 0;
};

}  // namespace warptune::memory::detail
