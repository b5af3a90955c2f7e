// Knows the few blocks that more than one stream uses, or a graph, and frees them.
#pragma once

#include <unordered_map>
#include "stock.hpp"

namespace warptune::memory::detail {

class block_users {
 public:
  explicit block_users(stock& all) : all_(all) {}

  void note_birth(std::uintptr_t block, lane_id graph_lane) { notes_[block].birth = all_.order.newest(graph_lane); }

  void note_use(std::uintptr_t block, client user) {
    note& known = notes_[block];
    if (all_.order.is_graph(user.lane)) return add_ticket(known.graphs, all_.order.newest(user.lane));
    if (std::ranges::count(known.streams, user.lane, &client::lane) > 0) return;
    known.streams.push_back(user);
    all_.order.pin(user.lane);
  }

  /// A block is free at once only where it belongs: on any stream, or if it is a graph's own, in a capture of that
  /// graph's group. Otherwise, or with other users, it is held until all their work is done.
  void free(placed gone, client who) {
    lanes& order = all_.order;
    const lane_pin pinned(order, who.lane);
    const note& known = notes_[gone.address];
    if (!order.is_graph(who.lane)) order.mark(who.lane, who.stream);
    std::vector<ticket> others = known.graphs;
    for (const client user : known.streams) {
      if (user.lane != who.lane) add_ticket(others, ticket_for(user));
    }
    std::erase_if(others, [&](ticket each) { return each.lane == who.lane || order.has_passed(each); });

    if (others.empty() && group_of(known.birth) == group_of(order.newest(who.lane))) {
      all_.give(gone, who.lane);
    } else {
      add_ticket(others, order.newest(who.lane));
      all_.hold(gone, std::move(others), known.birth);
    }
    for (const client user : known.streams) order.unpin(user.lane);
    notes_.erase(gone.address);
  }

 private:
  struct note {
    ticket birth;  // in a graph
    std::vector<ticket> graphs;
    std::vector<client> streams;
  };

  /// Null unless it is the ticket of a graph that exists.
  const graph_group* group_of(ticket point) const {
    return all_.order.is_graph(point.lane) && !all_.order.has_passed(point) ? &all_.graphs.group_of(point.lane)
                                                                            : nullptr;
  }

  /// Covers the work that a stream has now, which during a capture is a graph.
  ticket ticket_for(client user) {
    const stream_identity who = all_.system.identify(user.stream);
    if (who.capture != 0) return all_.order.newest(all_.lane_for(who, user.stream));
    all_.order.mark(user.lane, user.stream);
    return all_.order.newest(user.lane);
  }

  stock& all_;
  std::unordered_map<std::uintptr_t, note> notes_;
};

}  // namespace warptune::memory::detail
