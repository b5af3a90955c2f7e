// Schedules the threads of the resident blocks. Each warp runs alone up to its next barrier, which exposes a missing
// one.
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
  const auto settled = [](const path& each) { return each.state == path::awaits_warp ? path::ready : each.state; };
  for (path& each : warp.paths) {
    if (each.at != next.at || settled(each) != settled(next)) continue;
    each.members |= next.members;
    each.state = settled(next);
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
    if (next.run) next.run(warp, active);
    if (next.kind == instruction::flow::next || (next.kind == instruction::flow::poll && !warp.block->cooperative))
      continue;
    if (next.kind == instruction::flow::poll) add_path(warp, {current.at, active, path::polling});
    if (next.kind == instruction::flow::cluster_barrier) add_path(warp, {current.at, active, path::awaits_cluster});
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
    if (warp.paths.empty()) return;
    if (warp.paths.front().state == path::awaits_warp)
      unsupported("lanes that wait for each other at different instructions");
    const path current = warp.paths.front();
    if (current.state != path::ready) return;
    warp.paths.erase(warp.paths.begin());
    std::size_t limit = SIZE_MAX;
    for (const path& each : warp.paths) limit = each.at > current.at ? std::min(limit, each.at) : limit;
    advance(warp, code, current, limit);
  }
}

dim3 position(std::uint64_t index, dim3 within) {
  return {static_cast<unsigned>(index % within.x), static_cast<unsigned>(index / within.x % within.y),
          static_cast<unsigned>(index / within.x / within.y % within.z)};
}

dim3 clusters_of(const launch& work) {
  return {work.grid.x / work.cluster.x, work.grid.y / work.cluster.y, work.grid.z / work.cluster.z};
}

void set_all(warp_state& warp, int first, dim3 value) {
  warp.out(first).fill(value.x);
  warp.out(first + 1).fill(value.y);
  warp.out(first + 2).fill(value.z);
}

warp_state make_warp(const launch& work, block_state& block, unsigned number, std::uint64_t grid_workspace) {
  warp_state warp{&block,
                  std::vector<lanes>(work.code->registers),
                  &work.code->constants,
                  std::vector<unsigned char>(32 * block.local_bytes, device_memory::garbage),
                  {},
                  0};
  set_all(warp, ntid, work.block);
  set_all(warp, nctaid, work.grid);
  set_all(warp, cluster_nctaid, work.cluster);
  set_all(warp, nclusterid, clusters_of(work));
  warp.out(cluster_nctarank).fill(volume(work.cluster));
  warp.out(grid_workspace_high).fill(grid_workspace >> 32U);
  warp.out(grid_workspace_low).fill(grid_workspace & UINT32_MAX);
  for (unsigned lane = 0; lane < 32; ++lane) {
    const dim3 thread = position(32 * number + lane, work.block);
    warp.out(tid)[lane] = thread.x;
    warp.out(tid + 1)[lane] = thread.y;
    warp.out(tid + 2)[lane] = thread.z;
    warp.out(laneid)[lane] = lane;
    warp.out(warpid)[lane] = number;
    warp.out(lanemask_lt)[lane] = (1U << lane) - 1;
    warp.out(lanemask_le)[lane] = (2U << lane) - 1;
    warp.out(lanemask_ge)[lane] = ~0U << lane;
    warp.out(lanemask_gt)[lane] = ~1U << lane;
  }
  return warp;
}

/// Makes `warps` those of block `index`, counted cluster by cluster.
void start_block(std::span<warp_state> warps, const launch& work, std::uint64_t index) {
  const std::uint64_t rank = index % volume(work.cluster);
  const dim3 cluster = position(index / volume(work.cluster), clusters_of(work));
  const dim3 inner = position(rank, work.cluster);
  auto unplaced = static_cast<unsigned>(volume(work.block));
  for (warp_state& warp : warps) {
    set_all(warp, ctaid,
            {cluster.x * work.cluster.x + inner.x, cluster.y * work.cluster.y + inner.y,
             cluster.z * work.cluster.z + inner.z});
    set_all(warp, clusterid, cluster);
    set_all(warp, cluster_ctaid, inner);
    warp.out(cluster_ctarank).fill(rank);
    warp.live = unplaced >= 32 ? ~lane_mask{0} : (1U << unplaced) - 1;
    warp.paths = {{0, warp.live, path::ready}};
    unplaced -= std::min(unplaced, 32U);
  }
}

/// Lets threads go on, in each group of `together` warps whose threads all wait in this way. True if any did.
bool release(std::span<warp_state> warps, std::size_t together, path::wait waiting) {
  bool released = false;
  for (std::size_t first = 0; first < warps.size(); first += together) {
    const std::span<warp_state> group = warps.subspan(first, together);
    const auto arrived = [&](const warp_state& warp) {
      return std::ranges::all_of(warp.paths, [&](const path& each) { return each.state == waiting; });
    };
    if (waiting != path::polling && !std::ranges::all_of(group, arrived)) continue;
    for (warp_state& warp : group) {
      for (path& each : warp.paths) {
        released = released || each.state == waiting;
        each.state = each.state == waiting ? path::ready : each.state;
      }
    }
  }
  return released;
}

void run_resident(std::span<warp_state> warps, const launch& work, std::size_t warps_per_block) {
  while (true) {
    for (warp_state& warp : warps) run_to_barrier(warp, *work.code);
    if (std::ranges::all_of(warps, [](const warp_state& warp) { return warp.live == 0; })) return;
    const bool blocks = release(warps, warps_per_block, path::awaits_block);
    const bool clusters = release(warps, warps_per_block * volume(work.cluster), path::awaits_cluster);
    if (!release(warps, 1, path::polling) && !blocks && !clusters)
      unsupported("threads that wait at different barriers");
  }
}

}  // namespace

activity execute(const launch& work, device_memory& memory, std::uint64_t start_ns, std::uint64_t cycle_ns) {
  const kernel_code& code = *work.code;
  const std::size_t shared_bytes =
      work.dynamic_shared_bytes == 0
          ? code.static_shared_bytes
          : aligned(code.static_shared_bytes, dynamic_shared_alignment) + work.dynamic_shared_bytes;
  constexpr std::size_t workspace_bytes = 8;  // where a grid's barrier counts
  const std::uint64_t workspace = work.cooperative ? memory.allocate(workspace_bytes) : 0;
  if (workspace != 0) std::memset(memory.find(workspace, workspace_bytes)->bytes, 0, workspace_bytes);

  const std::size_t cluster = volume(work.cluster);
  const std::size_t warps_per_block = (volume(work.block) + 31) / 32;
  std::vector<block_state> blocks(work.cooperative ? volume(work.grid) : cluster);
  std::vector<warp_state> warps;
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    block_state& block = blocks[i];
    block.memory = &memory;
    block.cluster = std::span(blocks).subspan(i - i % cluster, cluster);
    block.cooperative = work.cooperative;
    block.parameters = work.parameters;
    block.local_bytes = code.local_bytes;
    block.start_ns = start_ns;
    block.cycle_ns = cycle_ns;
    for (unsigned number = 0; number < warps_per_block; ++number)
      warps.push_back(make_warp(work, block, number, workspace));
  }
  for (std::uint64_t first = 0; first < volume(work.grid); first += blocks.size()) {
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      blocks[i].shared.assign(shared_bytes, device_memory::garbage);
      start_block(std::span(warps).subspan(i * warps_per_block, warps_per_block), work, first + i);
    }
    run_resident(warps, work, warps_per_block);
  }
  if (workspace != 0) memory.release(workspace, false);

  activity done;
  for (const block_state& each : blocks) {
    done = {done.instructions + each.instructions, done.sectors + each.sectors, done.slept_ns + each.slept_ns,
            done.uncached_bytes + each.uncached_bytes, done.read_host_memory || each.read_host_memory};
  }
  return done;
}

}  // namespace stand_in
