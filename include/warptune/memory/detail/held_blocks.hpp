// Freed blocks that the work of several streams or graphs may still touch. Nobody gets them until all of it is done.
#pragma once

#include <map>
#include "graph_lanes.hpp"

namespace warptune::memory::detail {

/// Heap 0 is the arena. With caching, heaps 1 and 2 serve small and large requests from segments of the arena.
struct placed {
  static constexpr std::uint8_t stitched = 3;  // `id` then numbers a view

  block_id id = 0;
  std::uint8_t heap = 0;
  std::uintptr_t address = 0;

  explicit operator bool() const { return id != 0; }
};

struct held_block {
  placed block;
  std::vector<ticket> work;
  std::vector<graph_use> graphs = {};
  ticket birth = {};  // in a graph, whose group then gets it back
  std::size_t bytes = 0;
};

/// A block waits for its graphs one by one, and then for its streams. Graphs live long and may hold many blocks, so
/// each is asked once for all of them.
class held_blocks {
 public:
  held_blocks(const lanes& order, const graph_lanes& graphs) : order_(order), graphs_(graphs) {}

  void add(held_block held) {
    while (!held.graphs.empty() && is_past_last_graph(held)) held.graphs.pop_back();
    if (held.graphs.empty()) return for_streams_.push_back(std::move(held));
    batch& same = for_graphs_[{held.graphs.back().capture, home_of_last_graph(held) != nullptr}];
    same.bytes += held.bytes;
    same.blocks.push_back(std::move(held));
  }

  /// Whether waiting for streams would free any.
  bool wait_for_streams() const { return !for_streams_.empty(); }

  /// Calls `give(block, lane)` for each that is free now, and says whether there were any.
  template <class Give>
  bool release(Give give) {
    for (auto each = for_graphs_.begin(); each != for_graphs_.end();) {
      if (!is_past_last_graph(each->second.blocks.front())) {
        ++each;
        continue;
      }
      const auto ended = for_graphs_.extract(each++);
      for (held_block& held : ended.mapped().blocks) add(std::move(held));
    }
    const auto goes = [&](const held_block& each) {
      if (!order_.have_passed(each.work)) return false;
      give(each.block, graphs_.group_at(each.birth) != nullptr ? each.birth.lane : lane_id{0});
      return true;
    };
    return std::erase_if(for_streams_, goes) > 0;
  }

  std::size_t graph_bytes() const {
    std::size_t bytes = 0;
    for (const auto& [key, each] : for_graphs_) bytes += each.bytes;
    for (const held_block& each : for_streams_) bytes += order_.has_passed(each.birth) ? 0 : each.bytes;
    return bytes;
  }

 private:
  struct batch {
    std::vector<held_block> blocks;
    std::size_t bytes = 0;
  };

  /// The group that the block was born in, if that graph is one of it.
  const graph_group* home_of_last_graph(const held_block& held) const {
    const graph_group* home = graphs_.group_at(held.birth);
    return home != nullptr && home->number == held.graphs.back().group ? home : nullptr;
  }

  /// The graphs of a group never run at the same time, so its next capture may have the block.
  bool is_past_last_graph(const held_block& held) const {
    const graph_group* home = home_of_last_graph(held);
    return held.graphs.back().alive.expired() || (home != nullptr && home->capture != held.graphs.back().capture);
  }

  const lanes& order_;
  const graph_lanes& graphs_;
  std::map<std::pair<std::uint64_t, bool>, batch> for_graphs_;  // by the capture, and whether it is in their home
  std::vector<held_block> for_streams_;
};

}  // namespace warptune::memory::detail
