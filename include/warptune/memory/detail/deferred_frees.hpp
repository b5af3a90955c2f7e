// Freed blocks that the work of several streams or graphs may still touch. Nobody gets them until all of it is done.
#pragma once

#include <map>
#include "graph_timelines.hpp"

namespace warptune::memory::detail {

/// Heap 0 is the arena. With caching, heaps 1 and 2 serve small and large requests from segments of the arena.
struct allocation {
  static constexpr std::uint8_t stitched = 3;  // `id` then numbers an alias

  block_id id = 0;
  std::uint8_t heap = 0;
  std::uintptr_t address = 0;

  explicit operator bool() const { return id != 0; }
};

struct deferred_free {
  allocation block;
  std::vector<fence> work;
  std::vector<graph_use> graphs = {};
  fence birth = {};  // in a graph, whose group then gets it back
  std::size_t bytes = 0;
};

/// A block waits for its graphs one by one, and then for its streams. Graphs live long and may hold many blocks, so
/// each is asked once for all of them.
class deferred_frees {
 public:
  deferred_frees(const stream_timelines& timelines, const graph_timelines& graphs)
      : timelines_(timelines), graphs_(graphs) {}

  void add(deferred_free held) {
    while (!held.graphs.empty() && is_past_last_graph(held)) held.graphs.pop_back();
    if (held.graphs.empty()) return for_streams_.push_back(std::move(held));
    batch& same = for_graphs_[{held.graphs.back().capture, home_of_last_graph(held) != nullptr}];
    same.bytes += held.bytes;
    same.blocks.push_back(std::move(held));
  }

  /// Whether waiting for streams would free any.
  bool wait_for_streams() const { return !for_streams_.empty(); }

  /// Calls `free_block(block, timeline)` for each that is free now, and says whether there were any.
  template <class Free>
  bool release(Free free_block) {
    for (auto each = for_graphs_.begin(); each != for_graphs_.end();) {
      if (!is_past_last_graph(each->second.blocks.front())) {
        ++each;
        continue;
      }
      const auto ended = for_graphs_.extract(each++);
      for (deferred_free& held : ended.mapped().blocks) add(std::move(held));
    }
    const auto goes = [&](const deferred_free& each) {
      if (!timelines_.have_passed(each.work)) return false;
      free_block(each.block, graphs_.group_at(each.birth) != nullptr ? each.birth.timeline : timeline_id{0});
      return true;
    };
    return std::erase_if(for_streams_, goes) > 0;
  }

  std::size_t graph_bytes() const {
    std::size_t bytes = 0;
    for (const auto& [key, each] : for_graphs_) bytes += each.bytes;
    for (const deferred_free& each : for_streams_) bytes += timelines_.has_passed(each.birth) ? 0 : each.bytes;
    return bytes;
  }

 private:
  struct batch {
    std::vector<deferred_free> blocks;
    std::size_t bytes = 0;
  };

  /// The group that the block was born in, if that graph is one of it.
  const graph_group* home_of_last_graph(const deferred_free& held) const {
    const graph_group* home = graphs_.group_at(held.birth);
    return home != nullptr && home->number == held.graphs.back().group ? home : nullptr;
  }

  /// The graphs of a group never run at the same time, so its next capture may have the block.
  bool is_past_last_graph(const deferred_free& held) const {
    const graph_group* home = home_of_last_graph(held);
    return held.graphs.back().alive.expired() || (home != nullptr && home->capture != held.graphs.back().capture);
  }

  const stream_timelines& timelines_;
  const graph_timelines& graphs_;
  std::map<std::pair<std::uint64_t, bool>, batch> for_graphs_;  // by the capture, and whether it is in their home
  std::vector<deferred_free> for_streams_;
};

}  // namespace warptune::memory::detail
