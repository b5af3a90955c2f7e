// Knows the few blocks that more than one stream uses, or a graph, and frees them.
#pragma once

#include <unordered_map>
#include "pool_state.hpp"

namespace warptune::memory::detail {

class block_users {
 public:
  explicit block_users(pool_state& state) : state_(state) {}

  void note_birth(std::uintptr_t block, timeline_id graph_timeline) {
    notes_[block] = {state_.timelines.newest(graph_timeline), state_.graphs.group_of(graph_timeline).capture, {}, {}};
  }

  /// A stream that is being captured at the free takes no event then, so it gets one now as well.
  void note_use(std::uintptr_t block, requester user) {
    note& known = notes_[block];
    const auto same = std::ranges::find(known.streams, user.stream, &requester::stream);
    requester& entry = same != known.streams.end() ? *same : known.streams.emplace_back(requester{0, user.stream});
    if (state_.timelines.is_graph(user.timeline)) return add_graph(known.graphs, user.timeline);
    entry.timeline = user.timeline;
    state_.timelines.record_fence(user.timeline, user.stream);
  }

  bool is_in_graph(std::uintptr_t block) const {
    const auto found = notes_.find(block);
    return found != notes_.end() && !state_.timelines.has_passed(found->second.birth);
  }

  /// A block is free at once only where it belongs: on any stream, or if it is a graph's own, in a capture of that
  /// graph's group. Otherwise, or with other users, it is held until all their work is done.
  void free(allocation gone, requester who) {
    stream_timelines& timelines = state_.timelines;
    const timeline_pin pinned(timelines, who.timeline);
    const bool is_captured = timelines.is_graph(who.timeline);
    const note& known = notes_[gone.address];
    deferred_free held{gone, {}, known.graphs, known.birth};
    for (const requester user : known.streams) add_user(held, user, who.timeline != 0);
    std::erase_if(held.work, [&](fence each) { return each.timeline == who.timeline || timelines.has_passed(each); });
    std::erase_if(held.graphs, [&](const graph_use& each) {
      return each.alive.expired() || (is_captured && each == state_.graphs.use_in(who.timeline));
    });
    if (!is_captured) timelines.record_fence(who.timeline, who.stream);

    const bool is_home = state_.graphs.group_at(known.birth) == state_.graphs.group_at(timelines.newest(who.timeline));
    if (is_home && held.work.empty() && held.graphs.empty()) {
      if (is_captured && known.capture != state_.graphs.group_of(who.timeline).capture)
        state_.graphs.note_older_block(who.timeline);
      state_.free_block(gone, who.timeline);
    } else {
      is_captured ? add_graph(held.graphs, who.timeline) : add_fence(held.work, timelines.newest(who.timeline));
      for (const graph_use& each : held.graphs) add_fence(held.work, each.before);
      state_.defer(std::move(held));
    }
    notes_.erase(gone.address);
  }

 private:
  struct note {
    fence birth;  // in a graph
    std::uint64_t capture = 0;
    std::vector<graph_use> graphs;
    std::vector<requester> streams;  // with the timeline that each had outside a capture, if any
  };

  void add_graph(std::vector<graph_use>& all, timeline_id timeline) const {
    if (const graph_use use = state_.graphs.use_in(timeline); std::ranges::count(all, use) == 0) all.push_back(use);
  }

  /// Covers the work that a stream has now. A free on the host may be in a host function, which must not call CUDA. It
  /// covers the work that the stream had at `note_use`.
  void add_user(deferred_free& held, requester user, bool may_call) {
    const stream_identity who = may_call ? state_.upstream.identify(user.stream) : stream_identity{};
    if (may_call && who.capture == 0) {
      user.timeline = state_.timeline_for(who.stream, user.stream);
      state_.timelines.record_fence(user.timeline, user.stream);
    }
    if (!state_.timelines.is_graph(user.timeline)) add_fence(held.work, state_.timelines.newest(user.timeline));
    if (who.capture != 0 && who.capture != stream_identity::failed_capture)
      add_graph(held.graphs, state_.timeline_for(who, user.stream));
  }

  pool_state& state_;
  std::unordered_map<std::uintptr_t, note> notes_;
};

}  // namespace warptune::memory::detail
