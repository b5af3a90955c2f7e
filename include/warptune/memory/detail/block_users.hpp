// Knows the few blocks that more than one stream uses, or a graph, and frees them.
#pragma once

#include <unordered_map>
#include "stock.hpp"

namespace warptune::memory::detail {

class block_users {
 public:
  explicit block_users(stock& all) : all_(all) {}

  void note_birth(std::uintptr_t block, lane_id graph_lane) {
    notes_[block] = {all_.order.newest(graph_lane), all_.graphs.group_of(graph_lane).capture, {}, {}};
  }

  /// A stream that is being captured at the free takes no event then, so it gets one now as well.
  void note_use(std::uintptr_t block, client user) {
    note& known = notes_[block];
    const auto same = std::ranges::find(known.streams, user.stream, &client::stream);
    client& entry = same != known.streams.end() ? *same : known.streams.emplace_back(client{0, user.stream});
    if (all_.order.is_graph(user.lane)) return add_graph(known.graphs, user.lane);
    entry.lane = user.lane;
    all_.order.mark(user.lane, user.stream);
  }

  bool is_in_graph(std::uintptr_t block) const {
    const auto found = notes_.find(block);
    return found != notes_.end() && !all_.order.has_passed(found->second.birth);
  }

  /// A block is free at once only where it belongs: on any stream, or if it is a graph's own, in a capture of that
  /// graph's group. Otherwise, or with other users, it is held until all their work is done.
  void free(placed gone, client who) {
    lanes& order = all_.order;
    const lane_pin pinned(order, who.lane);
    const bool is_captured = order.is_graph(who.lane);
    const note& known = notes_[gone.address];
    held_block held{gone, {}, known.graphs, known.birth};
    for (const client user : known.streams) add_user(held, user, who.lane != 0);
    std::erase_if(held.work, [&](ticket each) { return each.lane == who.lane || order.has_passed(each); });
    std::erase_if(held.graphs, [&](const graph_use& each) {
      return each.alive.expired() || (is_captured && each == all_.graphs.use_in(who.lane));
    });
    if (!is_captured) order.mark(who.lane, who.stream);

    const bool is_home = all_.graphs.group_at(known.birth) == all_.graphs.group_at(order.newest(who.lane));
    if (is_home && held.work.empty() && held.graphs.empty()) {
      if (is_captured && known.capture != all_.graphs.group_of(who.lane).capture)
        all_.graphs.note_older_block(who.lane);
      all_.give(gone, who.lane);
    } else {
      is_captured ? add_graph(held.graphs, who.lane) : add_ticket(held.work, order.newest(who.lane));
      for (const graph_use& each : held.graphs) add_ticket(held.work, each.before);
      all_.hold(std::move(held));
    }
    notes_.erase(gone.address);
  }

 private:
  struct note {
    ticket birth;  // in a graph
    std::uint64_t capture = 0;
    std::vector<graph_use> graphs;
    std::vector<client> streams;  // with the lane that each had outside a capture, if any
  };

  void add_graph(std::vector<graph_use>& all, lane_id lane) const {
    if (const graph_use use = all_.graphs.use_in(lane); std::ranges::count(all, use) == 0) all.push_back(use);
  }

  /// Covers the work that a stream has now. A free on the host may be in a host function, which must not call CUDA. It
  /// covers the work that the stream had at `note_use`.
  void add_user(held_block& held, client user, bool may_call) {
    const stream_identity who = may_call ? all_.system.identify(user.stream) : stream_identity{};
    if (may_call && who.capture == 0) {
      user.lane = all_.lane_for(who.stream, user.stream);
      all_.order.mark(user.lane, user.stream);
    }
    if (!all_.order.is_graph(user.lane)) add_ticket(held.work, all_.order.newest(user.lane));
    if (who.capture != 0 && who.capture != stream_identity::failed_capture)
      add_graph(held.graphs, all_.lane_for(who, user.stream));
  }

  stock& all_;
  std::unordered_map<std::uintptr_t, note> notes_;
};

}  // namespace warptune::memory::detail
