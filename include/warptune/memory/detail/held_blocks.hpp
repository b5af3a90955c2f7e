// Freed blocks that the work of several streams or graphs may still touch. Nobody gets them until all of it is done.
#pragma once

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
};

class held_blocks {
 public:
  held_blocks(const lanes& order, const graph_lanes& graphs) : order_(order), graphs_(graphs) {}

  void add(held_block held) { all_.push_back(std::move(held)); }

  /// Whether waiting for streams would bring any nearer to its release.
  bool wait_for_streams() const {
    return std::ranges::any_of(all_, [&](const held_block& each) { return !order_.have_passed(each.work); });
  }

  /// Calls `give(block, lane)` for each that is free now, and says whether there were any.
  template <class Give>
  bool release(Give give) {
    const auto goes = [&](const held_block& each) {
      const graph_group* home = graphs_.group_at(each.birth);
      // The graphs of a group never run at the same time, so its next capture may have the block.
      const auto is_over = [&](const graph_use& use) {
        return use.alive.expired() || (home != nullptr && use.group == home->number && use.capture != home->capture);
      };
      if (!order_.have_passed(each.work) || !std::ranges::all_of(each.graphs, is_over)) return false;
      give(each.block, home != nullptr ? each.birth.lane : lane_id{0});
      return true;
    };
    return std::erase_if(all_, goes) > 0;
  }

  template <class Visit>
  void for_each_of_graphs(Visit visit) const {
    const auto lives = [](const graph_use& use) { return !use.alive.expired(); };
    for (const held_block& each : all_) {
      if (!order_.has_passed(each.birth) || std::ranges::any_of(each.graphs, lives)) visit(each.block);
    }
  }

 private:
  const lanes& order_;
  const graph_lanes& graphs_;
  std::vector<held_block> all_;
};

}  // namespace warptune::memory::detail
