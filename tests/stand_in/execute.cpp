// Schedules the threads of a block. Each warp runs alone up to its next barrier, which exposes a missing one.
#include "execute.hpp"

#include <algorithm>

namespace stand_in {
namespace {

lane_mask guarded(const warp_state& warp, const instruction& next, lane_mask members) {
  if (next.guard == sink) return members;
  lane_mask passing = 0;
  const lanes& guard = warp.in(next.guard);
  for (unsigned i = 0; i < 32; ++i) passing |= (static_cast<lane_mask>(guard[i]) & 1U) << i;
  return members & (next.guard_negated ? ~passing : passing);
}

void add_path(warp_state& warp, path next) {
  if (next.members == 0) return;
  for (path& each : warp.paths) {
    if (each.at != next.at || (each.state == path::awaits_block) != (next.state == path::awaits_block)) continue;
    each.members |= next.members;
    each.state = next.state == path::awaits_block ? path::awaits_block : path::ready;
    return;
  }
  warp.paths.push_back(next);
}

/// Runs `current` until it branches, waits, or reaches `limit`, where other threads may join it.
void advance(warp_state& warp, const kernel_code& code, path current, std::size_t limit) {
  do {
    const instruction& next = code.instructions[current.at];
    const lane_mask active = guarded(warp, next, current.members);
    ++warp.block->instructions;
    if (active != 0 && next.members != sink) {
      lane_mask expected = 0;
      for_lanes(active, [&](unsigned i) { expected |= static_cast<lane_mask>(warp.in(next.members)[i]); });
      if ((expected & warp.live & ~current.members) != 0)
        return add_path(warp, {current.at, current.members, path::awaits_warp});
    }
    ++current.at;
    if (active == 0) continue;
    if (next.kind == instruction::flow::next) {
      next.run(warp, active);
      continue;
    }
    if (next.kind == instruction::flow::branch) add_path(warp, {next.target, active, path::ready});
    if (next.kind == instruction::flow::barrier) add_path(warp, {current.at, active, path::awaits_block});
    if (next.kind == instruction::flow::exit) {
      warp.live &= ~active;
      for (path& each : warp.paths) each.state = each.state == path::awaits_warp ? path::ready : each.state;
    }
    current.members &= ~active;
    break;
  } while (current.at != limit);
  add_path(warp, current);
}

/// The threads that are furthest behind go first, so that divergent ones meet again.
void run_to_barrier(warp_state& warp, const kernel_code& code) {
  while (true) {
    std::sort(warp.paths.begin(), warp.paths.end(),
              [](const path& a, const path& b) { return std::tie(a.state, a.at) < std::tie(b.state, b.at); });
    if (warp.paths.empty() || warp.paths.front().state == path::awaits_block) return;
    if (warp.paths.front().state == path::awaits_warp)
      unsupported("lanes that wait for each other at different instructions");
    const path current = warp.paths.front();
    warp.paths.erase(warp.paths.begin());
    std::size_t limit = SIZE_MAX;
    for (const path& each : warp.paths) limit = each.at > current.at ? std::min(limit, each.at) : limit;
    advance(warp, code, current, limit);
  }
}

warp_state make_warp(const launch& work, block_state& block, unsigned number) {
  warp_state warp{&block,
                  std::vector<lanes>(work.code->registers),
                  &work.code->constants,
                  std::vector<unsigned char>(32 * block.local_bytes, device_memory::garbage),
                  {},
                  0};
  const unsigned sizes[] = {work.block.x, work.block.y, work.block.z, work.grid.x, work.grid.y, work.grid.z};
  for (unsigned lane = 0; lane < 32; ++lane) {
    unsigned rest = 32 * number + lane;
    for (int axis = 0; axis < 3; ++axis) {
      warp.out(tid + axis)[lane] = std::exchange(rest, rest / sizes[axis]) % sizes[axis];
      warp.out(ntid + axis)[lane] = sizes[axis];
      warp.out(nctaid + axis)[lane] = sizes[3 + axis];
    }
    warp.out(laneid)[lane] = lane;
    warp.out(warpid)[lane] = number;
    warp.out(lanemask_lt)[lane] = (1U << lane) - 1;
  }
  return warp;
}

}  // namespace

activity execute(const launch& work, device_memory& memory, std::uint64_t start_ns) {
  const kernel_code& code = *work.code;
  block_state block;
  block.memory = &memory;
  block.parameters = work.parameters;
  block.local_bytes = code.local_bytes;
  block.start_ns = start_ns;
  const std::size_t shared_bytes =
      work.dynamic_shared_bytes == 0
          ? code.static_shared_bytes
          : aligned(code.static_shared_bytes, dynamic_shared_alignment) + work.dynamic_shared_bytes;
  const unsigned threads = work.block.x * work.block.y * work.block.z;
  std::vector<warp_state> warps;
  for (unsigned number = 0; 32 * number < threads; ++number) warps.push_back(make_warp(work, block, number));

  for (std::uint64_t index = 0; index < std::uint64_t{work.grid.x} * work.grid.y * work.grid.z; ++index) {
    block.shared.assign(shared_bytes, device_memory::garbage);
    unsigned unplaced = threads;
    for (warp_state& warp : warps) {
      warp.out(ctaid).fill(index % work.grid.x);
      warp.out(ctaid + 1).fill(index / work.grid.x % work.grid.y);
      warp.out(ctaid + 2).fill(index / work.grid.x / work.grid.y);
      warp.live = unplaced >= 32 ? ~lane_mask{0} : (1U << unplaced) - 1;
      warp.paths = {{0, warp.live, path::ready}};
      unplaced -= std::min(unplaced, 32U);
    }
    while (std::any_of(warps.begin(), warps.end(), [](const warp_state& warp) { return warp.live != 0; })) {
      for (warp_state& warp : warps) {
        for (path& each : warp.paths) each.state = path::ready;
        run_to_barrier(warp, code);
      }
    }
  }
  return {block.instructions, block.sectors, block.slept_ns, block.uncached_bytes, block.read_host_memory};
}

}  // namespace stand_in
