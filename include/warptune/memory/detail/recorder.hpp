// Writes a pool's allocations as a trace that `warptune pool` replays.
#pragma once

#include <ostream>
#include <string>
#include <unordered_map>
#include "pool_state.hpp"

namespace warptune::memory::detail {

class recorder {
 public:
  explicit recorder(std::ostream& out) : out_(out) { out_ << "op,id,bytes,stream,alignment\n"; }

  [[gnu::noinline]] void allocated(std::uintptr_t address, std::size_t bytes, const pool_state& state,
                                   timeline_id timeline, std::size_t alignment) {
    guarded([&] {
      write("alloc,", ids_[address] = next_id_++, bytes, name_of(state, timeline), std::to_string(alignment));
    });
  }

  /// Blocks that are older than the recording are left out.
  [[gnu::noinline]] void freed(std::uintptr_t address, std::size_t bytes, const pool_state& state,
                               timeline_id timeline) {
    if (const auto found = ids_.extract(address))
      guarded([&] { write("free,", found.mapped(), bytes, name_of(state, timeline), ""); });
  }

 private:
  /// The pool has already changed, so a failure ends the trace and nothing else.
  template <class Work>
  void guarded(Work work) noexcept {
    try {
      if (!broken_) work();
    } catch (...) {
      broken_ = true;
    }
  }

  /// "graph2.0" is the first stream of the second group of graphs.
  std::string name_of(const pool_state& state, timeline_id timeline) {
    if (timeline == 0) return "none";
    if (!state.timelines.is_graph(timeline))
      return std::to_string(streams_.try_emplace(state.timelines.stream(timeline), streams_.size()).first->second);
    const graph_group& group = state.graphs.group_of(timeline);
    return "graph" + std::to_string(group.number) + '.' +
           std::to_string(std::ranges::find(group.timelines, timeline) - group.timelines.begin());
  }

  void write(const char* operation, std::uint64_t id, std::size_t bytes, const std::string& stream,
             const std::string& alignment) {
    out_ << operation + std::to_string(id) + ',' + std::to_string(bytes) + ',' + stream + ',' + alignment + '\n';
  }

  std::ostream& out_;
  std::unordered_map<std::uintptr_t, std::uint64_t> ids_;
  std::unordered_map<std::uint64_t, std::size_t> streams_;
  std::uint64_t next_id_ = 0;
  bool broken_ = false;
};

}  // namespace warptune::memory::detail
