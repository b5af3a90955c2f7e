// Knows which streams' queued work may still touch freed blocks, by a few events for each stream.
#pragma once

#include <vector>
#include "bins.hpp"
#include "source.hpp"

namespace warptune::memory::detail {

/// A point in a timeline's work. The default has always passed.
struct fence {
  timeline_id timeline = 0;
  std::uint64_t generation = 0;
};

/// Keeps the latest fence of each timeline.
inline void add_fence(std::vector<fence>& all, fence added) {
  const auto same = std::ranges::find(all, added.timeline, &fence::timeline);
  if (same == all.end()) return all.push_back(added);
  same->generation = std::max(same->generation, added.generation);
}

/// Each free records the event of its timeline's open generation. It cannot be left until later, when the stream may be
/// gone, unless the stream is registered. A stream that is always busy never reaches its newest event, so a poll closes
/// the generation and opens the next; a closed one's blocks settle once its event is reached.
///
/// A graph's timeline has no events. Its one generation lasts as long as the graph.
class stream_timelines {
 public:
  static constexpr std::size_t most = 16000;
  static constexpr timeline_id none = 0xffff;

  explicit stream_timelines(source& upstream)
      : upstream_(upstream), may_wait_(upstream.describe().may_wait_for_events) {}
  stream_timelines(const stream_timelines&) = delete;
  stream_timelines& operator=(const stream_timelines&) = delete;
  ~stream_timelines() {
    for (const timeline& each : all_) {
      for (const event_handle event : each.events) {
        if (event != nullptr) upstream_.destroy_event(event);
      }
    }
  }

  timeline_id count() const { return static_cast<timeline_id>(all_.size()); }
  timeline_id of_streams() const { return static_cast<timeline_id>(count() - std::ranges::count(streams_, nobody)); }
  owner_id owner(timeline_id id) const { return owner_of(id, all_[id].open); }
  std::uint64_t stream(timeline_id id) const { return streams_[id]; }
  bool is_graph(timeline_id id) const { return all_[id].of_graph; }
  bool is_awaitable(timeline_id id) const { return awaitable_[id] != 0; }
  bool is_vacant(timeline_id id) const { return streams_[id] == nobody && !is_graph(id); }
  bool is_movable(timeline_id id) const { return all_[id].pins == 0 && !is_graph(id); }
  bool is_idle(timeline_id id) const { return all_[id].last == event_state::needless && has_passed(newest(id)); }

  /// The blocks of `own`, and those of every timeline whose work can be waited for.
  timeline_set all_from(timeline_id own) const { return {own, awaitable_.data()}; }

  /// The stream's timeline, or `none`.
  timeline_id find(std::uint64_t stream) {
    if (streams_[recent_] == stream) [[likely]]
      return recent_;
    const auto found = std::ranges::find(streams_, stream);
    return found == streams_.end() ? none : recent_ = static_cast<timeline_id>(found - streams_.begin());
  }

  void add() {
    all_.reserve(std::bit_ceil(all_.size() + 1));
    streams_.reserve(all_.capacity());
    awaitable_.reserve(all_.capacity());
    all_.push_back({.done = generations - 1, .open = generations});
    streams_.push_back(nobody);
    awaitable_.push_back(may_wait_);
  }

  void assign(timeline_id id, std::uint64_t stream) {
    assert(id != 0 && is_movable(id));
    for (event_handle& event : all_[id].events) {
      if (event == nullptr) event = upstream_.create_event();
    }
    streams_[id] = stream;
  }

  void assign_to_graph(timeline_id id) {
    assert(id != 0 && is_movable(id) && is_idle(id));
    streams_[id] = nobody;
    all_[id].of_graph = true;
    awaitable_[id] = 0;
  }

  void end_graph(timeline_id id) {
    assert(is_graph(id));
    all_[id].done = all_[id].open++;
    all_[id].of_graph = false;
    awaitable_[id] = may_wait_;
  }

  /// A pinned timeline stays with its stream.
  void pin(timeline_id id) { ++all_[id].pins; }
  void unpin(timeline_id id) {
    assert(all_[id].pins > 0);
    --all_[id].pins;
  }

  /// Notes that all work now on the stream may touch the blocks of the timeline's open generation.
  void record_fence(timeline_id id, stream_handle stream) {
    if (id == 0) return;
    assert(!is_graph(id));
    timeline& own = all_[id];
    upstream_.record(own.events[own.open % generations], stream);
    own.last = event_state::recorded;
  }

  /// The same with no call, for a stream that lives until the next `flush`.
  void defer_fence(timeline_id id, stream_handle stream) {
    assert(all_[id].pins > 0);
    all_[id].last = event_state::owed;
    all_[id].owing = stream;
  }

  /// Records the event that a timeline owes. False if a capture stands in the way.
  bool flush(timeline_id id) {
    if (is_graph(id)) return false;
    if (all_[id].last == event_state::owed && !upstream_.is_captured(all_[id].owing)) record_fence(id, all_[id].owing);
    const bool is_recorded = all_[id].last != event_state::owed;
    awaitable_[id] = is_recorded && may_wait_;
    return is_recorded;
  }

  /// Covers all that the timeline has freed so far.
  fence newest(timeline_id id) const {
    const timeline& own = all_[id];
    return {id, id == 0 || own.of_graph || own.last != event_state::needless ? own.open : own.open - 1};
  }

  fence fence_of(owner_id owner) const {
    const std::uint64_t open = all_[timeline_of(owner)].open;
    const std::uint64_t age = (open - owner) % generations;
    return age == 0 ? newest(timeline_of(owner)) : fence{timeline_of(owner), open - age};
  }

  bool has_passed(fence point) const { return point.generation <= all_[point.timeline].done; }
  bool have_passed(const std::vector<fence>& points) const {
    return std::ranges::all_of(points, [&](fence each) { return has_passed(each); });
  }

  event_handle event_of(fence point) {
    if (point.generation == all_[point.timeline].open && !flush(point.timeline))
      throw std::logic_error("a registered stream is being captured outside a capture_scope");
    return all_[point.timeline].events[point.generation % generations];
  }

  /// Calls `settle` with each of the timeline's owners whose work is done. It never waits.
  template <class Settle>
  void poll(timeline_id id, Settle settle) {
    timeline& own = all_[id];
    if (own.of_graph) return;
    assert(own.done < own.open && own.open - own.done <= generations);
    const auto advance = [&] {
      while (own.done + 1 < own.open && upstream_.finished(own.events[(own.done + 1) % generations]))
        settle(owner_of(id, ++own.done));
    };
    const bool closes = own.last == event_state::recorded;
    const bool full = own.open - own.done == generations;
    if (full) advance();
    if (closes && own.open - own.done < generations) {
      ++own.open;
      own.last = event_state::needless;
    }
    advance();
    if (is_idle(id)) settle(owner(id));
  }

 private:
  static constexpr std::uint64_t nobody = stream_identity::no_stream - 1;

  /// Of the open generation. If it is needless, the generation before covers the blocks.
  enum class event_state : std::uint8_t { needless, recorded, owed };

  struct timeline {
    std::uint64_t done = 0;
    std::uint64_t open = 0;
    stream_handle owing = nullptr;
    event_state last = event_state::needless;
    bool of_graph = false;
    unsigned pins = 0;
    std::array<event_handle, generations> events{};
  };

  static owner_id owner_of(timeline_id id, std::uint64_t generation) {
    return static_cast<owner_id>(generations * id + generation % generations);
  }

  source& upstream_;
  bool may_wait_;
  std::vector<timeline> all_ = std::vector<timeline>(1);
  std::vector<std::uint64_t> streams_ = {stream_identity::no_stream};
  std::vector<std::uint8_t> awaitable_ = {1};
  timeline_id recent_ = 0;
};

class timeline_pin {
 public:
  timeline_pin(stream_timelines& all, timeline_id id) : all_(all), id_(id) { all_.pin(id_); }
  timeline_pin(const timeline_pin&) = delete;
  timeline_pin& operator=(const timeline_pin&) = delete;
  ~timeline_pin() { all_.unpin(id_); }

 private:
  stream_timelines& all_;
  timeline_id id_;
};

}  // namespace warptune::memory::detail
