// Gives memory back to the upstream. That may wait for the device, so the lock is not held meanwhile.
#pragma once

#include "pool_state.hpp"

namespace warptune::memory::detail {

inline void unmap_aliases(pool_state& state, const std::vector<extent>& gone) {
  if (gone.empty()) return;
  const unlocked meanwhile(state.mutex);
  for (const extent each : gone) state.upstream.unmap_again(each);
}

/// Runs of settled pieces outside `kept` with `excess` bytes or as many as there are, the highest first.
inline std::vector<free_range> idle_pieces(const arena& main, std::size_t excess, extent kept) {
  const page_map& pages = main.pages();
  std::vector<free_range> idle;
  std::vector<free_range> chosen;
  main.list_free_ranges({}, idle);
  for (auto each = idle.rbegin(); each != idle.rend(); ++each) {
    for (const extent side :
         {extent{std::max(each->start, kept.end), each->end}, extent{each->start, std::min(each->end, kept.start)}}) {
      if (side.start >= side.end || excess == 0) continue;
      extent run{pages.ceiling(side.start), pages.floor(side.end)};
      if (run.start >= run.end) continue;
      run.start = pages.floor(run.end - std::min(run.bytes(), excess));
      excess -= std::min(excess, run.bytes());
      chosen.push_back({run, each->first});
    }
  }
  return chosen;
}

/// Gives back settled memory until at most `bytes` are held, and spares the pages under `kept`. What is on its way back
/// is taken meanwhile, like a live block, and still counts towards the budget.
inline void release_idle(pool_state& state, std::size_t bytes, extent kept = {}) {
  std::size_t excess = state.counts.reserved_bytes - std::min(state.counts.reserved_bytes, bytes);
  std::vector<free_range> gone;
  std::vector<block_id> taken;
  std::vector<extent> aliases;
  if (state.main.is_paged()) {
    gone = idle_pieces(state.main, excess, kept);
    state.main.take_all(gone, settled, taken);
    const auto goes = [&](extent run) {
      const auto next = std::ranges::upper_bound(gone, run.start, {}, &free_range::end);
      return next != gone.end() && next->start < run.end;
    };
    aliases = state.aliases.remove_if(
        [&](const aliased_mappings::alias& each) { return std::ranges::any_of(each.runs, goes); });
  } else {
    state.main.drop_idle_segments([&](const auto& chunk, owner_id owner) {
      if (excess == 0 || owner != settled) return false;
      gone.push_back({{chunk.start, chunk.start + chunk.bytes}});
      excess -= std::min(excess, chunk.bytes);
      return true;
    });
  }
  unmap_aliases(state, aliases);
  {
    const unlocked meanwhile(state.mutex);
    for (const extent each : gone) state.main.release(each);
  }
  for (const extent each : gone) state.main.note_released(each);
  for (const block_id each : taken) state.free_block({each}, 0);
}

}  // namespace warptune::memory::detail
