// The state that PTX instructions work on: decoded instructions, warps and a block.
#pragma once

#include <array>
#include <bit>
#include <cstring>
#include <functional>
#include <span>
#include <utility>

#include "memory.hpp"
#include "numbers.hpp"

namespace stand_in {

using lane_mask = std::uint32_t;
using lanes = std::array<std::uint64_t, 32>;

enum class state_space : std::uint8_t { generic, global, shared, local, param };

/// Where each state space lies among generic addresses.
constexpr std::uint64_t window_of(state_space space) {
  return space <= state_space::global ? 0 : std::uint64_t{static_cast<std::uint8_t>(space)} << 60U;
}

/// The first registers of every kernel.
enum special : std::uint8_t {
  tid = 0,
  ntid = 3,
  ctaid = 6,
  nctaid = 9,
  cluster_ctaid = 12,
  cluster_nctaid = 15,
  clusterid = 18,
  nclusterid = 21,
  cluster_ctarank = 24,
  cluster_nctarank,
  grid_workspace_high,
  grid_workspace_low,
  laneid,
  warpid,
  lanemask_lt,
  lanemask_le,
  lanemask_ge,
  lanemask_gt,
  timer,
  cycles,
  sink,
  special_count
};

template <class Function>
void for_lanes(lane_mask active, Function function) {
  if (active == ~lane_mask{0}) {
    for (unsigned i = 0; i < 32; ++i) function(i);  // the compiler can vectorise this
    return;
  }
  for (; active != 0; active &= active - 1) function(static_cast<unsigned>(std::countr_zero(active)));
}

struct block_state;

/// Threads that are at the same instruction.
struct path {
  std::size_t at;
  lane_mask members;
  enum wait : std::uint8_t { ready, polling, awaits_warp, awaits_block, awaits_cluster } state;
};

struct warp_state {
  block_state* block = nullptr;
  std::vector<lanes> registers;
  const std::vector<lanes>* constants = nullptr;
  std::vector<unsigned char> local;
  std::vector<path> paths;
  lane_mask live = 0;

  /// Slots below zero are the kernel's constants.
  const lanes& in(int slot) const {
    return slot >= 0 ? registers[static_cast<std::size_t>(slot)] : (*constants)[~static_cast<std::size_t>(slot)];
  }
  lanes& out(int slot) { return registers.at(static_cast<std::size_t>(slot)); }
};

/// An address in the shared memory of a cluster's block holds that block's rank, plus one, from this bit on.
inline constexpr unsigned cluster_rank_bit = 24;

struct block_state {
  device_memory* memory = nullptr;
  std::span<block_state> cluster;
  bool cooperative = false;
  std::vector<unsigned char> shared;
  std::vector<unsigned char> parameters;
  std::size_t local_bytes = 0;
  std::uint64_t uncached_bytes = 0;
  bool read_host_memory = false;
  std::uint64_t instructions = 0;
  std::uint64_t sectors = 0;
  std::uint64_t slept_ns = 0;
  std::uint64_t start_ns = 0;
  std::uint64_t cycle_ns = 1;

  /// The host bytes behind an access, or a fault.
  unsigned char* resolve(warp_state& warp, unsigned lane, state_space space, std::uint64_t address, std::size_t size) {
    if (space == state_space::generic && address >= window_of(state_space::shared)) {
      space = static_cast<state_space>(address >> 60U);
      address -= window_of(space);
    }
    if (space == state_space::shared) address = static_cast<std::uint32_t>(address);
    if ((address & (size - 1)) != 0) throw fault{cudaErrorMisalignedAddress};
    const auto within = [&](unsigned char* bytes, std::size_t limit) {
      if (address >= limit || size > limit - address) throw fault{cudaErrorIllegalAddress};
      return bytes + address;
    };
    if (space == state_space::shared) {
      const std::uint64_t rank = address >> cluster_rank_bit;
      if (rank > cluster.size()) throw fault{cudaErrorIllegalAddress};
      std::vector<unsigned char>& bytes = rank == 0 ? shared : cluster[rank - 1].shared;
      address -= rank << cluster_rank_bit;
      return within(bytes.data(), bytes.size());
    }
    if (space == state_space::param) return within(parameters.data(), parameters.size());
    if (space == state_space::local) return within(warp.local.data() + lane * local_bytes, local_bytes);
    if (space > state_space::param) throw fault{cudaErrorIllegalAddress};
    sectors += std::exchange(last_sector_, address / 32) != address / 32 ? 1U : 0U;
    if (recent_ == nullptr || !recent_->holds(address, size)) recent_ = memory->find(address, size);
    if (recent_ == nullptr) throw fault{cudaErrorIllegalAddress};
    read_host_memory = read_host_memory || recent_->on_host;
    uncached_bytes += memory->touch(*recent_, address);
    return recent_->bytes + (address - recent_->address);
  }

  /// The host bytes behind a whole warp's coalesced access to global memory, with the effects of 32 calls of `resolve`.
  /// Null for any other access, and for one that faults.
  unsigned char* resolve_coalesced(const lanes& base, std::uint64_t offset, std::size_t size) {
    const std::uint64_t first = base[0] + offset;
    std::uint64_t strays = first & (size - 1);
    for (unsigned i = 1; i < 32; ++i) strays |= base[i] - base[0] - i * size;
    if (strays != 0 || recent_ == nullptr || !recent_->holds(first, 32 * size)) return nullptr;
    for (std::uint64_t sector = first / 32; sector <= (first + 31 * size) / 32; ++sector) {
      sectors += std::exchange(last_sector_, sector) != sector ? 1U : 0U;
      uncached_bytes += memory->touch(*recent_, std::max(first, 32 * sector));
    }
    return recent_->bytes + (first - recent_->address);
  }

 private:
  std::uint64_t last_sector_ = 0;
  allocation* recent_ = nullptr;
};

using action = std::function<void(warp_state&, lane_mask)>;

struct instruction {
  enum class flow : std::uint8_t { next, poll, branch, exit, barrier, cluster_barrier } kind = flow::next;
  action run;
  int guard = sink;  // a predicate's slot; `sink` for none
  bool guard_negated = false;
  int members = sink;  // the slot of the lanes that must arrive together; `sink` for none
  std::size_t target = 0;
};

struct kernel_code {
  struct parameter {
    std::size_t offset;
    std::size_t size;
  };

  std::vector<instruction> instructions;
  std::vector<lanes> constants;
  std::vector<parameter> parameters;
  std::size_t registers = special_count;
  std::size_t parameter_bytes = 0;
  std::size_t local_bytes = 0;
  std::size_t static_shared_bytes = 0;
  int most_threads = 1024;
  dim3 fixed_cluster = {0, 0, 0};  // from __cluster_dims__
};

/// Static shared memory starts at 0, and dynamic shared memory follows at this alignment.
inline constexpr std::size_t dynamic_shared_alignment = 128;

inline std::uint64_t volume(dim3 size) { return std::uint64_t{size.x} * size.y * size.z; }

constexpr std::size_t aligned(std::size_t offset, std::size_t alignment) {
  return (offset + alignment - 1) / alignment * alignment;
}

}  // namespace stand_in
